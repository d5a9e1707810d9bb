/* Kernels run in the primary context, whatever the caller has current, and leave that as it was. */
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <string.h>

#include "gpu/support/gpu.h"
#include "gpu/support/kit.h"
#include "gpu/support/problem.h"
#include "gpu/support/threads.h"

/* Found at run time, so that this program starts, and skips, on a machine with no driver. */
static struct {
    PFN_cuCtxCreate_v3020 create_context;
    PFN_cuCtxGetCurrent_v4000 get_current;
    PFN_cuCtxSetCurrent_v4000 set_current;
    PFN_cuStreamCreate_v2000 create_stream;
} driver;

static void find_in_driver(const char *name, void *function_pointer)
{
    void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    assert_non_null(address);
    memcpy(function_pointer, &address, sizeof address);
}

static void require_driver(void)
{
    require_gpu();
    find_in_driver("cuCtxCreate_v2", &driver.create_context);
    find_in_driver("cuCtxGetCurrent", &driver.get_current);
    find_in_driver("cuCtxSetCurrent", &driver.set_current);
    find_in_driver("cuStreamCreate", &driver.create_stream);
}

static CUcontext current_context(void)
{
    CUcontext context = NULL;
    assert_int_equal(driver.get_current(&context), CUDA_SUCCESS);
    return context;
}

static void make_current(CUcontext context)
{
    assert_int_equal(driver.set_current(context), CUDA_SUCCESS);
}

static CUcontext enter_another_context(void)
{
    CUcontext context = NULL;
    assert_int_equal(driver.create_context(&context, 0, 0), CUDA_SUCCESS);
    return context;
}

static void the_primary_context_stays_current(void **state)
{
    (void)state;
    require_driver();
    tc_cache *cache = open_tilelang_cache();
    const struct problem *problem = increment_problem();
    CUcontext primary = current_context();

    tc_kernel *kernel = load_for(cache, "increment", problem);
    assert_ptr_equal(current_context(), primary);
    assert_ok(launch(kernel, problem, NULL));
    assert_ptr_equal(current_context(), primary);
    assert_solved(problem);
    tc_close_cache(cache);
}

static void another_context_stays_current(void **state)
{
    (void)state;
    require_driver();
    tc_cache *cache = open_tilelang_cache();
    /* This kernel relies on a limit that its init() raises in the primary context. */
    const struct problem *on_default_stream = reverse_problem(16384);
    const struct problem *on_own_stream = another_attempt(on_default_stream);
    cudaStream_t stream = new_stream();
    CUcontext primary = current_context();
    CUcontext other = enter_another_context();

    tc_kernel *kernel = load_for(cache, "reverse_64k", on_default_stream);
    assert_ptr_equal(current_context(), other);
    assert_ok(launch(kernel, on_default_stream, NULL));
    assert_ptr_equal(current_context(), other);
    assert_ok(launch(kernel, on_own_stream, stream));
    assert_ptr_equal(current_context(), other);

    make_current(primary);
    assert_cuda(cudaDeviceSynchronize());
    assert_solved(on_default_stream);
    assert_solved(on_own_stream);
    tc_close_cache(cache);
}

struct errand {
    tc_cache *cache;
    const struct problem *problem;
    tc_stream stream;
    CUcontext context_afterwards;
};

static tc_status dispatch_gemm(size_t thread, void *context)
{
    (void)thread;
    struct errand *errand = context;
    const struct problem *problem = errand->problem;
    tc_status status =
        tc_dispatch(errand->cache, "gemm_dynamic", problem->args, problem->nargs, errand->stream);
    CUresult result = driver.get_current(&errand->context_afterwards);
    return result == CUDA_SUCCESS ? status : TC_ERROR_DRIVER;
}

static void a_thread_with_no_context_launches_and_still_has_none(void **state)
{
    (void)state;
    require_driver();
    tc_cache *cache = open_tilelang_cache();
    const tc_stream streams[] = {NULL, cudaStreamLegacy, new_stream()};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        struct errand errand = {.cache = cache, .problem = gemm_problem(3), .stream = streams[i]};
        run_on_threads(1, dispatch_gemm, &errand);
        assert_null(errand.context_afterwards);
        assert_cuda(cudaDeviceSynchronize());
        assert_solved(errand.problem);
    }
    tc_close_cache(cache);
}

static void the_per_thread_stream_works(void **state)
{
    (void)state;
    require_driver();
    tc_cache *cache = open_tilelang_cache();
    const struct problem *problem = increment_problem();
    assert_ok(launch(load_for(cache, "increment", problem), problem, cudaStreamPerThread));
    assert_cuda(cudaStreamSynchronize(cudaStreamPerThread));
    assert_solved(problem);
    tc_close_cache(cache);
}

static void a_stream_of_another_context_is_refused(void **state)
{
    (void)state;
    require_driver();
    tc_cache *cache = open_tilelang_cache();
    const struct problem *problem = increment_problem();
    tc_kernel *kernel = load_for(cache, "increment", problem);
    CUcontext primary = current_context();
    CUcontext other = enter_another_context();
    CUstream foreign = NULL;
    assert_int_equal(driver.create_stream(&foreign, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);

    assert_error(launch(kernel, problem, foreign), TC_ERROR_ARGUMENT, "stream", "context");
    assert_ptr_equal(current_context(), other);
    assert_cuda(cudaStreamSynchronize(foreign));

    make_current(primary);
    assert_error(launch(kernel, problem, foreign), TC_ERROR_ARGUMENT, "stream", "context");
    assert_cuda(cudaDeviceSynchronize());
    assert_untouched(problem);
    tc_close_cache(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_primary_context_stays_current),
        cmocka_unit_test(another_context_stays_current),
        cmocka_unit_test(a_thread_with_no_context_launches_and_still_has_none),
        cmocka_unit_test(the_per_thread_stream_works),
        cmocka_unit_test(a_stream_of_another_context_is_refused),
    };
    return run_on_each_backend(tests, COUNT_OF(tests));
}
