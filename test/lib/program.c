/* Programs: their steps on the host and on the fake driver, and what `add` refuses. */
#include <string.h>

#include "lib/harness/harness.h"
#include "support/bundles.h"
#include "support/cubin.h"
#include "support/program.h"

#define VECTORS "x: f32[n], out y: f32[n]"
#define WITH_SCRATCH VECTORS ", workspace a: u8[4 * n], workspace b: u8[4 * n]"

static tc_status try_add(const char *path, const char *program, const char *signature,
                         const char *steps)
{
    const tc_kernel_file file = {.path = program, .signature = signature, .launch = steps};
    return try_publish(path, "k", TC_WRITE_NEW, file, NULL);
}

static const tc_entry *entry_of(const char *program, const char *signature, const char *steps)
{
    const char *path = new_cache();
    assert_ok(try_add(path, program, signature, steps));
    return only_entry(view(path), "k");
}

static const char *empty_program(void)
{
    return program_file((const struct part_file[]){{0}});
}

static struct part_file cubin_part(const char *name, const char *target, const char *sizes)
{
    return (struct part_file){name, stand_in_cubin(target, format("%s(%s)", name, sizes)), NULL};
}

static void libraries_fills_and_copies_run_in_order_on_the_host(void **state)
{
    (void)state;
    const char *program = PROGRAM_OF({"twice", scale_kernel(2), SCALE_SIGNATURE},
                                     {"thrice", scale_kernel(3), SCALE_SIGNATURE});
    const tc_entry *entry = entry_of(program, WITH_SCRATCH,
                                     "twice(x, a, n); thrice(at(a, 4), b, i32(n - 1));"
                                     "fill(y, f32(0.5), i64(n));"
                                     "copy(y, b, i64(4), i64(n // 2), i64(8), i64(4))");
    assert_string_equal(tc_entry_describe(entry)->abi, "program");
    assert_string_equal(tc_entry_describe(entry)->target, "host");

    struct call call = call_of("f32[4], f32[4], workspace 1024");
    memcpy(memory_of(call, 0), (float[]){1, 2, 3, 4}, 4 * sizeof(float));
    assert_ok(tc_launch(load(entry, 0), call.args, call.count, NULL));
    assert_memory_equal(memory_of(call, 1), ((float[]){12, 0.5F, 18, 0.5F}), 4 * sizeof(float));
    assert_error(launch(load(entry, 0), "f32[4], f32[4], workspace 16"), TC_ERROR_ARGUMENT,
                 "workspace");
}

static void cubins_get_offsets_constants_and_views(void **state)
{
    (void)state;
    const char *program = PROGRAM_OF(cubin_part("first", "sm_90", "8, 8, 4"),
                                     cubin_part("second", "sm_90a", "128, 8"));
    const tc_entry *entry =
        entry_of(program, WITH_SCRATCH,
                 "first<<<n, 32>>>(at(x, 2 * n), b, f32(0.25)); fill(y, u8(255), i64(4 * n));"
                 "second<<<1, 64>>>(tensormap(at(a, 0): f16[n // 4, 8] strides [8, 1], [2, 8]), y);"
                 "first<<<n // 100, 32>>>(x, y, f32(-1e-3))");
    assert_string_equal(tc_entry_describe(entry)->target, "sm_90a");
    assert_ok(launch_recorded(load(entry, 0), "ppf mp",
                              "f32[16] cuda 0, f32[16] cuda 0, workspace 1024"));
    assert_string_equal(recorded_launches(),
                        "first [16, 1, 1] [32, 1, 1] 0 (a+32, c+256, 0.25)\n"
                        "second [1, 1, 1] [64, 1, 1] 0 (map(c type 6 swizzle 0 8:0:8 4:16:2), b)");
    assert_int_equal(fake_last_memset().size, 64);
}

static void variants_share_the_code_of_a_part(void **state)
{
    (void)state;
    const struct part_file common = cubin_part("common", "sm_90", "8");
    const char *steps = "common<<<1, 1>>>(y); own<<<1, 1>>>(y)";
    long before = fake_calls("cuModuleLoadData");
    for (int i = 0; i < 3; i++) {
        load(entry_of(PROGRAM_OF(common, cubin_part("own", "sm_90", "8")), VECTORS, steps), 0);
    }
    assert_int_equal(fake_calls("cuModuleLoadData") - before, 1 + 3);
}

static void a_failing_step_is_named(void **state)
{
    (void)state;
    const char *program = PROGRAM_OF({"probe", probe_library(ANY_TAG), "inout y: f32*, count: i8"});
    tc_kernel *kernel = load(entry_of(program, "inout y: f32[4], i: i32, j: i32",
                                      "probe(at(y, i), i8(0)); probe(y, i8(j))"),
                             0);
    assert_refused(launch(kernel, "f32[4], -4, 0"), TC_ERROR_ARGUMENT, "argument 1 of probe");
    assert_refused(launch(kernel, "f32[4], 0, 128"), TC_ERROR_ARGUMENT, "must be at most 127");
    probe.call_result = -1;
    assert_error(launch(kernel, "f32[4], 0, 0"), TC_ERROR_KERNEL, "step 1: probe");
    probe.call_result = 0;

    kernel = load(entry_of(empty_program(), "out y: u8[4], i: i32", "fill(y, u8(1), i)"), 0);
    assert_error(launch(kernel, "u8[4], -1"), TC_ERROR_ARGUMENT, "size of a fill is negative");
}

static void an_output_may_overlap_no_other_argument(void **state)
{
    (void)state;
    tc_kernel *kernel = load(entry_of(empty_program(), VECTORS, "fill(y, u8(0), i64(4 * n))"), 0);
    struct call call = call_of("f32[4], f32[4]");
    tc_tensor *output = (tc_tensor *)call.args[1].value.tensor;
    output->data = (float *)memory_of(call, 0) + 3;
    assert_error(tc_launch(kernel, call.args, 2, NULL), TC_ERROR_ARGUMENT, "y overlaps x");
    output->data = (float *)memory_of(call, 0) + 4;
    assert_ok(tc_launch(kernel, call.args, 2, NULL));
}

static void a_program_runs_from_a_signed_bundle(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *program = PROGRAM_OF({"scale", scale_kernel(5), SCALE_SIGNATURE});
    assert_ok(try_add(path, program, VECTORS, "scale(x, y, n)"));
    tc_cache *cache;
    assert_ok(open_trusting(pack_signed(view(path)), public_key("release"), &cache));
    struct call call = call_of("f32[1], f32[1]");
    *(float *)memory_of(call, 0) = 3;
    assert_ok(tc_dispatch(cache, "k", call.args, call.count, NULL));
    assert_true(*(float *)memory_of(call, 1) == 15);
    tc_close_cache(cache);
}

static void the_steps_are_canonical(void **state)
{
    (void)state;
    const tc_entry *entry = entry_of(empty_program(), VECTORS,
                                     "\xef\xbb\xbf fill( at(y,(4)) , float32( +.50 ),n ) ;\r\n");
    assert_string_equal(tc_entry_describe(entry)->launch, "fill(at(y, 4), f32(0.5), n)");
}

static void steps_must_fit_the_parts(void **state)
{
    (void)state;
    static const char *const on_gpu[][2] = {
        {NULL, "a program needs its steps"},
        {"other<<<1, 1>>>(x)", "no cubin called other"},
        {"k(x)", "no library called k"},
        {"k<<<1, 1>>>(n)", "the part k: launch: argument 1 of k has 8 bytes, but is given 4"},
        {"k<<<1, 1>>>(at(n, 0))", "expected a tensor or a pointer"},
        {"k<<<1, 1>>>(f32(1e99))", "a number that fits in f32"},
        {"k<<<1, 1>>>(tensormap(at(x, 0): f32[n, 4] strides [1], [4, 4]))", "a stride for each"},
        {"copy(y, x, n)", "on a GPU a program can only fill a run of bytes"},
        {"fill(y, f32(1), n)", "on a GPU a program can only fill a run of bytes"},
    };
    static const char *const on_host[][2] = {
        {"k<<<1, 1>>>(x, y, n)", "no cubin called k"},
        {"k(x, y)", "takes 3 arguments, with its symbols, but is given 2"},
        {"k(x, n, n)", "argument 2 must be an address"},
        {"k(x, y, i64(n))", "argument 3 must be i32"},
        {"k(x, y, n) cooperative", "expected ';'"},
        {"fill(y, x, n)", "fill takes an address, a value and a count"},
        {"copy(y, x, n, n)", "copy takes two addresses and a size"},
    };
    const char *cubins = PROGRAM_OF(cubin_part("k", "sm_90", "8"));
    const char *libraries = PROGRAM_OF({"k", scale_kernel(2), SCALE_SIGNATURE});
    for (size_t i = 0; i < COUNT_OF(on_gpu); i++) {
        assert_error(try_add(new_cache(), cubins, VECTORS, on_gpu[i][0]), TC_ERROR_ARGUMENT,
                     on_gpu[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(on_host); i++) {
        assert_error(try_add(new_cache(), libraries, VECTORS, on_host[i][0]), TC_ERROR_ARGUMENT,
                     on_host[i][1]);
    }
}

static void the_target_is_where_every_part_runs(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"sm_80", "sm_86", "sm_86"},       {"sm_90a", "sm_90", "sm_90a"},
        {"sm_100f", "sm_103a", "sm_103a"}, {"sm_80", "sm_90", NULL},
        {"sm_100a", "sm_103", NULL},
    };
    const char *steps = "a<<<1, 1>>>()";
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *program =
            PROGRAM_OF(cubin_part("a", cases[i][0], ""), cubin_part("b", cases[i][1], ""));
        if (cases[i][2]) {
            assert_string_equal(tc_entry_describe(entry_of(program, VECTORS, steps))->target,
                                cases[i][2]);
        } else {
            assert_error(try_add(new_cache(), program, VECTORS, steps), TC_ERROR_ARGUMENT,
                         "the part b: it runs on no device that the other parts run on");
        }
    }
    const char *mixed =
        PROGRAM_OF(cubin_part("a", "sm_90", ""), {"b", scale_kernel(2), SCALE_SIGNATURE});
    assert_error(try_add(new_cache(), mixed, VECTORS, steps), TC_ERROR_ARGUMENT, "no device");
}

static void a_damaged_file_is_refused_with_the_cause(void **state)
{
    (void)state;
    static const char *const tables[][2] = {
        {"{\"parts\": [", "the program is damaged"},
        {"{}", "must list at most 1024 parts"},
        {"{\"parts\": []}", "4 bytes follow its last part"},
        {"{\"parts\": [{\"name\": \"k\", \"size\": 4}]}", "either a kernel or a signature"},
        {"{\"parts\": [{\"name\": \"k\", \"size\": 5, \"kernel\": \"k\"}]}", "k is cut short"},
        {"{\"parts\": [{\"name\": \"k\", \"size\": 2, \"kernel\": \"k\"},"
         "{\"name\": \"k\", \"size\": 2, \"kernel\": \"k\"}]}",
         "part 2 needs a name of its own"},
    };
    const char *steps = "fill(y, u8(0), n)";
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        assert_error(
            try_add(new_cache(), program_with_table(tables[i][0], "code", 4), VECTORS, steps),
            TC_ERROR_CORRUPT, tables[i][1]);
    }
    const char *cut = empty_program();
    truncate_file(cut, file_size(cut) - 1);
    assert_error(try_add(new_cache(), cut, VECTORS, steps), TC_ERROR_CORRUPT, "cut short");

    assert_error(try_add(new_cache(), PROGRAM_OF({"k", scale_kernel(2), NULL}), VECTORS, steps),
                 TC_ERROR_ARGUMENT, "it names a kernel, but is no cubin");
    assert_error(try_add(new_cache(), PROGRAM_OF({"k", empty_program(), ""}), VECTORS, steps),
                 TC_ERROR_ARGUMENT, "it has a signature, but is no kernel library");
    assert_error(try_add(new_cache(), PROGRAM_OF({"k", scale_kernel(2), "zeroed out y: f32[1]"}),
                         VECTORS, steps),
                 TC_ERROR_ARGUMENT, "use a fill step");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libraries_fills_and_copies_run_in_order_on_the_host),
        cmocka_unit_test(cubins_get_offsets_constants_and_views),
        cmocka_unit_test(variants_share_the_code_of_a_part),
        cmocka_unit_test(a_failing_step_is_named),
        cmocka_unit_test(an_output_may_overlap_no_other_argument),
        cmocka_unit_test(a_program_runs_from_a_signed_bundle),
        cmocka_unit_test(the_steps_are_canonical),
        cmocka_unit_test(steps_must_fit_the_parts),
        cmocka_unit_test(the_target_is_where_every_part_runs),
        cmocka_unit_test(a_damaged_file_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
