/* What programs have compiled in from the released headers, and abidiff cannot see. */
#include <tilecache/inspect.h>
#include <tilecache/operator.h>
#include <tilecache/write.h>

#include "support/test.h"

static void flags_kinds_and_sizes_keep_their_values(void **state)
{
    (void)state;
    assert_int_equal(TC_DEVICE_HOST, 1);
    assert_int_equal(TC_DEVICE_CUDA, 2);
    assert_int_equal(TC_DEVICE_CUDA_PINNED, 3);
    assert_int_equal(TC_DEVICE_ROCM, 10);
    assert_int_equal(TC_DEVICE_ROCM_PINNED, 11);
    assert_int_equal(TC_DEVICE_CUDA_MANAGED, 13);
    assert_int_equal(TC_ARG_NONE, 0);
    assert_int_equal(TC_ARG_TENSOR, 1);
    assert_int_equal(TC_ARG_POINTER, 2);
    assert_int_equal(TC_ARG_INT, 3);
    assert_int_equal(TC_ARG_FLOAT, 4);
    assert_int_equal(TC_ARG_WORKSPACE, 5);
    assert_int_equal(TC_OPEN_PREPARED_ONLY, 1);
    assert_int_equal(TC_OPEN_TRUST_WORLD_WRITABLE, 2);
    assert_int_equal(TC_OPEN_COPY_IF_NOEXEC, 4);
    assert_int_equal(TC_OPEN_RECORD_SHAPES, 8);
    assert_int_equal(TC_OPEN_COUNT, 16);
    assert_int_equal(TC_GC_BY_SIZE, 1);
    assert_int_equal(TC_GC_BY_AGE, 2);
    assert_int_equal(TC_GC_EVICT, 4);
    assert_int_equal(TC_GC_DRY_RUN, 8);
    assert_int_equal(TC_NO_GPU, -1);
    assert_int_equal(TC_ROLLBACK_PREVIOUS, -1);
    assert_int_equal(TC_MAX_RANK, 8);
    assert_int_equal(TC_MAX_OUTPUTS, 16);
    assert_int_equal(TC_MAX_NAME_SIZE, 200);
    assert_int_equal(TC_ID_SIZE, 33);
    assert_int_equal(TC_DTYPE_NAME_SIZE, 32);
    assert_int_equal(TC_BUNDLE_COMMENT_SIZE, 96);
    assert_int_equal(TC_GAP_WORDS(65), 2);
}

static void dtypes_keep_their_values(void **state)
{
    (void)state;
    const tc_dtype pairs[][2] = {
        {TC_I4, {0, 4, 1}},      {TC_I8, {0, 8, 1}},      {TC_I16, {0, 16, 1}},
        {TC_I32, {0, 32, 1}},    {TC_I64, {0, 64, 1}},    {TC_U4, {1, 4, 1}},
        {TC_U8, {1, 8, 1}},      {TC_U16, {1, 16, 1}},    {TC_U32, {1, 32, 1}},
        {TC_U64, {1, 64, 1}},    {TC_F16, {2, 16, 1}},    {TC_F32, {2, 32, 1}},
        {TC_F64, {2, 64, 1}},    {TC_BF16, {4, 16, 1}},   {TC_BOOL, {6, 8, 1}},
        {TC_F8E4M3, {10, 8, 1}}, {TC_F8E5M2, {12, 8, 1}}, {TC_F4E2M1, {17, 4, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_memory_equal(&pairs[i][0], &pairs[i][1], sizeof(tc_dtype));
    }
}

static void assert_arg(tc_arg arg, int64_t kind, int64_t word, size_t size)
{
    assert_int_equal(arg.kind, kind);
    assert_int_equal(arg.value.integer, word);
    assert_int_equal(arg.size, size);
}

static void inline_functions_give_the_same_bytes(void **state)
{
    (void)state;
    const int64_t shape[] = {2, 3};
    tc_tensor tensor = tc_cuda_tensor(&state, 5, TC_F16, 2, shape);
    assert_memory_equal(&tensor, (&(tc_tensor){&state, {2, 5}, 2, {2, 16, 1}, shape, NULL, 0}), 48);
    tensor = tc_host_tensor(&state, TC_F16, 2, shape);
    assert_memory_equal(&tensor, (&(tc_tensor){&state, {1, 0}, 2, {2, 16, 1}, shape, NULL, 0}), 48);

    const int64_t address = (int64_t)(uintptr_t)&tensor;
    assert_arg(tc_arg_none(), 0, 0, 0);
    assert_arg(tc_arg_tensor(&tensor), 1, address, 0);
    assert_arg(tc_arg_dltensor(&tensor), 1, address, 0);
    assert_arg(tc_arg_pointer(&tensor), 2, address, 0);
    assert_arg(tc_arg_int(-7), 3, -7, 0);
    assert_arg(tc_arg_float(2), 4, INT64_C(0x4000000000000000), 0);
    assert_arg(tc_arg_workspace(&tensor, 9), 5, address, 9);
}

/* The library goes by the size that a program gives, so each of these may only grow. */
static void initialisers_give_the_size(void **state)
{
    (void)state;
    assert_int_equal(((tc_options)TC_OPTIONS_INIT).size, sizeof(tc_options));
    assert_int_equal(((tc_sweep)TC_SWEEP_INIT).size, sizeof(tc_sweep));
    assert_int_equal(((tc_counters)TC_COUNTERS_INIT).size, sizeof(tc_counters));
    assert_int_equal(((tc_kernel_file)TC_KERNEL_FILE_INIT).size, sizeof(tc_kernel_file));
    assert_int_equal(((tc_refinement)TC_REFINEMENT_INIT).size, sizeof(tc_refinement));
    assert_int_equal(((tc_measurement)TC_MEASUREMENT_INIT).size, sizeof(tc_measurement));
    assert_int_equal(((tc_signer)TC_SIGNER_INIT).size, sizeof(tc_signer));
    assert_int_equal(((tc_gc_options)TC_GC_OPTIONS_INIT).size, sizeof(tc_gc_options));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_kinds_and_sizes_keep_their_values),
        cmocka_unit_test(dtypes_keep_their_values),
        cmocka_unit_test(inline_functions_give_the_same_bytes),
        cmocka_unit_test(initialisers_give_the_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
