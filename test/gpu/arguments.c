/* Empty, strided and misaligned tensors, against kernels that would really fail or fault. */
#include "gpu/support/gpu.h"
#include "gpu/support/kit.h"
#include "gpu/support/problem.h"

static void an_empty_output_launches_nothing(void **state)
{
    (void)state;
    require_gpu();
    tc_cache *cache = open_imported("gemm_dynamic", "out C");
    const struct problem *problem = gemm_problem(0);
    tc_kernel *kernel = load_for(cache, "gemm_dynamic", problem);
    cudaStream_t stream = new_stream();

    begin_capture(stream);
    assert_ok(launch(kernel, problem, stream));
    end_capture(stream, 0);
    tc_close_cache(cache);
}

static void an_empty_input_is_still_launched(void **state)
{
    (void)state;
    require_gpu();
    tc_cache *cache = open_imported("row_sums", "out Sums");
    const struct problem *problem = row_sums_problem(40, 0);
    assert_ok(launch(load_for(cache, "row_sums", problem), problem, NULL));
    assert_solved(problem);
    tc_close_cache(cache);
}

static void with_unknown_roles_an_empty_grid_does_no_harm(void **state)
{
    (void)state;
    require_gpu();
    tc_cache *cache = open_tilelang_cache();
    const struct problem *empty = affine_problem(0);
    const struct problem *next = affine_problem(3);
    tc_kernel *kernel = load_for(cache, "affine", next);
    if (backend_is("cython")) { /* its own code launches, so we cannot leave that out */
        assert_error(launch(kernel, empty, NULL), TC_ERROR_ARGUMENT, "must be at least 1");
    } else {
        assert_ok(launch(kernel, empty, NULL));
    }
    assert_ok(launch(kernel, next, NULL));
    assert_solved(next);
    tc_close_cache(cache);
}

static void a_refined_stride_reaches_the_kernel(void **state)
{
    (void)state;
    require_gpu();
    tc_cache *cache = open_imported("strided_copy", "X: strides [pitch, 1], out Y");
    const struct problem *problem = strided_copy_problem(33, 96);
    assert_ok(launch(load_for(cache, "strided_copy", problem), problem, NULL));
    assert_solved(problem);
    tc_close_cache(cache);
}

static void a_view_offset_by_one_element_is_refused(void **state)
{
    (void)state;
    require_gpu();
    tc_cache *cache = open_tilelang_cache();
    const struct problem *problem = gemm_problem(2);
    tc_kernel *kernel = load_for(cache, "gemm_dynamic", problem);

    problem->arrays[0]->tensor.byte_offset = sizeof(uint16_t);
    assert_error(launch(kernel, problem, NULL), TC_ERROR_LAYOUT, "A", "align");
    assert_untouched(problem);
    tc_close_cache(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_output_launches_nothing),
        cmocka_unit_test(an_empty_input_is_still_launched),
        cmocka_unit_test(with_unknown_roles_an_empty_grid_does_no_harm),
        cmocka_unit_test(a_refined_stride_reaches_the_kernel),
        cmocka_unit_test(a_view_offset_by_one_element_is_refused),
    };
    return run_on_each_backend(tests, COUNT_OF(tests));
}
