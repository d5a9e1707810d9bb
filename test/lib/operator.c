/* Calls that give inputs and outputs apart: <tilecache/operator.h>. */
#include <stdlib.h>

#include <tilecache/operator.h>

#include "lib/harness/harness.h"

static tc_cache *cache_with(const char *signature)
{
    const char *path = new_cache();
    add_probe(path, "k", ANY_TAG, signature);
    return view(path);
}

static tc_status try_plan(tc_cache *cache, const char *inputs, tc_plan *plan)
{
    struct call call = call_of(inputs);
    return tc_operator_plan(cache, "k", call.args, call.count, plan);
}

static void a_plan_gives_the_outputs_and_the_workspace(void **state)
{
    (void)state;
    tc_cache *cache = cache_with("out a: f16[m, 2], x: f32[m, k], inout s: f32[1], "
                                 "out b: i32[k + 1], workspace w: f32[m * k]");
    tc_plan plan;
    assert_ok(try_plan(cache, "f32[3, 5] null, f32[1] null", &plan));
    assert_int_equal(plan.noutputs, 2);
    assert_memory_equal(&plan.outputs[0].dtype, &TC_F16, sizeof(tc_dtype));
    assert_int_equal(plan.outputs[0].shape[0], 3);
    assert_int_equal(plan.outputs[0].bytes, 12);
    assert_int_equal(plan.outputs[1].shape[0], 6);
    assert_int_equal(plan.workspace_size, 60);
    assert_int_equal(plan.device.device_type, TC_DEVICE_HOST);
}

static void a_variant_that_pads_its_output_is_passed_over(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f32[3], out y: f32[3, 6] strides [8, 1]");
    tc_plan plan;
    assert_error(try_plan(view(path), "f32[3]", &plan), TC_ERROR_LAYOUT, "stride");

    const char *compact = add_probe(path, "k", 2, "x: f32[n], out y: f32[n, 6]");
    assert_ok(try_plan(view(path), "f32[3]", &plan));
    assert_string_equal(tc_entry_describe(plan.entry)->id, compact);
    assert_int_equal(plan.outputs[0].strides[0], 6);
}

static void a_run_puts_each_argument_in_its_place(void **state)
{
    (void)state;
    const char *source =
        "int call(float *y, const float *x, float *w, int n, int step) {"
        "    *w = *x; for (int i = 0; i < n; i++) y[i] = *w + step * i; return 0; }";
    const char *path = new_cache();
    tc_kernel_file file = {
        .path = compile_kernel(source),
        .signature = "out y: f32[n], x: f32[1], workspace w: f32[1] where step: i32",
        .launch = "int call(float *y, const float *x, float *w, int n, int step)",
    };
    publish_file(path, "k", TC_WRITE_APPEND, file);
    tc_cache *cache = view(path);

    /* n follows the inputs, but not the whole call, in which y gives it. */
    struct call in = call_of("f32[1], 3, 10");
    struct call out = call_of("f32[3], workspace 4");
    const tc_tensor *y = out.args[0].value.tensor;
    tc_plan plan;
    assert_ok(tc_operator_plan(cache, "k", in.args, in.count, &plan));
    assert_int_equal(plan.outputs[0].shape[0], 3);

    *(float *)memory_of(in, 0) = 7;
    assert_ok(tc_operator_run(cache, "k", in.args, in.count, y, 1, out.args[1], NULL));
    const float expected[] = {7, 17, 27};
    assert_memory_equal(y->data, expected, sizeof expected);

    assert_error(tc_operator_run(cache, "k", in.args, in.count, y, 0, out.args[1], NULL),
                 TC_ERROR_ARGUMENT, "has 1 outputs, not 0");
    assert_error(tc_operator_run(cache, "k", in.args, in.count, y, 1, tc_arg_none(), NULL),
                 TC_ERROR_ARGUMENT, "tc_arg_workspace");
}

static void bad_inputs_are_explained(void **state)
{
    (void)state;
    tc_cache *cache = cache_with("optional x: f32[n], out y: f32[n], alpha: f32");
    tc_plan plan;
    assert_error(try_plan(cache, "f32[3]", &plan), TC_ERROR_ARGUMENT, "got 1 input, expected 2");
    assert_error(try_plan(cache, "f16[3], 1.5", &plan), TC_ERROR_NO_MATCH, "x has dtype f16");
    assert_error(try_plan(cache, "pointer, 1.5", &plan), TC_ERROR_ARGUMENT, "pass a tensor");
    assert_error(try_plan(cache, "none, 1.5", &plan), TC_ERROR_ARGUMENT, "where it runs");
    assert_error(try_plan(NULL, "f32[3], 1.5", &plan), TC_ERROR_ARGUMENT, "NULL");
}

static void what_cannot_be_an_operator_says_how_to_become_one(void **state)
{
    (void)state;
    const tc_entry *entry;
    assert_error(tc_operator_entry(cache_with("x: f32[n], y: f32[n]"), "k", &entry),
                 TC_ERROR_UNSUPPORTED, "reads or writes x", "--refine");
    assert_null(entry);
    assert_error(tc_operator_entry(cache_with("unknown x: f32[n], out y: f32[n]"), "k", &entry),
                 TC_ERROR_UNSUPPORTED, "reads or writes x");
    assert_error(tc_operator_entry(cache_with("x: f32[n], out y: f32*"), "k", &entry),
                 TC_ERROR_UNSUPPORTED, "output y", "inout");
    assert_error(tc_operator_entry(cache_with("in x: f32[n]"), "k", &entry), TC_ERROR_UNSUPPORTED,
                 "writes nothing");
    assert_error(tc_operator_entry(cache_with("inout x: f32*"), "other", &entry), TC_ERROR_NO_MATCH,
                 "other");

    const char *many = "x: f32[1]";
    for (int i = 0; i <= TC_MAX_OUTPUTS; i++) {
        many = format("%s, out y%d: f32[1]", many, i);
    }
    assert_error(tc_operator_entry(cache_with(many), "k", &entry), TC_ERROR_UNSUPPORTED,
                 "more than 16");
}

static void assert_formula(const char *signature, size_t index, const char *expected)
{
    char *formula;
    assert_ok(tc_operator_formula(host_entry(signature), index, &formula));
    assert_string_equal(formula, expected);
    free(formula);
}

static void a_formula_speaks_of_the_inputs_alone(void **state)
{
    (void)state;
    assert_formula("out y: f32[2 * (m + k), 64], x: f32[4, m], k: i32", 0,
                   "[2 * (inputs[0].shape[1] + inputs[1]), 64]");
    assert_formula("x: f32[2 * b + 1], out y: f32[ceildiv(b, 4)]", 1,
                   "[ceildiv(((inputs[0].shape[0] - 1) // 2), 4)]");
    assert_formula("optional b: f32[n], w: u4[n], x: f32[n], out y: f32[n]", 3,
                   "[inputs[2].shape[0]]");
    assert_formula("x: f32[n], out y: f32[]", 1, "[]");

    char *formula;
    const tc_entry *entry = host_entry("x: f32*, out y: f32[n]");
    assert_error(tc_operator_formula(entry, 0, &formula), TC_ERROR_NO_MATCH, "no shape");
    assert_error(tc_operator_formula(entry, 1, &formula), TC_ERROR_NO_MATCH, "symbol n");
}

static void a_remembered_dispatch_does_not_excuse_a_wrong_run(void **state)
{
    (void)state;
    tc_cache *cache = cache_with("out y: f32[4], x: f32[4], inout s: f32[4]");
    struct call call = call_of("f32[4], f32[4], f32[4], workspace 0");
    assert_ok(tc_dispatch(cache, "k", call.args, call.count, NULL));
    assert_error(
        tc_operator_run(cache, "k", call.args, 1, call.args[1].value.tensor, 1, call.args[3], NULL),
        TC_ERROR_ARGUMENT, "got 1 input");

    cache = cache_with("x: f32[4], y: f32[4], z: f32[4]");
    assert_ok(tc_dispatch(cache, "k", call.args, call.count, NULL));
    assert_error(
        tc_operator_run(cache, "k", call.args, 2, call.args[2].value.tensor, 1, call.args[3], NULL),
        TC_ERROR_UNSUPPORTED, "nothing says whether");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_gives_the_outputs_and_the_workspace),
        cmocka_unit_test(a_variant_that_pads_its_output_is_passed_over),
        cmocka_unit_test(a_run_puts_each_argument_in_its_place),
        cmocka_unit_test(bad_inputs_are_explained),
        cmocka_unit_test(what_cannot_be_an_operator_says_how_to_become_one),
        cmocka_unit_test(a_formula_speaks_of_the_inputs_alone),
        cmocka_unit_test(a_remembered_dispatch_does_not_excuse_a_wrong_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
