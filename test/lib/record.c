/* What a cache records of its calls, and how it saves that. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "lib/harness/harness.h"

#define HEADER "{\"record\":1,\"overflow\":0}\n"

enum { CAPACITY = 4096, THREAD_COUNT = 4 };

static tc_cache *recording(const char *path)
{
    return view_with(path, TC_OPEN_RECORD_SHAPES, NULL, NULL);
}

static const char *saved(tc_cache *cache)
{
    const char *path = scratch_path("record.jsonl");
    assert_ok(tc_save_shapes(cache, path));
    return read_file(path, NULL);
}

static size_t count_calls(const char *record)
{
    size_t lines = 0;
    for (; *record != '\0'; record++) {
        lines += *record == '\n';
    }
    return lines - 1;
}

static const char *cache_with_kernel(void)
{
    const char *path = new_cache();
    const char *id = add_probe(path, "k", ANY_TAG, "out x: f32[n]");
    add_timing(path, "k", id, (struct timing){NULL, "host", 8, 100});
    return path;
}

static void every_kind_of_argument_is_written(void **state)
{
    (void)state;
    tc_cache *cache = recording(cache_with_kernel());
    assert_error(dispatch(cache, "a\"b\n",
                          "f16[4, 8] + 2 strides [16, 1] cuda 1, i8[2] null strides [1], "
                          "pointer + 16, none, -3, 1.5, workspace 1024 null"),
                 TC_ERROR_NO_MATCH, "no kernel called");
    assert_string_equal(
        saved(cache), HEADER
        "{\"name\":\"a\\\"b\\n\",\"why\":\"unknown name\",\"args\":["
        "{\"dtype\":\"f16\",\"device\":\"cuda\",\"shape\":[4,8],\"strides\":[16,1],\"align\":2},"
        "{\"dtype\":\"i8\",\"device\":\"host\",\"shape\":[2],\"align\":256},"
        "{\"pointer\":true,\"align\":16},null,{\"int\":-3},{\"float\":1.5},"
        "{\"workspace\":1024,\"align\":256}]}\n");
}

static void only_calls_that_tuning_would_help_are_kept(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"f32[8]", NULL},         {"pointer, 8", NULL},
        {"f32[0]", NULL},         {"", NULL},
        {"f32[9]", "unmeasured"}, {"pointer, 9", "unmeasured"},
        {"f16[8]", "no match"},   {"f32[8] strides [2]", "layout"},
    };
    const char *path = cache_with_kernel();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tc_cache *cache = recording(path);
        dispatch(cache, "k", cases[i][0]);
        lookup(cache, "k", cases[i][0], NULL);
        assert_int_equal(count_calls(saved(cache)), cases[i][1] != NULL);
        assert_contains(saved(cache), cases[i][1] ? cases[i][1] : HEADER);
    }
}

static void a_measurement_on_another_model_does_not_count(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *id = add_gpu_probe(path, "k", ANY_TAG, "x: f32[n]", "sm_90");
    add_timing(path, "k", id, (struct timing){"H100", "sm_90", 8, 100});
    tc_cache *same = view_with(path, TC_OPEN_RECORD_SHAPES, "sm_90", "H100");
    tc_cache *other = view_with(path, TC_OPEN_RECORD_SHAPES, "sm_90", "H200");
    assert_ok(lookup(same, "k", "f32[8] cuda 0", NULL));
    assert_ok(lookup(other, "k", "f32[8] cuda 0", NULL));
    assert_string_equal(saved(same), HEADER);
    assert_contains(saved(other), "\"why\":\"unmeasured\",\"gpu_model\":\"H200\"");
}

static void like_calls_are_one_with_the_least_alignment_and_workspace(void **state)
{
    (void)state;
    tc_cache *cache = recording(cache_with_kernel());
    dispatch(cache, "new", "f32[4] + 64, 1.5, workspace 300");
    dispatch(cache, "new", "f32[4] + 4, 2.5, workspace 200");
    dispatch(cache, "new", "f32[4] + 32, 3.5, workspace 400");
    assert_int_equal(count_calls(saved(cache)), 1);
    assert_contains(saved(cache), "\"align\":4},{\"float\":1.5},{\"workspace\":200,");
}

static void *call_with_many_shapes(void *cache)
{
    for (int64_t n = 0; n < CAPACITY; n++) {
        const tc_entry *entry;
        tc_arg arg = tc_arg_int(n);
        tc_lookup(cache, "new", &arg, 1, &entry);
    }
    return NULL;
}

static void threads_share_a_bounded_set(void **state)
{
    (void)state;
    tc_cache *cache = recording(cache_with_kernel());
    pthread_t threads[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, call_with_many_shapes, cache), 0);
    }
    assert_contains(saved(cache), HEADER);
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    assert_contains(saved(cache), HEADER);
    dispatch(cache, "new", "-1");
    dispatch(cache, "new", "-2");
    assert_int_equal(count_calls(saved(cache)), CAPACITY);
    assert_contains(saved(cache), "\"overflow\":2}");
}

static void malformed_calls_are_only_counted(void **state)
{
    (void)state;
    tc_cache *cache = recording(cache_with_kernel());
    const tc_tensor shapeless = tc_host_tensor(NULL, TC_F32, 2, NULL);
    const tc_arg args[] = {tc_arg_tensor(NULL), tc_arg_tensor(&shapeless), {.kind = 77}};
    for (size_t i = 0; i < COUNT_OF(args); i++) {
        assert_error(tc_dispatch(cache, "new", &args[i], 1, NULL), TC_ERROR_NO_MATCH, "'new'");
    }
    assert_status(dispatch(cache, "\xff", "1"), TC_ERROR_NO_MATCH);
    assert_string_equal(saved(cache), "{\"record\":1,\"overflow\":4}\n");
}

static void saving_replaces_a_file_and_nothing_else(void **state)
{
    (void)state;
    const char *path = cache_with_kernel();
    const char *directory = scratch_directory();
    const char *file = format("%s/file", directory);
    const char *link = format("%s/link", directory);
    write_text(file, "old");
    assert_int_equal(symlink("file", link), 0);
    tc_cache *cache = recording(path);
    assert_error(tc_save_shapes(view(path), file), TC_ERROR_ARGUMENT, "TC_OPEN_RECORD_SHAPES");
    assert_error(tc_save_shapes(cache, directory), TC_ERROR_ARGUMENT, "not a regular file");
    assert_error(tc_save_shapes(cache, format("%s/no/file", directory)), TC_ERROR_IO, "/no");
    assert_string_equal(read_file(file, NULL), "old");
    assert_ok(tc_save_shapes(cache, link));
    assert_string_equal(read_file(file, NULL), HEADER);
    assert_string_equal(shell_output(format("ls -AF '%s'", directory)), "file\nlink@\n");
}

static void a_miss_takes_the_place_of_a_hit(void **state)
{
    (void)state;
    tc_cache *cache = recording(cache_with_kernel());
    for (int64_t n = 100; n <= 100 + CAPACITY; n++) {
        const tc_entry *entry;
        tc_tensor x = tc_host_tensor(NULL, TC_F32, 1, &n);
        tc_arg arg = tc_arg_tensor(&x);
        assert_ok(tc_lookup(cache, "k", &arg, 1, &entry));
    }
    assert_status(dispatch(cache, "new", "1"), TC_ERROR_NO_MATCH);
    const char *record = saved(cache);
    assert_int_equal(count_calls(record), CAPACITY);
    assert_contains(record, "\"overflow\":2}", "\"name\":\"new\"", "[101]");
    assert_null(strstr(record, "[100]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_argument_is_written),
        cmocka_unit_test(only_calls_that_tuning_would_help_are_kept),
        cmocka_unit_test(a_measurement_on_another_model_does_not_count),
        cmocka_unit_test(like_calls_are_one_with_the_least_alignment_and_workspace),
        cmocka_unit_test(threads_share_a_bounded_set),
        cmocka_unit_test(malformed_calls_are_only_counted),
        cmocka_unit_test(saving_replaces_a_file_and_nothing_else),
        cmocka_unit_test(a_miss_takes_the_place_of_a_hit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
