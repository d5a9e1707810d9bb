/* Opening our own caches, and asking them questions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tilecache/operator.h>

#include "robustness/faults/operations/attempts.h"
#include "robustness/faults/operations/operations.h"
#include "robustness/faults/operations/stores.h"
#include "support/bundles.h"

static const char *layers;
static const char *key;
static const char *prefix;

static void prepare_store(void)
{
    fill_store(workplace);
    layers = over_older_code(workplace, "k", VECTOR);
    tc_cache *cache = open_cache(workplace);
    prefix = format("@%.8s", tc_entry_describe(list_entries(cache, "k")[0])->id);
    tc_close_cache(cache);
}

static void prepare_without_index(void)
{
    prepare_store();
    assert_int_equal(unlink(find_file(format("%s/names/*/index", workplace))), 0);
}

static void prepare_every_kind(void)
{
    prepare_store();
    const char *foreign = scratch_directory();
    write_text(format("%s/notes.txt", foreign), "");
    tc_cache *cache = open_cache(workplace);
    layers = format("%s:%s:%s:%s", scratch_directory(), foreign, pack_signed(cache), layers);
    tc_close_cache(cache);
}

static void prepare_signed(void)
{
    fill_store(workplace);
    tc_cache *cache = open_cache(workplace);
    layers = pack_signed(cache);
    key = public_key("release");
    tc_close_cache(cache);
}

static void open_layers(void)
{
    tc_cache *cache = attempt_open(layers, TC_OPEN_COUNT);
    assert_as_rehearsed(outline_name(cache, "k"));
    attempt_to_free(tc_close_cache(cache));
}

static void look_up(void)
{
    tc_cache *cache = open_cache(layers);
    assert_non_null(tc_entry_describe(attempt_lookup(cache, "k", "f32[4]"))->config);
    attempt_lookup(cache, "k", "f32[5]");
    tc_close_cache(cache);
}

static void look_up_by_id(void)
{
    tc_cache *cache = open_cache(layers);
    attempt_lookup(cache, prefix, "f32[4]");
    tc_close_cache(cache);
}

/* Twice, since a miss is remembered with its message. */
static void miss(tc_cache *cache, const char *name, const char *args, tc_status status)
{
    for (int round = 0; round < 2; round++) {
        attempt_expecting(lookup(cache, name, args, NULL), status);
        assert_as_rehearsed(tc_last_error());
    }
}

static void look_up_in_vain(void)
{
    tc_cache *cache = open_cache_with(layers, TC_OPEN_COUNT, NULL);
    miss(cache, "k", "f16[4]", TC_ERROR_NO_MATCH);
    miss(cache, "k", "f32[4] strides [2]", TC_ERROR_LAYOUT);
    miss(cache, "unknown", "f32[4]", TC_ERROR_NO_MATCH);
    tc_counters counters = TC_COUNTERS_INIT;
    attempt(tc_cache_counters(cache, "k", &counters));
    assert_int_equal(counters.hits, 0);
    tc_close_cache(cache);
}

static tc_status count_revision(const tc_revision_info *revision, void *count)
{
    *(int64_t *)count += revision->number;
    return TC_OK;
}

static tc_status sum_revisions(tc_cache *cache, int64_t *sum)
{
    *sum = 0;
    return tc_list_revisions(cache, "k", count_revision, sum);
}

static void list(void)
{
    int64_t sum;
    tc_cache *cache = open_cache(layers);
    attempt_listing(cache);
    attempt(sum_revisions(cache, &sum));
    assert_int_equal(sum, 1 + 2);
    tc_close_cache(cache);
}

static void count_sound(const char *subject, tc_status status, const char *problem, void *count)
{
    (void)subject;
    (void)problem;
    *(int *)count += status == TC_OK;
}

static tc_status verify_counting(tc_cache *cache, int *count)
{
    *count = 0;
    return tc_verify(cache, count_sound, count);
}

static void verify_all(void)
{
    int count;
    tc_cache *cache = open_cache(layers);
    attempt(verify_counting(cache, &count));
    assert_int_equal(count, 3);
    const tc_entry *entry = list_entries(cache, "k")[0];
    attempt(tc_check_load(entry));
    tc_close_cache(cache);
}

static void read_signed_bundle(void)
{
    int count;
    tc_cache *cache;
    attempt(open_trusting(layers, key, &cache));
    attempt_lookup(cache, "k", "f32[4]");
    attempt_listing(cache);
    attempt(verify_counting(cache, &count));
    assert_int_equal(count, 2);
    attempt_to_free(tc_close_cache(cache));
}

static void prepare_lost_marker(void)
{
    prepare_store();
    assert_int_equal(unlink(format("%s/tilecache.json", workplace)), 0);
}

static void open_damaged(void)
{
    tc_cache *cache;
    attempt_expecting(tc_open_cache(layers, NULL, &cache), TC_ERROR_CORRUPT);
}

/* The newest revision is lost, which only the index shows. */
static void prepare_lost_revision(void)
{
    prepare_store();
    assert_int_equal(unlink(find_file(format("%s/names/*/2.json", workplace))), 0);
}

static void prepare_lost_names(void)
{
    prepare_store();
    remove_tree(format("%s/names", workplace));
}

static void look_up_damaged(void)
{
    tc_cache *cache = open_cache(layers);
    miss(cache, "k", "f32[4]", TC_ERROR_CORRUPT);
    tc_close_cache(cache);
}

/* As a collector that died would leave them. */
static void prepare_aside(void)
{
    prepare_store();
    for (const char **path = find_files(format("%s/objects/*/*", workplace)); *path; path++) {
        assert_int_equal(rename(*path, format("%s.aside-1", *path)), 0);
    }
}

/* Two names hold different entries whose ids start alike, and a fault must hide neither. */
static void prepare_rivals(void)
{
    prefix = format("@%.1s", add_probe(workplace, "k", FAST_TAG, VECTOR));
    layers = workplace;
    int tag = LOWER_TAG;
    while (add_probe(new_cache(), "k", tag, VECTOR)[0] != prefix[1]) {
        tag++;
    }
    add_probe(workplace, "other", tag, VECTOR);
}

static void look_up_rivals(void)
{
    tc_cache *cache = open_cache(layers);
    attempt_expecting(lookup(cache, prefix, "f32[4]", NULL), TC_ERROR_AMBIGUOUS);
    tc_close_cache(cache);
}

static void prepare_sizes(void)
{
    add_probe(workplace, "k", FAST_TAG, "x: f32[n], out y: f32[n + 1] where n <= 4");
    add_probe(workplace, "k", SLOW_TAG, "x: f32[8], out y: f32[9], workspace w: f32[8]");
}

static void find_gaps(void)
{
    tc_cache *cache = open_cache_with(workplace, 0, "host");
    tc_sweep sweep = TC_SWEEP_INIT;
    sweep.signature = "x: f32[n], out y: f32[n + 1]";
    sweep.symbol = "n";
    sweep.first = 1;
    sweep.count = 8;
    uint64_t gaps;
    attempt_expecting(tc_find_gaps(cache, "k", &sweep, &gaps), TC_ERROR_NO_MATCH);
    assert_int_equal(gaps, 0x70);
    tc_close_cache(cache);
}

static void ask_for_sizes(void)
{
    tc_cache *cache = open_cache(workplace);
    struct call call = call_of("f32[8], none");
    size_t bytes;
    attempt(tc_max_workspace_size(cache, "k", call.args, call.count, &bytes));
    assert_int_equal(bytes, 32);
    tc_close_cache(cache);
}

static void use_operator(void)
{
    tc_cache *cache = open_cache(workplace);
    const tc_entry *entry;
    attempt(tc_operator_entry(cache, "k", &entry));
    assert_as_rehearsed(outline_entry(entry));

    tc_plan plan;
    struct call call = call_of("f32[4], f32[5]");
    attempt(tc_operator_plan(cache, "k", call.args, 1, &plan));
    assert_int_equal(plan.outputs[0].bytes, 20);

    char *formula;
    attempt(tc_operator_formula(plan.entry, 1, &formula));
    assert_string_equal(formula, "[inputs[0].shape[0] + 1]");
    free(formula);

    attempt(tc_operator_run(cache, "k", call.args, 1, call.args[1].value.tensor, 1,
                            tc_arg_workspace(NULL, 0), NULL));
    assert_int_equal(probe.tag, FAST_TAG);
    assert_int_equal(probe.calls, 1);
    tc_close_cache(cache);
}

/* A call that could not be recorded must be counted as overflow, and none recorded in part. */
static void record_shapes(void)
{
    const char *path = format("%s/.shapes", workplace);
    tc_cache *cache = open_cache_with(workplace, TC_OPEN_RECORD_SHAPES, NULL);
    assert_int_equal(count_entries(cache, "k"), 2);
    attempt_expecting(lookup(cache, "k", "f32[6], f32[7] strides [1], workspace 8", NULL),
                      TC_ERROR_NO_MATCH);
    attempt(tc_save_shapes(cache, path));
    const char *text = read_file(path, NULL);
    if (strcmp(text, "{\"record\":1,\"overflow\":1}\n") != 0) {
        assert_as_rehearsed(text);
    }
    tc_close_cache(cache);
}

const struct operation reading_operations[] = {
    {"open", prepare_every_kind, .run = open_layers},
    {"open with no marker", prepare_lost_marker, .run = open_damaged},
    {"lookup", prepare_store, .run = look_up},
    {"lookup with no index", prepare_without_index, .run = look_up},
    {"lookup by id", prepare_store, .run = look_up_by_id},
    {"lookup by an ambiguous id", prepare_rivals, .run = look_up_rivals},
    {"lookup of files that are aside", prepare_aside, .run = look_up},
    {"lookup of a lost revision", prepare_lost_revision, .run = look_up_damaged},
    {"lookup of lost names", prepare_lost_names, .run = look_up_damaged},
    {"lookup that misses", prepare_store, .run = look_up_in_vain},
    {"list", prepare_store, .run = list},
    {"verify", prepare_store, .run = verify_all},
    {"read a signed bundle", prepare_signed, .run = read_signed_bundle},
    {"find gaps", prepare_sizes, .run = find_gaps},
    {"ask for sizes", prepare_sizes, .run = ask_for_sizes},
    {"operator", prepare_sizes, .run = use_operator},
    {"save shapes", prepare_sizes, .run = record_shapes},
    {0},
};
