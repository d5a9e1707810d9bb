/*
 * A whole program that gets one result from a GPU, and prints "done" as soon as it has.
 * Usage: first_result CACHE. Built with ONLY_A_CONTEXT, it is the floor for that.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <tilecache.h>

enum { COLUMNS = 32 };

union driver_function {
    void *address;
    int (*init)(unsigned flags);
    int (*retain)(void **context, int device);
    int (*set_current)(void *context);
    int (*allocate)(void **memory, size_t size);
    int (*copy)(void *to, const void *from, size_t size);
};

static void require(int holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "first_result: %s\n", otherwise);
        exit(EXIT_FAILURE);
    }
}

static union driver_function find(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    union driver_function function = {driver ? dlsym(driver, name) : NULL};
    require(function.address != NULL, "there is no CUDA driver");
    return function;
}

#ifndef ONLY_A_CONTEXT
static void compute(const char *path)
{
    float values[COLUMNS] = {41};
    const int64_t shape[] = {1, COLUMNS};
    void *memory = NULL;
    require(find("cuMemAlloc_v2").allocate(&memory, 2 * sizeof values) == 0, "cannot allocate");
    tc_tensor x = tc_cuda_tensor(memory, 0, TC_F32, 2, shape);
    tc_tensor y = tc_cuda_tensor((char *)memory + sizeof values, 0, TC_F32, 2, shape);
    require(find("cuMemcpyHtoD_v2").copy(x.data, values, sizeof values) == 0, "cannot copy");

    tc_cache *cache;
    tc_arg args[] = {tc_arg_tensor(&x), tc_arg_tensor(&y)};
    tc_status status = tc_open_cache(path, NULL, &cache);
    if (status == TC_OK) {
        status = tc_dispatch(cache, "increment", args, 2, NULL);
    }
    require(status == TC_OK, tc_last_error());
    require(find("cuMemcpyDtoH_v2").copy(values, y.data, sizeof values) == 0, "cannot copy back");
    require(values[0] == 42, "the result is wrong");
}
#endif

int main(int argc, char **argv)
{
    void *context = NULL;
    require(find("cuInit").init(0) == 0 &&
                find("cuDevicePrimaryCtxRetain").retain(&context, 0) == 0 &&
                find("cuCtxSetCurrent").set_current(context) == 0,
            "cannot create a context");
#ifdef ONLY_A_CONTEXT
    (void)argc;
    (void)argv;
#else
    compute(argc > 1 ? argv[1] : NULL);
#endif
    puts("done");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
