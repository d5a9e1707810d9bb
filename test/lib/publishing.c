/* What can be stored, under which names, and what is kept with it. */
#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"

static tc_status try_name(const char *path, const char *name)
{
    tc_kernel_file file = {.path = probe_library(1), .signature = ""};
    return try_publish(path, name, TC_WRITE_NEW, file, NULL);
}

static const char *name_of_length(size_t length)
{
    return memset(scratch_memory(length + 1), '/', length);
}

static void a_name_is_not_a_path(void **state)
{
    (void)state;
    const char *names[] = {"a/b",  "../escape", "..", ".hidden", "with space",       "Case",
                           "case", "a:b@c",     "%s", "行列積",  name_of_length(200)};
    const char *parent = scratch_directory();
    const char *path = format("%s/cache", parent);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        add_probe(path, names[i], (int)i, "");
    }
    tc_cache *cache = view(path);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_runs(dispatch(cache, names[i], ""), i);
        assert_string_equal(tc_entry_describe(only_entry(cache, names[i]))->name, names[i]);
    }
    assert_int_equal(count_entries(cache, NULL), COUNT_OF(names));
    assert_string_equal(find_file(format("%s/*", parent)), path);
}

static void a_bad_name_is_refused(void **state)
{
    (void)state;
    const char *names[] = {NULL, "", "@abc", "new\nline", "\x1b[0m", "\xff", name_of_length(201)};
    const char *path = new_cache();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_error(try_name(path, names[i]), TC_ERROR_ARGUMENT, "name");
    }
    assert_false(file_exists(path));
}

static void a_bad_file_is_refused_and_creates_nothing(void **state)
{
    (void)state;
    const char *library = probe_library(1);
    const char *text = scratch_path("kernel.cu");
    write_text(text, "__global__ void kernel() {}");
    const char *cut_short = probe_library(1);
    truncate_file(cut_short, file_size(cut_short) / 2);
    const struct {
        tc_kernel_file file;
        tc_status status;
        const char *complaint;
    } cases[] = {
        {{.signature = ""}, TC_ERROR_ARGUMENT, "path"},
        {{.path = library}, TC_ERROR_ARGUMENT, "signature"},
        {{.path = library, .signature = "x: f32["}, TC_ERROR_ARGUMENT, "signature"},
        {{.path = library, .signature = "", .config = "[1]"}, TC_ERROR_ARGUMENT, "config"},
        {{.path = library, .signature = "", .source_path = scratch_path("gone.c")},
         TC_ERROR_IO,
         "gone.c"},
        {{.path = scratch_path("gone.so"), .signature = ""}, TC_ERROR_IO, "gone.so"},
        {{.path = scratch_directory(), .signature = ""}, TC_ERROR_IO, "not a regular file"},
        {{.path = text, .signature = ""}, TC_ERROR_UNSUPPORTED, "compile it first"},
        {{.path = cut_short, .signature = ""}, TC_ERROR_CORRUPT, "cut short"},
        {{.path = compile_kernel("int run(void) { return 0; }"), .signature = ""},
         TC_ERROR_UNSUPPORTED,
         "It exports run"},
    };
    const char *path = new_cache();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(try_publish(path, "k", TC_WRITE_NEW, cases[i].file, NULL), cases[i].status,
                     cases[i].complaint);
        assert_false(file_exists(path));
    }
}

static void a_directory_with_other_files_is_left_alone(void **state)
{
    (void)state;
    const char *path = scratch_directory();
    assert_ok(try_name(scratch_directory(), "k"));

    write_text(format("%s/thesis.tex", path), "years of work");
    const char *before = snapshot_tree(path);
    assert_error(try_name(path, "k"), TC_ERROR_ARGUMENT, path);
    assert_string_equal(snapshot_tree(path), before);
}

static const tc_entry *fully_described_entry(const char *path)
{
    const char *source = scratch_path("k.c");
    write_text(source, "/* the source */\n");
    tc_kernel_file file = {.path = probe_library(1),
                           .signature = "x: f32[m, 4], y: f32[m, 4]",
                           .target = "sm_90",
                           .source_path = source,
                           .config = "{\"block\": 64}"};
    const char *id = publish_file(path, "k", TC_WRITE_NEW, file);

    const int64_t point[] = {8, 4, 8, 4};
    tc_measurement measurement = {sizeof measurement,
                                  .gpu_model = "H200",
                                  .target = "sm_90",
                                  .point = point,
                                  .point_size = COUNT_OF(point),
                                  .latency_ns = 1500,
                                  .details = "{\"runs\": 9}"};
    tc_change *change = begin_change(path, "k", TC_WRITE_APPEND);
    assert_ok(tc_change_measure(change, id, &measurement));
    commit(change);
    return only_entry(view(path), "k");
}

static void assert_fully_described(const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    assert_string_equal(info->target, "sm_90");
    assert_contains(info->config, "\"block\"", "64");
    assert_true(info->has_source);

    char *source;
    assert_ok(tc_entry_source(entry, &source));
    assert_string_equal(source, "/* the source */\n");
    free(source);

    const tc_measurement_info *measurement = tc_entry_measurement(entry, 0);
    assert_string_equal(measurement->gpu_model, "H200");
    assert_int_equal(measurement->point_size, 4);
    assert_int_equal(measurement->point[2], 8);
    assert_int_equal(measurement->latency_ns, 1500);
    assert_contains(measurement->details, "\"runs\"");
    assert_null(tc_entry_measurement(entry, 1));
}

static void a_copied_entry_keeps_everything_and_stands_alone(void **state)
{
    (void)state;
    const char *from = new_cache();
    const char *to = new_cache();
    const tc_entry *original = fully_described_entry(from);
    assert_fully_described(original);

    char id[TC_ID_SIZE];
    tc_change *change = begin_change(to, "copy", TC_WRITE_NEW);
    assert_ok(tc_change_add_entry(change, original, NULL, id));
    commit(change);
    remove_tree(from);

    assert_string_equal(id, tc_entry_describe(original)->id);
    assert_fully_described(only_entry(view(to), "copy"));
    assert_runs(dispatch(view(to), "copy", "f32[2, 4] cuda 0, f32[2, 4] cuda 0"), 1);
}

static void a_refined_copy_is_checked_by_its_new_signature(void **state)
{
    (void)state;
    const tc_entry *original = host_entry("x: f32[m], y: f32[m]");
    const char *path = new_cache();
    char id[TC_ID_SIZE];
    tc_change *change = begin_change(path, "k", TC_WRITE_NEW);
    tc_refinement refinement = TC_REFINEMENT_INIT;
    refinement.signature = "out z";
    assert_error(tc_change_add_entry(change, original, &refinement, id), TC_ERROR_ARGUMENT,
                 "no such parameter");
    refinement.signature = "out y where m % 2 == 0";
    assert_ok(tc_change_add_entry(change, original, &refinement, id));
    commit(change);

    assert_string_not_equal(id, tc_entry_describe(original)->id);
    assert_runs(dispatch(view(path), "k", "f32[2], f32[2]"), ANY_TAG);
    assert_refused(dispatch(view(path), "k", "f32[3], f32[3]"), TC_ERROR_NO_MATCH, "m % 2 == 0");
}

static void a_bad_measurement_is_refused(void **state)
{
    (void)state;
    const uint32_t size = sizeof(tc_measurement);
    const struct {
        tc_measurement measurement;
        const char *complaint;
    } cases[] = {
        {{0, .target = "host", .latency_ns = 1}, "_INIT"},
        {{size, .latency_ns = 1}, "target"},
        {{size, .target = "host", .latency_ns = 0}, "latency"},
        {{size, .target = "host", .latency_ns = 1, .point_size = 1}, "point"},
        {{size, .target = "host", .latency_ns = 1, .details = "{"}, "details"},
    };
    const char *path = new_cache();
    const char *id = add_probe(path, "k", 1, "");
    tc_change *change = begin_change(path, "k", TC_WRITE_APPEND);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(tc_change_measure(change, id, &cases[i].measurement), TC_ERROR_ARGUMENT,
                     cases[i].complaint);
    }
    assert_int_equal(commit(change), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_is_not_a_path),
        cmocka_unit_test(a_bad_name_is_refused),
        cmocka_unit_test(a_bad_file_is_refused_and_creates_nothing),
        cmocka_unit_test(a_directory_with_other_files_is_left_alone),
        cmocka_unit_test(a_copied_entry_keeps_everything_and_stands_alone),
        cmocka_unit_test(a_refined_copy_is_checked_by_its_new_signature),
        cmocka_unit_test(a_bad_measurement_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
