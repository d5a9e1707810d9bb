/*
 * A server with no Python in it, which dispatches the calls that runner.py sends it.
 *
 *     runner CACHE NAME [sequence]
 *
 * With "sequence", each call replaces the one step of a sequence, which is then launched.
 *
 * A call is a count of arguments, and then a struct request for each, followed by a tensor's bytes
 * unless it is an output. The reply is a status, and then the error's text or every tensor's bytes.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tilecache.h>
#include <tilecache/inspect.h>
#include <tilecache/sequence.h>

enum { MAX_ARGUMENTS = 32, POISON = 0xff, ERROR_SIZE = 4096 };
enum kind { INTEGER, REAL, INPUT, OUTPUT };

struct request {
    int64_t kind;
    int64_t on_gpu;
    int64_t integer;
    double real;
    char dtype[TC_DTYPE_NAME_SIZE];
    int64_t size; /* in bytes */
    int64_t rank;
    int64_t shape[TC_MAX_RANK];
    int64_t strides[TC_MAX_RANK];
};

static struct {
    int (*allocate)(void **memory, size_t size);
    int (*release)(void *memory);
    int (*copy)(void *to, const void *from, size_t size);
} gpu;

static void require(bool condition, const char *action)
{
    if (!condition) {
        fprintf(stderr, "runner: cannot %s: %s\n", action, tc_last_error());
        exit(EXIT_FAILURE);
    }
}

static void find(void *driver, const char *name, void *function)
{
    void *address = dlsym(driver, name);
    require(address != NULL, name);
    memcpy(function, &address, sizeof address);
}

/* The driver is opened by hand, so that the same program runs where there is none. */
static void start_gpu(void)
{
    int (*init)(unsigned flags);
    int (*retain)(void **context, int device);
    int (*enter)(void *context);
    void *context = NULL;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    require(driver != NULL, "open the driver");
    find(driver, "cuInit", &init);
    find(driver, "cuDevicePrimaryCtxRetain", &retain);
    find(driver, "cuCtxSetCurrent", &enter);
    find(driver, "cuMemAlloc_v2", &gpu.allocate);
    find(driver, "cuMemFree_v2", &gpu.release);
    find(driver, "cuMemcpy", &gpu.copy);
    require(init(0) == 0 && retain(&context, 0) == 0 && enter(context) == 0, "start the GPU");
}

/* Holds the next bytes of the input, or else poison. */
static void *new_memory(size_t size, bool is_input)
{
    void *bytes = NULL;
    require(posix_memalign(&bytes, 256, size + 1) == 0, "allocate");
    if (is_input) {
        require(fread(bytes, 1, size, stdin) == size, "read a tensor");
    } else {
        memset(bytes, POISON, size);
    }
    if (!gpu.allocate) {
        return bytes;
    }
    void *memory = NULL;
    require(gpu.allocate(&memory, size + 1) == 0 && gpu.copy(memory, bytes, size) == 0, "upload");
    free(bytes);
    return memory;
}

static void send_memory(const void *memory, size_t size)
{
    void *bytes = gpu.copy ? malloc(size + 1) : NULL;
    require(!gpu.copy || (bytes && gpu.copy(bytes, memory, size) == 0), "download");
    fwrite(bytes ? bytes : memory, 1, size, stdout);
    free(bytes);
}

static void free_memory(void *memory)
{
    if (gpu.release) {
        gpu.release(memory);
    } else {
        free(memory);
    }
}

static tc_arg read_argument(struct request *request, tc_tensor *tensor)
{
    require(fread(request, sizeof *request, 1, stdin) == 1, "read an argument");
    if (request->kind < INPUT) {
        return request->kind == REAL ? tc_arg_float(request->real) : tc_arg_int(request->integer);
    }
    if (request->on_gpu && !gpu.allocate) {
        start_gpu();
    }
    *tensor = (tc_tensor){
        .data = new_memory((size_t)request->size, request->kind == INPUT),
        .device = {request->on_gpu ? TC_DEVICE_CUDA : TC_DEVICE_HOST, 0},
        .ndim = (int32_t)request->rank,
        .shape = request->shape,
        .strides = request->strides,
    };
    require(tc_dtype_from_name(request->dtype, &tensor->dtype) == TC_OK, "read a dtype");
    return tc_arg_tensor(tensor);
}

static tc_status call(tc_cache *cache, tc_sequence *sequence, const char *name, const tc_arg *args,
                      size_t count)
{
    if (!sequence) {
        return tc_dispatch(cache, name, args, count, NULL);
    }
    tc_status status = tc_sequence_set(sequence, 0, name, args, count);
    return status == TC_OK ? tc_sequence_launch(sequence, NULL) : status;
}

static void serve(tc_cache *cache, tc_sequence *sequence, const char *name, size_t count)
{
    struct request requests[MAX_ARGUMENTS];
    tc_tensor tensors[MAX_ARGUMENTS] = {0};
    tc_arg args[MAX_ARGUMENTS + 1];
    for (size_t i = 0; i < count; i++) {
        args[i] = read_argument(&requests[i], &tensors[i]);
    }
    size_t size = 0;
    int64_t status = tc_max_workspace_size(cache, name, args, count, &size);
    void *workspace = new_memory(size, false);
    args[count] = tc_arg_workspace(workspace, size);
    if (status == TC_OK || status == TC_ERROR_NO_MATCH) {
        status = call(cache, sequence, name, args, count + 1);
    }

    fwrite(&status, sizeof status, 1, stdout);
    if (status != TC_OK) {
        printf("%-*.*s", ERROR_SIZE, ERROR_SIZE, tc_last_error());
    }
    for (size_t i = 0; i < count; i++) {
        if (requests[i].kind >= INPUT && status == TC_OK) {
            send_memory(tensors[i].data, (size_t)requests[i].size);
        }
        if (requests[i].kind >= INPUT) {
            free_memory(tensors[i].data);
        }
    }
    free_memory(workspace);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    tc_cache *cache = NULL;
    tc_sequence *sequence = NULL;
    require(argc >= 3 && tc_open_cache(argv[1], NULL, &cache) == TC_OK, "open the cache");
    require(argc == 3 || tc_new_sequence(cache, &sequence) == TC_OK, "make a sequence");
    for (uint64_t count = 0; fread(&count, sizeof count, 1, stdin) == 1;) {
        require(count <= MAX_ARGUMENTS, "take so many arguments");
        serve(cache, sequence, argv[2], count);
    }
    tc_free_sequence(sequence);
    tc_close_cache(cache);
    return EXIT_SUCCESS;
}
