/* Nothing grows with the number of refreshes. The argument is that number. */
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "state/cache.h"

enum { BUNDLE_COUNT = 10, SETTLING_ROUNDS = 20 * BUNDLE_COUNT, HEAP_SLACK = 4096, STEADY_TAG = 99 };

static long round_count = 3000;

struct holdings {
    size_t descriptors;
    size_t mappings;
    size_t heap;
};

static struct holdings count_holdings(void)
{
    struct holdings holdings = {count_descriptors(), .mappings = count_mappings()};
    holdings.heap = mallinfo2().uordblks + mallinfo2().hblkhd;
    return holdings;
}

static struct bytes bundle_with(int tag)
{
    const char *path = new_cache();
    add_probe(path, "k", tag, "");
    add_probe(path, "steady", STEADY_TAG, "");
    struct bytes bundle;
    bundle.data = read_file(pack_cache(path), &bundle.size);
    return bundle;
}

/* Each pull is a new file at a new path, behind a link. It allocates nothing. */
static void pull(struct bytes bundle)
{
    static long count;
    char file[32];
    snprintf(file, sizeof file, "%ld.tcb", ++count);
    int fd = open(file, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    assert_int_equal(write(fd, bundle.data, bundle.size), bundle.size);
    close(fd);
    assert_int_equal(symlink(file, "next"), 0);
    assert_int_equal(rename("next", "live.tcb"), 0);
    snprintf(file, sizeof file, "%ld.tcb", count - 1);
    unlink(file);
}

static int make_bundles(void **state)
{
    struct bytes *bundles = scratch_memory(BUNDLE_COUNT * sizeof *bundles);
    for (int tag = 0; tag < BUNDLE_COUNT; tag++) {
        bundles[tag] = bundle_with(tag);
    }
    *state = bundles;
    return chdir(scratch_directory());
}

static void cycling_among_bundles_costs_nothing_more(void **state)
{
    const struct bytes *bundles = *state;
    pull(bundles[0]);
    tc_cache *cache = open_cache("live.tcb");
    struct holdings settled = {0};
    for (long round = 0; round < SETTLING_ROUNDS + round_count; round++) {
        if (round == SETTLING_ROUNDS) {
            settled = count_holdings();
        }
        int tag = (int)(round % BUNDLE_COUNT);
        const tc_entry *entry;
        pull(bundles[tag]);
        assert_ok(tc_refresh(cache, NULL, NULL));
        assert_runs(tc_dispatch(cache, "k", NULL, 0, NULL), tag);
        assert_ok(tc_lookup(cache, "k", NULL, 0, &entry));
        assert_runs(tc_launch(load(entry, 0), NULL, 0, NULL), tag);
        assert_runs(tc_dispatch(cache, "steady", NULL, 0, NULL), STEADY_TAG);
    }
    struct holdings after = count_holdings();
    tc_close_cache(cache);
    printf("figure: through %ld refreshes, descriptors %zu to %zu, mappings %zu to %zu, heap %zu "
           "to %zu bytes\n",
           round_count, settled.descriptors, after.descriptors, settled.mappings, after.mappings,
           settled.heap, after.heap);
    assert_int_equal(after.descriptors, settled.descriptors);
    if (!IS_SANITIZED) {
        assert_int_equal(after.mappings, settled.mappings);
        assert_true(after.heap < settled.heap + HEAP_SLACK);
    }
}

static size_t count_open_bundles(tc_cache *cache)
{
    size_t count = 0;
    for (struct source *source = NULL; (source = layer_next_source(cache->layers, source));) {
        count++;
    }
    return count;
}

static void a_bundle_is_closed_unless_an_entry_needs_it(void **state)
{
    const struct bytes *bundles = *state;
    pull(bundles[0]);
    tc_cache *cache = open_cache("live.tcb");
    const tc_entry *first = only_entry(cache, "k");
    for (int tag = 1; tag < BUNDLE_COUNT; tag++) {
        pull(bundles[tag]);
        assert_ok(tc_refresh(cache, NULL, NULL));
        assert_runs(tc_dispatch(cache, "k", NULL, 0, NULL), tag);
        assert_runs(tc_dispatch(cache, "steady", NULL, 0, NULL), STEADY_TAG);
        assert_int_equal(count_open_bundles(cache), 2);
    }
    assert_runs(tc_launch(load(first, 0), NULL, 0, NULL), 0);
    tc_close_cache(cache);
}

static void the_same_content_again_changes_nothing(void **state)
{
    const struct bytes *bundles = *state;
    pull(bundles[0]);
    tc_cache *cache = open_cache("live.tcb");
    assert_runs(tc_dispatch(cache, "k", NULL, 0, NULL), 0);
    const uint64_t serial = cache_serial(cache);
    pull(bundles[0]);
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_int_equal(cache_serial(cache), serial);
    assert_int_equal(count_open_bundles(cache), 1);
    tc_close_cache(cache);
}

int main(int argc, char **argv)
{
    round_count = argc > 1 ? strtol(argv[1], NULL, 10) : round_count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cycling_among_bundles_costs_nothing_more),
        cmocka_unit_test(a_bundle_is_closed_unless_an_entry_needs_it),
        cmocka_unit_test(the_same_content_again_changes_nothing),
    };
    return cmocka_run_group_tests(tests, make_bundles, NULL);
}
