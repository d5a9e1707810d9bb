#include "robustness/faults/operations/stores.h"

#include "lib/harness/harness.h"

const char *cache_in(const char *directory)
{
    return format("%s/cache", directory);
}

struct variants make_variants(void)
{
    static const int64_t point[] = {4};
    struct variants variants = {TC_KERNEL_FILE_INIT, TC_KERNEL_FILE_INIT, TC_MEASUREMENT_INIT};
    variants.slow.path = probe_library(SLOW_TAG);
    variants.slow.signature = VECTOR;
    variants.fast.path = probe_library(FAST_TAG);
    variants.fast.signature = VECTOR " where n % 4 == 0";
    variants.fast.source_path = scratch_path("fast.c");
    write_text(variants.fast.source_path, "the source");

    /* Tokens of 16 bytes or more make a parser allocate, the first just at its closing quote. */
    variants.fast.config = "{\"fourteen_chars\": [1234567890123456789, 0.5]}";
    variants.timing.details = "{\"method\": \"the median of very many runs\"}";
    variants.timing.target = "host";
    variants.timing.point = point;
    variants.timing.point_size = COUNT_OF(point);
    variants.timing.latency_ns = 100;
    return variants;
}

void fill_store(const char *path)
{
    const struct variants variants = make_variants();
    char id[TC_ID_SIZE];
    add_probe(path, "k", OLD_TAG, VECTOR);
    tc_change *change = begin_change(path, "k", TC_WRITE_REPLACE);
    assert_ok(tc_change_add_file(change, &variants.fast, id));
    assert_ok(tc_change_measure(change, id, &variants.timing));
    assert_ok(tc_change_add_file(change, &variants.slow, id));
    assert_ok(tc_change_set_default(change, id));
    commit(change);
}

const char *over_older_code(const char *path, const char *name, const char *signature)
{
    const char *lower = new_cache();
    add_probe(lower, name, LOWER_TAG, signature);
    return format("%s:%s", path, lower);
}
