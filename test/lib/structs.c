/* Structs by value and real constants in a launch description. */
#include <string.h>

#include "lib/harness/harness.h"
#include "support/cubin.h"

#define SIGNATURE "x: f32[n], a: f32, c: u8"

struct inner {
    uint8_t c;
    double d;
    int16_t s;
};

struct job {
    uint8_t c;
    const void *x;
    int32_t n;
    struct inner inner;
    float pair[2];
    const void *rest;
    uint8_t last;
};

static tc_status try_add(const char *path, const char *kernels, const char *launch)
{
    const tc_kernel_file file = {
        .path = stand_in_cubin("sm_90", kernels), .signature = SIGNATURE, .launch = launch};
    return try_publish(path, "k", TC_WRITE_NEW, file, NULL);
}

static const tc_entry *entry_of(const char *kernels, const char *launch)
{
    const char *path = new_cache();
    assert_ok(try_add(path, kernels, launch));
    return only_entry(view(path), "k");
}

struct seen {
    struct inner first;
    struct job job;
};

static void copy_arguments(const struct fake_launch *launch, void *context)
{
    struct seen *seen = context;
    memcpy(&seen->first, launch->params[0], sizeof seen->first);
    memcpy(&seen->job, launch->params[2], sizeof seen->job);
}

static void a_struct_is_laid_out_as_the_compiler_does(void **state)
{
    (void)state;
    const char *text = "k<<<1, 1>>>({u8(9), f64(1e-05), i16(n)}, n, "
                       "{c, x, n, {u8(n + 1), f64(0.1), i16(-2)}, {a, f32(0.5)}, at(x, 4 * n), c})";
    const tc_entry *entry =
        entry_of(format("k(%zu, 4, %zu)", sizeof(struct inner), sizeof(struct job)), text);
    assert_string_equal(tc_entry_describe(entry)->launch, text);
    assert_string_equal(tc_entry_describe(entry)->abi, "module");

    struct call call = call_of("f32[12] cuda 0, 1.5, 7");
    struct seen seen = {0};
    fake_watch_launches(copy_arguments, &seen);
    assert_ok(tc_launch(load(entry, 0), call.args, call.count, NULL));
    fake_watch_launches(NULL, NULL);
    const struct job *job = &seen.job;
    assert_string_equal(format("%d %g %d", seen.first.c, seen.first.d, seen.first.s), "9 1e-05 12");
    assert_string_equal(format("%d %d {%d %g %d} %g %g %d", job->c, job->n, job->inner.c,
                               job->inner.d, job->inner.s, (double)job->pair[0],
                               (double)job->pair[1], job->last),
                        "7 12 {13 0.1 -2} 1.5 0.5 7");
    assert_ptr_equal(job->x, memory_of(call, 0));
    assert_ptr_equal(job->rest, (const float *)memory_of(call, 0) + 12);

    assert_error(launch(load(entry, 0), "f32[255] cuda 0, 1.5, 7"), TC_ERROR_ARGUMENT,
                 "argument 3 of k");
}

static void a_real_constant_has_the_bits_of_its_type(void **state)
{
    (void)state;
    const tc_entry *entry =
        entry_of("k(4, 8, 2, 2)", "k<<<1, 1>>>(f32(1e-5), f64(-inf), f16(1), bf16(-2.0))");
    assert_ok(launch_recorded(load(entry, 0), "fdhh", "f32[1] cuda 0, 1.5, 7"));
    assert_string_equal(recorded_launches(),
                        "k [1, 1, 1] [1, 1, 1] 0 (1e-05, -inf, 0x3c00, 0xc000)");
    assert_string_equal(tc_entry_describe(entry)->abi, "module");
}

static void a_struct_that_does_not_fit_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"x, n, a", "the members of a struct go in braces"},
        {"x", "The members of a struct go in braces"},
        {"{n, x, a}", "has 16 bytes, but is given 24"},
        {"{}", "expected a parameter"},
        {"{x, n, a", "expected '}'"},
        {"{tensormap(x, [8])}", "cannot hold a tensor map"},
        {"{x, n, f16(1e9)}", "fits in f16"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(try_add(new_cache(), "k(16)", format("k<<<1, 1>>>(%s)", cases[i][0])),
                     TC_ERROR_ARGUMENT, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_struct_is_laid_out_as_the_compiler_does),
        cmocka_unit_test(a_real_constant_has_the_bits_of_its_type),
        cmocka_unit_test(a_struct_that_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
