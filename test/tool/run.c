/* run: how the words of a command become a call, and where it goes. */
#include <stdlib.h>
#include <sys/stat.h>

#include "tool/support/npy_files.h"
#include "tool/support/tool.h"

static const float one_to_four[] = {1, 2, 3, 4};
static const float doubled[] = {2, 4, 6, 8};

static const char *doubler(void)
{
    static const char *library;
    if (!library) {
        library = scale_kernel(2);
    }
    return library;
}

static const char *four_floats(void)
{
    return npy_file("<f4", "(4,)", one_to_four, sizeof one_to_four);
}

static void files_go_in_and_come_out(void **state)
{
    (void)state;
    const char *id = tool_add(doubler(), "k", SCALE_SIGNATURE, "");
    const char *y = scratch_path("y.npy");
    const char *json = tool_succeeds("run k x='%s' --out y='%s' --json", four_floats(), y);
    assert_npy(y, "<f4", "(4,)", doubled, sizeof doubled);
    assert_string_equal(json_at(json, "id"), id);
    assert_string_equal(json_at(json, "device"), "host");
    assert_string_equal(json_at(json, "symbol_values"), "{\"n\":4}");
    assert_string_equal(json_at(json, "tensors.0.changed"), "false");
    assert_string_equal(json_at(json, "tensors.1.changed"), "true");
    assert_string_equal(json_at(json, "tensors.1.mean"), "5.0");
    assert_contains(tool_succeeds("run @%.8s x='%s'", id, four_floats()), "n=4", "f32[4]",
                    "yes      2    8    5\n");
}

static void random_inputs_follow_the_seed(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "k", "a: f32[n], b: f32[n], index: i32[n]", "");
    const char *json = tool_succeeds("run k n=1000 --seed 1 --json");
    assert_string_equal(tool_succeeds("run k n=1000 --seed 1 --json"), json);
    assert_string_not_equal(tool_succeeds("run k n=1000 --seed 2 --json"), json);
    assert_string_not_equal(json_at(json, "tensors.0.mean"), json_at(json, "tensors.1.mean"));
    assert_float_equal(strtof(json_at(json, "tensors.0.min"), NULL), -0.99F, 0.01F);
    assert_float_equal(strtof(json_at(json, "tensors.0.max"), NULL), 0.99F, 0.01F);
    assert_string_equal(json_at(json, "tensors.2.min"), "0.0");
    assert_string_equal(json_at(json, "tensors.2.max"), "1.0");
}

static void numbers_and_free_symbols_are_given_by_name(void **state)
{
    (void)state;
    const char *library = compile_kernel(
        "int call(double *y, float alpha, int8_t small, _Bool flag, uint64_t big, int k)\n"
        "{ y[0] = alpha; y[1] = small; y[2] = flag; y[3] = big >> 60; return k != 2; }");
    tool_add(library, "k", "out y: f64[k * k], alpha: f32, small: i8, flag: bool, big: u64",
             "--launch 'int call(double *y, float alpha, int8_t small, bool flag, uint64_t big, "
             "int k)'");
    const char *y = scratch_path("y.npy");
    const double expected[] = {-0.25, -10, 1, 15};
    tool_succeeds(
        "run k k=2 alpha=-2.5e-1 small=-010 flag=true big=0xf000000000000000 --out y='%s'", y);
    assert_npy(y, "<f8", "(4,)", expected, sizeof expected);

    assert_contains(tool_fails("run k k=2 flag=0"), "alpha=NUMBER small=NUMBER big=NUMBER");
    assert_contains(tool_fails("run k k=2 alpha=0,5 small=1 flag=0 big=0"), "alpha is '0,5'");
    assert_contains(tool_fails("run k k=2 alpha=1e99 small=1 flag=0 big=0"), "out of range");
    assert_contains(tool_fails("run k k=2 alpha=1 small=128 flag=0 big=0"), "small is 128");
    assert_contains(tool_fails("run k k=2 alpha=1 small=1.5 flag=0 big=0"), "whole number");
    assert_contains(tool_fails("run k k=2 alpha=1 small=1 flag=2 big=0"), "true or false");
    assert_contains(tool_fails("run k k=2 alpha=1 small=1 flag=0 big=-1"), "fits u64");
}

static void what_does_not_fit_is_explained(void **state)
{
    (void)state;
    const double wide[] = {1, 2};
    tool_add(doubler(), "k", SCALE_SIGNATURE " where n % 2 == 0", "");
    assert_contains(tool_fails("run other n=4"), "no match", "other");
    assert_contains(tool_fails("run k"), "give their values: n");
    assert_contains(tool_fails("run k m=4"), "no parameter or symbol m", SCALE_SIGNATURE);
    assert_contains(tool_fails("run k n=4 --out n=n.npy"), "no tensor n to save");
    assert_contains(tool_fails("run k n=3"), "n % 2 == 0");
    assert_contains(tool_fails("run k n=-2"), "n = -2");
    assert_contains(tool_fails("run k n=4294967298"), "outside the range");
    assert_contains(tool_fails("run k n=4 x=random:4"), "x takes no count");
    assert_contains(tool_fails("run k x=absent.npy"), "x: cannot open absent.npy");
    assert_contains(tool_fails("run k n=6 x='%s'", four_floats()), "is 4, expected n");
    assert_contains(tool_fails("run k x='%s'", npy_file("<f8", "(2,)", wide, sizeof wide)),
                    "x has dtype f64, expected f32");
}

static void empty_and_rank_zero_tensors_work(void **state)
{
    (void)state;
    const char *y = scratch_path("y.npy");
    tool_add(doubler(), "empty", SCALE_SIGNATURE, "");
    tool_succeeds("run empty n=0 --out y='%s'", y);
    assert_npy(y, "<f4", "(0,)", "", 0);

    tool_add(idle_kernel(), "single", "y: f32[]", "");
    tool_succeeds("run single y='%s' --out y='%s'", npy_file("<f4", "()", doubled, 4), y);
    assert_npy(y, "<f4", "()", doubled, 4);
}

static void inputs_are_copied_into_the_strides_that_the_kernel_wants(void **state)
{
    (void)state;
    /* Shows the memory of x as it lies. */
    const char *library = compile_kernel("int call(const float *x, float *y)\n"
                                         "{ for (int i = 0; i < 4; i++) y[i] = x[i]; return 0; }");
    tool_add(library, "columns", "x: f32[m, n] strides [1, s], out y: f32[4]", "");
    tool_add(library, "rows", "x: f32[m, n] strides [s, 1], out y: f32[4]", "");
    const char *x = npy_file("<f4", "(2, 2)", one_to_four, sizeof one_to_four);
    const char *copy = scratch_path("x.npy");
    const char *y = scratch_path("y.npy");

    const float by_columns[] = {1, 3, 2, 4};
    tool_succeeds("run columns x='%s' --out x='%s' --out y='%s'", x, copy, y);
    assert_npy(y, "<f4", "(4,)", by_columns, sizeof by_columns);
    assert_npy(copy, "<f4", "(2, 2)", one_to_four, sizeof one_to_four);

    const float padded[] = {1, 2, 0, 3};
    tool_succeeds("run rows x='%s' s=3 --out x='%s' --out y='%s'", x, copy, y);
    assert_npy(y, "<f4", "(4,)", padded, sizeof padded);
    assert_npy(copy, "<f4", "(2, 2)", one_to_four, sizeof one_to_four);
}

static void optional_tensors_are_left_out_unless_named(void **state)
{
    (void)state;
    const char *library = compile_kernel("int call(const float *bias, int *y, int k)\n"
                                         "{ *y = bias ? k : -1; return 0; }");
    tool_add(library, "k", "optional bias: f32[k], out y: i32[1]", "");
    assert_string_equal(json_at(tool_succeeds("run k --json"), "tensors.0.max"), "-1.0");
    assert_string_equal(json_at(tool_succeeds("run k bias=zeros k=3 --json"), "tensors.1.max"),
                        "3.0");
}

static void pointers_need_a_file_or_a_count(void **state)
{
    (void)state;
    tool_add(doubler(), "k", "x: void*, out y: f32*, n: i32", "");
    const char *y = scratch_path("y.npy");
    tool_succeeds("run k x='%s' y=zeros:4 n=4 --out y='%s'", four_floats(), y);
    assert_npy(y, "<f4", "(4,)", doubled, sizeof doubled);
    assert_contains(tool_succeeds("run k x=random:16 y=zeros:4 n=0"), "u8[16]");
    assert_contains(tool_fails("run k x=random:16 n=4"), "how large y is", "y=zeros:COUNT");
    assert_contains(tool_fails("run k x=random:-1 y=zeros:4 n=4"), "how large x is");
}

static void workspace_is_provided(void **state)
{
    (void)state;
    const char *library = compile_kernel("int call(int *scratch, int *y, int n)\n"
                                         "{ scratch[n - 1] += 7; *y = scratch[n - 1]; return 0; }");
    tool_add(library, "k", "zeroed workspace scratch: i32[n], out y: i32[1]", "");
    assert_string_equal(json_at(tool_succeeds("run k n=5000 --json"), "tensors.0.max"), "7.0");
}

static void the_variant_is_the_one_that_a_program_would_get(void **state)
{
    (void)state;
    const char *general = tool_add(doubler(), "k", SCALE_SIGNATURE, "");
    const char *special = tool_add(idle_kernel(), "k", "x: f32[4], out y: f32[4]", "--append");
    assert_string_equal(json_at(tool_succeeds("run k n=8 --json"), "id"), general);
    assert_string_equal(json_at(tool_succeeds("run k n=4 --json"), "id"), special);
    assert_contains(tool_fails("run k q=4"), "none of the 2 variants", format("@%.12s", general));

    tool_add(idle_kernel(), "k", "x: bf16[n], out y: bf16[n]", "--append");
    assert_contains(tool_fails("run k n=8"), "ambiguous", "bf16[n]", "f32[n]");
    assert_string_equal(json_at(tool_succeeds("run k x='%s' --json", four_floats()), "id"),
                        special);
}

static void values_that_are_not_finite_are_counted(void **state)
{
    (void)state;
    const uint32_t nan_one_infinity[] = {0x7fc00000, 0x3f800000, 0x7f800000};
    tool_add(doubler(), "k", SCALE_SIGNATURE, "");
    const char *json = tool_succeeds(
        "run k x='%s' --json", npy_file("<f4", "(3,)", nan_one_infinity, sizeof nan_one_infinity));
    assert_string_equal(json_at(json, "tensors.1.not_finite_count"), "2");
    assert_string_equal(json_at(json, "tensors.1.max"), "2.0");
}

static void world_writable_code_needs_an_opt_in(void **state)
{
    (void)state;
    tool_add(doubler(), "k", SCALE_SIGNATURE, "");
    assert_int_equal(chmod(stored_binary(current_cache(), "k"), 0666), 0);
    assert_contains(tool_fails("run k n=4"), "untrusted", "--trust-world-writable");
    tool_succeeds("run k n=4 --trust-world-writable --copy-if-noexec");
}

static void gpu_kernels_get_gpu_memory(void **state)
{
    (void)state;
    const char *host = tool_add(idle_kernel(), "k", SCALE_SIGNATURE, "");
    tool_add(doubler(), "k", SCALE_SIGNATURE, "--target sm_90 --append");
    tool_add(doubler(), "newer", SCALE_SIGNATURE, "--target sm_100a");

    const char *y = scratch_path("y.npy");
    assert_contains(tool_succeeds("run k x='%s' --out y='%s'", four_floats(), y), "GPU 0\n",
                    "Fake GPU");
    assert_npy(y, "<f4", "(4,)", doubled, sizeof doubled);
    assert_contains(tool_succeeds("run k n=0 --device 1"), "GPU 1");
    assert_contains(tool_succeeds("run k n=4 --device host"), host);
    assert_contains(tool_fails("run k n=4 --device 2"), "no device 2");
    assert_contains(tool_fails("run newer n=4"), "sm_90", "sm_100a");
    assert_contains(tool_fails("run newer n=4 --device host"), "the host", "sm_100a");
}

static void what_a_kernel_prints_stays_out_of_the_report(void **state)
{
    (void)state;
    tool_add(compile_kernel("int puts(const char *); int init(void) { return puts(\"hello\") < 0; }"
                            "int call(void) { return puts(\"again\") < 0; }"),
             "k", "", "");
    struct outcome outcome = tool_outcome("run k --json");
    assert_string_equal(json_at(outcome.out, "name"), "k");
    assert_string_equal(outcome.err, "hello\nagain\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(files_go_in_and_come_out),
        tool_test(random_inputs_follow_the_seed),
        tool_test(numbers_and_free_symbols_are_given_by_name),
        tool_test(what_does_not_fit_is_explained),
        tool_test(empty_and_rank_zero_tensors_work),
        tool_test(inputs_are_copied_into_the_strides_that_the_kernel_wants),
        tool_test(optional_tensors_are_left_out_unless_named),
        tool_test(pointers_need_a_file_or_a_count),
        tool_test(workspace_is_provided),
        tool_test(the_variant_is_the_one_that_a_program_would_get),
        tool_test(values_that_are_not_finite_are_counted),
        tool_test(world_writable_code_needs_an_opt_in),
        tool_test(gpu_kernels_get_gpu_memory),
        tool_test(what_a_kernel_prints_stays_out_of_the_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
