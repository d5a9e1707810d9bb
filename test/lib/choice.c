/* Which of a name's variants a lookup takes, and what it says when none fits. */
#include <string.h>

#include "lib/harness/harness.h"

#define VECTOR "x: f32[n]"

static const char *chosen_on(const char *path, const char *gpu_model, int n)
{
    return chosen_id(view_with(path, 0, "sm_90", gpu_model), "k", format("f32[%d] cuda 0", n));
}

static void only_a_variant_that_fits_is_taken(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *single = add_probe(path, "k", 1, "x: f32[m, n]");
    const char *half = add_probe(path, "k", 2, "x: f16[m, n]");
    const char *strided = add_probe(path, "k", 3, "x: f32[m, n] strides [s, t]");
    const char *wide = add_probe(path, "k", 4, "x: f32[n] where n: i64");
    add_probe(path, "k", 5, "x: f32[n] where n > 0");
    tc_cache *cache = view(path);
    assert_string_equal(chosen_id(cache, "k", "f32[4, 8]"), single);
    assert_string_equal(chosen_id(cache, "k", "f16[4, 8]"), half);
    assert_string_equal(chosen_id(cache, "k", "f32[4, 8] strides [1, 4]"), strided);
    assert_string_equal(chosen_id(cache, "k", "f32[4294967297]"), wide);
}

static void a_view_gets_the_variant_that_allows_it(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[m, n]", "sm_90");
    tc_cache *cache = view(path);
    const char *const views[] = {"f32[4, 8] + 4 cuda 0", "f32[4, 8] strides [1, 4] cuda 0",
                                 "f32[4, 8] strides [0, 1] cuda 0"};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        assert_refused(dispatch(cache, "k", views[i]), TC_ERROR_LAYOUT, " x is ", "copy");
    }

    add_gpu_probe(path, "k", 2, "x: f32[m, n] strides [s, t] align 4", "sm_90");
    cache = view(path);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        assert_runs(dispatch(cache, "k", views[i]), 2);
    }
    assert_runs(dispatch(cache, "k", "f32[4, 8] cuda 0"), 1);
    assert_refused(dispatch(cache, "k", "f32[32] cuda 0"), TC_ERROR_NO_MATCH, "x has rank 1");
}

static void a_size_or_span_beyond_32_bits_gets_the_wide_variant(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *narrow = add_probe(path, "k", 1, "x: u8[m, n]");
    make_default(path, "k", narrow);
    const char *const calls[] = {"u8[4294967297, 1]", "u8[65536, 65536]"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_refused(dispatch(view(path), "k", calls[i]), TC_ERROR_NO_MATCH, "range");
    }

    add_probe(path, "k", 2, "x: u8[m, n] where m: i64, n: i64");
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_runs(dispatch(view(path), "k", calls[i]), 2);
    }
    assert_runs(dispatch(view(path), "k", "u8[4, 4]"), 1);
}

static void the_most_specific_variant_wins(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *general = add_probe(path, "k", 1, VECTOR);
    const char *exact = add_probe(path, "k", 2, "x: f32[64]");
    const char *constrained = add_probe(path, "k", 3, VECTOR " where n % 16 == 0");
    const char *aligned = add_probe(path, "k", 4, VECTOR " align 64");
    tc_cache *cache = view(path);
    assert_string_equal(chosen_id(cache, "k", "f32[64]"), exact);
    assert_string_equal(chosen_id(cache, "k", "f32[32]"), constrained);
    assert_string_equal(chosen_id(cache, "k", "f32[33]"), aligned);
    assert_string_equal(chosen_id(cache, "k", "f32[33] + 4"), general);
}

static void equals_are_decided_by_the_lowest_id(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *lowest = add_probe(path, "k", 0, VECTOR);
    for (int tag = 1; tag < 6; tag++) {
        const char *id = add_probe(path, "k", tag, VECTOR);
        lowest = strcmp(id, lowest) < 0 ? id : lowest;
    }
    assert_string_equal(chosen_id(view(path), "k", "f32[4]"), lowest);
}

static void the_default_beats_specificity_where_it_fits(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *exact = add_probe(path, "k", 1, "x: f32[64] align 4");
    const char *general = add_probe(path, "k", 2, VECTOR " align 16");
    make_default(path, "k", general);
    assert_string_equal(chosen_id(view(path), "k", "f32[64]"), general);
    assert_string_equal(chosen_id(view(path), "k", "f32[64] + 4"), exact);

    make_default(path, "k", exact);
    assert_string_equal(chosen_id(view(path), "k", "f32[64]"), exact);
}

static void the_fastest_at_the_nearest_shape_wins(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *for_small = add_gpu_probe(path, "k", 1, VECTOR, "sm_90");
    const char *for_large = add_gpu_probe(path, "k", 2, VECTOR, "sm_90");
    make_default(path, "k", add_gpu_probe(path, "k", 3, VECTOR, "sm_90"));
    add_timing(path, "k", for_small, (struct timing){"H200", "sm_90", 16, 10});
    add_timing(path, "k", for_large, (struct timing){"H200", "sm_90", 16, 20});
    add_timing(path, "k", for_small, (struct timing){"H200", "sm_90", 4096, 900});
    add_timing(path, "k", for_large, (struct timing){"H200", "sm_90", 4096, 500});

    /* Nearness is by ratio, so the border lies at 256 rather than at 2056. */
    assert_string_equal(chosen_on(path, "H200", 1), for_small);
    assert_string_equal(chosen_on(path, "H200", 255), for_small);
    assert_string_equal(chosen_on(path, "H200", 257), for_large);
    assert_string_equal(chosen_on(path, "H200", 100000), for_large);

    add_timing(path, "k", for_small, (struct timing){"H200", "sm_90", 16, 30});
    assert_string_equal(chosen_on(path, "H200", 16), for_large);
}

static void another_model_counts_only_where_this_one_has_no_timing(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *first = add_gpu_probe(path, "k", 1, VECTOR, "compute_80");
    const char *second = add_gpu_probe(path, "k", 2, VECTOR, "compute_80");
    const char *fallback = add_gpu_probe(path, "k", 3, VECTOR, "compute_80");
    make_default(path, "k", fallback);

    add_timing(path, "k", first, (struct timing){"A100", "sm_80", 64, 1});
    assert_string_equal(chosen_on(path, "H200", 64), fallback);
    add_timing(path, "k", first, (struct timing){"H100", "sm_90", 64, 1});
    assert_string_equal(chosen_on(path, "H200", 64), first);
    add_timing(path, "k", second, (struct timing){"H200", "sm_90", 4096, 1000});
    assert_string_equal(chosen_on(path, "H200", 64), second);
    assert_string_equal(chosen_on(path, "H100", 64), first);

    add_timing(path, "k", fallback, (struct timing){"Fake GPU", "sm_90", 1, 5000});
    assert_string_equal(chosen_id(view(path), "k", "f32[64] cuda 0"), fallback);
}

static void keep_message(tc_log_level level, const char *message, void *kept)
{
    assert_int_equal(level, TC_LOG_INFO);
    *(const char **)kept = format("%s", message);
}

static const char *log_of_choice_on(const char *path, const char *gpu_model)
{
    const char *message = "";
    tc_options options = TC_OPTIONS_INIT;
    options.target = "sm_90";
    options.gpu_model = gpu_model;
    options.log = keep_message;
    options.log_context = &message;
    tc_cache *cache;
    assert_ok(tc_open_cache(path, &options, &cache));
    assert_ok(lookup(cache, "k", "f32[64] cuda 0", NULL));
    tc_close_cache(cache);
    return message;
}

static void a_choice_by_another_models_timings_is_logged(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *id = add_gpu_probe(path, "k", 1, VECTOR, "sm_90");
    assert_string_equal(log_of_choice_on(path, "H200"), "");

    add_timing(path, "k", id, (struct timing){"H100", "sm_90", 64, 1});
    assert_contains(log_of_choice_on(path, "H200"), format("'k' @%.12s", id), "timings from H100",
                    "for H200");
    assert_string_equal(log_of_choice_on(path, "H100"), "");
}

static void speed_does_not_excuse_a_misfit(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *general = add_probe(path, "k", 1, VECTOR);
    const char *fast = add_probe(path, "k", 2, VECTOR " where n % 16 == 0");
    add_timing(path, "k", fast, (struct timing){NULL, "host", 16, 1});
    assert_string_equal(chosen_id(view(path), "k", "f32[17]"), general);
}

static void raw_pointers_never_choose_between_shapes_or_dtypes(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *small = add_probe(path, "shapes", 1, "x: f32[4]");
    const char *large = add_probe(path, "shapes", 2, "x: f32[8]");
    add_probe(path, "dtypes", 1, "x: f32[n]");
    add_probe(path, "dtypes", 2, "x: f16[n]");
    add_probe(path, "mixed", 1, "x: f32[n]");
    add_probe(path, "mixed", 2, "x: f32[8]");
    add_probe(path, "tuned", 1, VECTOR);
    const char *even = add_probe(path, "tuned", 2, VECTOR " where n % 2 == 0");
    tc_cache *cache = view(path);
    assert_error(lookup(cache, "shapes", "pointer", NULL), TC_ERROR_AMBIGUOUS,
                 format("@%.12s", small), format("@%.12s", large), "pass a tensor");
    assert_error(lookup(cache, "dtypes", "pointer, 4", NULL), TC_ERROR_AMBIGUOUS, "f32", "f16");
    assert_error(lookup(cache, "mixed", "pointer", NULL), TC_ERROR_AMBIGUOUS, "f32[n]", "f32[8]");
    assert_string_equal(chosen_id(cache, "tuned", "pointer, 4"), even);
}

static void a_miss_says_why_each_variant_lost(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *half = add_probe(path, "k", 1, "x: f16[n]");
    const char *exact = add_probe(path, "k", 2, "x: f32[64]");
    const char *constrained = add_probe(path, "k", 3, VECTOR " where n % 16 == 0");
    assert_error(lookup(view(path), "k", "f32[17]", NULL), TC_ERROR_NO_MATCH, "'k'",
                 format("@%.12s (x: f16[n]): x has dtype f32, expected f16", half),
                 format("@%.12s (x: f32[64]): dimension 0 of x is 17, expected 64", exact),
                 format("@%.12s", constrained), "n % 16 == 0 does not hold, with n = 17");
}

static void a_miss_is_a_layout_error_if_a_copy_would_fit(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f16[m, n] strides [s, t]");
    add_probe(path, "k", 2, "x: f32[m, n] align 16");
    tc_cache *cache = view(path);
    assert_error(lookup(cache, "k", "f32[4, 8] strides [1, 4]", NULL), TC_ERROR_LAYOUT, "copy");
    assert_error(lookup(cache, "k", "f32[4, 8] + 4", NULL), TC_ERROR_LAYOUT, "aligned copy");
    assert_error(lookup(cache, "k", "i32[4, 8] + 4", NULL), TC_ERROR_NO_MATCH, "i32");
    assert_error(lookup(cache, "k", "f32[4, 8], f32[4, 8]", NULL), TC_ERROR_ARGUMENT, "got 2");
}

static void a_miss_among_many_shows_the_nearest(void **state)
{
    (void)state;
    const char *path = new_cache();
    for (int n = 1; n <= 20; n++) {
        add_probe(path, "k", 1, format("x: f16[%d]", n));
    }
    add_probe(path, "k", 1, "x: f32[64]");
    assert_error(lookup(view(path), "k", "f32[63]", NULL), TC_ERROR_NO_MATCH, "expected 64",
                 "more");
}

static void an_unknown_name_is_a_miss(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "matmul", 1, VECTOR);
    assert_error(lookup(view(path), "softmax", "f32[4]", NULL), TC_ERROR_NO_MATCH, "softmax", path);
}

static void far_from_every_measurement_the_default_wins(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *measured = add_gpu_probe(path, "k", 1, VECTOR, "sm_90");
    const char *general = add_gpu_probe(path, "k", 2, VECTOR " where n < 1000000", "sm_90");
    add_timing(path, "k", measured, (struct timing){"H100", "sm_90", 1024, 10});
    add_timing(path, "k", general, (struct timing){"H100", "sm_90", 1024, 20});
    make_default(path, "k", general);
    assert_string_equal(chosen_on(path, "H100", 3), general);
    assert_string_equal(chosen_on(path, "H100", 4), measured);
    assert_string_equal(chosen_on(path, "H100", 262144), measured);
    assert_string_equal(chosen_on(path, "H100", 262145), general);
    assert_string_equal(chosen_on(path, "H100", 1000000), measured);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_variant_that_fits_is_taken),
        cmocka_unit_test(a_view_gets_the_variant_that_allows_it),
        cmocka_unit_test(a_size_or_span_beyond_32_bits_gets_the_wide_variant),
        cmocka_unit_test(the_most_specific_variant_wins),
        cmocka_unit_test(equals_are_decided_by_the_lowest_id),
        cmocka_unit_test(the_default_beats_specificity_where_it_fits),
        cmocka_unit_test(the_fastest_at_the_nearest_shape_wins),
        cmocka_unit_test(another_model_counts_only_where_this_one_has_no_timing),
        cmocka_unit_test(a_choice_by_another_models_timings_is_logged),
        cmocka_unit_test(speed_does_not_excuse_a_misfit),
        cmocka_unit_test(raw_pointers_never_choose_between_shapes_or_dtypes),
        cmocka_unit_test(a_miss_says_why_each_variant_lost),
        cmocka_unit_test(a_miss_is_a_layout_error_if_a_copy_would_fit),
        cmocka_unit_test(a_miss_among_many_shows_the_nearest),
        cmocka_unit_test(an_unknown_name_is_a_miss),
        cmocka_unit_test(far_from_every_measurement_the_default_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
