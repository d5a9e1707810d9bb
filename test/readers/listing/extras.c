/*
 * The autotuner's entry, and those that are only listed. $WRITTEN_EXTRAS is a directory that
 * write_tilelang_extras.py filled; without it, the fixture that was saved from one is used.
 */
#include <stdlib.h>
#include <string.h>

#include "readers/listing/support/fixture.h"
#include "readers/listing/support/survey.h"
#include "tool/support/tool.h"

#define NUMBERED "arg0: f16[m, 64], arg1: f32, arg2: f32[m, 64]"
#define NAMED "X: f16[m, 64], alpha: f32, Y: f32[m, 64]"
#define UNMARKED "x: f32[256], y: f32[256]"
#define MARKED "unknown x: f32[256], out y: f32[256]"

static const char *copy_extras(void)
{
    const char *written = getenv("WRITTEN_EXTRAS");
    if (!written) {
        return copy_fixture("extras");
    }
    const char *copy = scratch_path("cache");
    copy_tree(format("%s/cache", written), copy);
    return copy;
}

static const char *winner_in(const char *cache)
{
    return find_file(format("%s/*/*/autotuner/*", cache));
}

static const char *show_entry(const char *directory)
{
    return tool_succeeds("--cache '%s' show tuned --json", directory);
}

static void the_winner_has_its_config_outputs_and_latency(void **state)
{
    (void)state;
    const char *winner = winner_in(copy_extras());
    const char *config = json_at(read_file(format("%s/best_config.json", winner), NULL), "");
    const char *latency = json_at(read_file(format("%s/latency.json", winner), NULL), "latency");
    const char *facts = show_entry(winner);
    assert_string_equal(json_at(facts, "0.config"), config);
    assert_string_equal(json_at(facts, "0.signature"), MARKED);
    assert_string_equal(json_at(facts, "0.measurements.0.latency_ns"),
                        format("%.0f", strtod(latency, NULL) * 1e6));
    assert_string_equal(json_at(facts, "0.measurements.0.target"), "host");
    assert_string_equal(json_at(facts, "0.measurements.0.gpu_model"), "null");
    assert_string_equal(json_at(facts, "0.measurements.0.point"), "[256,256]");
}

static void both_latencies_are_shown_and_imported(void **state)
{
    (void)state;
    const char *winner = winner_in(copy_extras());
    write_text(format("%s/latency.json", winner), "{\"latency\": 0.25, \"ref_latency\": 2}");
    tool_succeeds("import '%s'", winner);
    assert_contains(tool_succeeds("show tuned"), "{\"block\":", MARKED, "250.000 us",
                    "{\"reference_latency_ns\":2000000}");
    assert_string_equal(json_at(tool_succeeds("show tuned --json"), "0.measurements"),
                        json_at(show_entry(winner), "0.measurements"));
}

static void the_winners_two_copies_are_one_entry(void **state)
{
    (void)state;
    const char *path = copy_extras();
    tc_cache *cache = open_cache(path);
    const tc_entry **tuned = list_entries(cache, "tuned");
    assert_int_equal(count_entries(cache, "tuned"), 2);
    const tc_entry *loser = tc_entry_describe(tuned[0])->config ? tuned[1] : tuned[0];
    assert_null(tc_entry_describe(loser)->config);
    remove_tree(directory_of(loser));
    tc_close_cache(cache);

    assert_string_equal(directory_named(path, "tuned"), winner_in(path));
    assert_int_not_equal(try_lookup(path, "tuned"), TC_ERROR_AMBIGUOUS);

    const char *copy = directory_named(format("%s/../../kernels", winner_in(path)), "tuned");
    const char *facts = tool_succeeds("--cache '%s' show @%s --json", path, basename(copy));
    assert_string_equal(json_at(facts, "0.signature"), UNMARKED);
    assert_ok(try_listing(path, format("@%s", json_at(facts, "0.id"))));
}

static const char *chosen_config(const char *path)
{
    static const int64_t shape[] = {256};
    tc_tensor tensor = tc_host_tensor(NULL, TC_F32, 1, shape);
    tc_arg args[] = {tc_arg_tensor(&tensor), tc_arg_tensor(&tensor)};
    const tc_entry *entry = NULL;
    tc_cache *cache = open_cache(path);
    assert_ok(tc_lookup(cache, "double", args, COUNT_OF(args), &entry));
    const char *config = format("%s", tc_entry_describe(entry)->config);
    tc_close_cache(cache);
    return config;
}

static void the_latency_decides_between_imported_variants(void **state)
{
    (void)state;
    for (int latency = 1; latency <= 3; latency += 2) {
        const char *winner = winner_in(copy_extras());
        write_text(format("%s/best_config.json", winner), "{\"is_rival\": false}");
        write_text(format("%s/latency.json", winner), "{\"latency\": 2}");
        const char *rival = copy_entry(winner, '0');
        shell_output(format("echo >>'%s/kernel_lib.so'", rival));
        write_text(format("%s/best_config.json", rival), "{\"is_rival\": true}");
        write_text(format("%s/latency.json", rival), format("{\"latency\": %d}", latency));
        tool_succeeds("import '%s/..' --all --name double --replace", winner);
        assert_contains(chosen_config(current_cache()), latency < 2 ? "true" : "false");
    }
}

static void a_dynamic_kernels_latency_has_no_point(void **state)
{
    (void)state;
    const char *entry = directory_named(copy_two_entries("tilelang-0.1.5-cython"), "affine");
    write_text(format("%s/latency.json", entry), "{\"latency\": 1, \"ref_latency\": null}");
    const char *facts = tool_succeeds("--cache '%s' show affine --json", entry);
    assert_string_equal(json_at(facts, "0.measurements.0.point"), "[]");
    assert_string_equal(json_at(facts, "0.measurements.0.details"), "null");
}

static void outputs_that_were_not_recorded_stay_unknown(void **state)
{
    (void)state;
    const char *winner = winner_in(copy_extras());
    write_text(format("%s/out_idx.json", winner), "{\"out_idx\": null}");
    assert_string_equal(json_at(show_entry(winner), "0.signature"), UNMARKED);
    assert_ok(try_verifying(winner));
}

static void a_damaged_note_costs_only_what_it_said(void **state)
{
    (void)state;
    static const char *const notes[][2] = {
        {"best_config.json", "{\"block\": "},       {"latency.json", "{\"latency\": Infinity}"},
        {"latency.json", "{\"latency\": -1}"},      {"latency.json", "{\"latency\": 1e300}"},
        {"out_idx.json", "{\"out_idx\": [2]}"},     {"out_idx.json", "{\"out_idx\": [-3]}"},
        {"out_idx.json", "{\"out_idx\": [\"y\"]}"},
    };
    const char *winner = winner_in(copy_extras());
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        const char *file = notes[i][0];
        const char *path = format("%s/%s", winner, file);
        const char *sound = read_file(path, NULL);
        write_text(path, notes[i][1]);
        assert_contains(survey_cache(winner).warnings, winner, file);
        assert_error(try_verifying(winner), TC_ERROR_CORRUPT, file);
        const char *facts = show_entry(winner);
        assert_int_equal(!strstr(facts, "\"block\""), strcmp(file, "best_config.json") == 0);
        assert_int_equal(!strstr(facts, "latency_ns"), strcmp(file, "latency.json") == 0);
        assert_int_equal(!strstr(facts, MARKED), strcmp(file, "out_idx.json") == 0);
        write_text(path, sound);
    }
}

struct refused {
    const char *name;
    const char *signature;
    const char *target;
    const char *reason;
    const char *remedy;
    const char *in_source;
};

static void skip_unless_written(const char *name)
{
    const char *written = getenv("WRITTEN_EXTRAS");
    if (written && !strstr(read_file(format("%s/kernels.txt", written), NULL), name)) {
        skip_because("nvrtc and cutedsl entries need nvcc");
    }
}

static void an_nvrtc_entry_is_a_cubin_with_its_launch(void **state)
{
    (void)state;
    skip_unless_written("by_nvrtc");
    const char *path = copy_extras();
    tc_cache *cache = open_cache(path);
    const tc_entry_info *info = tc_entry_describe(only_entry(cache, "by_nvrtc"));
    assert_null(info->refusal);
    assert_string_equal(info->signature, NAMED);
    assert_string_equal(info->target, "sm_90a");
    assert_string_equal(info->launch, "by_nvrtc_kernel<<<m, 64>>>(X, Y, alpha, m)");
    tool_succeeds("import '%s' --select %s --refine 'out Y'", path, info->key);
    assert_contains(tool_succeeds("show by_nvrtc"), "out Y", info->launch);
    tc_close_cache(cache);
}

static void is_listed_and_refused(void **state)
{
    const struct refused *expected = *state;
    skip_unless_written(expected->name);
    const char *path = copy_extras();
    tc_cache *cache = open_cache(path);
    const tc_entry *entry = only_entry(cache, expected->name);
    const tc_entry_info *info = tc_entry_describe(entry);
    assert_string_equal(info->signature, expected->signature);
    assert_string_equal(info->target, expected->target);
    assert_ok(try_verifying(directory_of(entry)));

    tc_kernel *kernel = NULL;
    assert_error(tc_load(entry, 0, &kernel), TC_ERROR_UNSUPPORTED, expected->reason,
                 expected->remedy);
    assert_error(try_lookup(path, expected->name), TC_ERROR_UNSUPPORTED, expected->reason);
    assert_contains(tool_fails("import '%s' --select %s", path, info->key), expected->reason);
    assert_contains(tool_succeeds("--cache '%s' show %s --source", path, expected->name),
                    format("%s_kernel(", expected->name), expected->in_source);
    tc_close_cache(cache);
}

int main(void)
{
    static struct refused refused[] = {
        {"by_cutedsl", NUMBERED, "sm_90a", "cutedsl backend", "\"tvm_ffi\"", "def call("},
    };
    const struct CMUnitTest tests[] = {
        tool_test(the_winner_has_its_config_outputs_and_latency),
        tool_test(both_latencies_are_shown_and_imported),
        tool_test(the_winners_two_copies_are_one_entry),
        tool_test(the_latency_decides_between_imported_variants),
        tool_test(a_dynamic_kernels_latency_has_no_point),
        tool_test(outputs_that_were_not_recorded_stay_unknown),
        tool_test(a_damaged_note_costs_only_what_it_said),
        tool_test(an_nvrtc_entry_is_a_cubin_with_its_launch),
        {"cutedsl", is_listed_and_refused, use_new_cache, NULL, &refused[0]},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
