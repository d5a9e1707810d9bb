/* Contexts, each thread's stack of them, and their streams. */
#include "support/fake_driver/internal.h"

enum { PRIMARY, OTHER, GREEN, CONTEXTS_PER_DEVICE };
enum { MAX_DEPTH = 16 };

struct CUctx_st {
    cu_device device;
    struct CUstream_st stream;
};

static struct CUctx_st contexts[FAKE_MAX_DEVICES][CONTEXTS_PER_DEVICE];

static _Thread_local cu_context stack[MAX_DEPTH];
static _Thread_local int depth;
static _Thread_local int capture_mode;

__attribute__((constructor)) static void create_contexts(void)
{
    for (int device = 0; device < FAKE_MAX_DEVICES; device++) {
        for (int kind = 0; kind < CONTEXTS_PER_DEVICE; kind++) {
            cu_context context = &contexts[device][kind];
            context->device = device;
            context->stream.owner = context;
        }
    }
}

cu_context fake_primary_context(int device)
{
    return &contexts[device][PRIMARY];
}

cu_context fake_other_context(int device)
{
    return &contexts[device][OTHER];
}

cu_context fake_green_context(int device)
{
    return &contexts[device][GREEN];
}

cu_context module_owner(cu_context context)
{
    bool is_green = context && context == fake_green_context(context->device);
    return is_green ? fake_primary_context(context->device) : context;
}

tc_stream fake_stream(cu_context context)
{
    return &context->stream;
}

tc_stream fake_destroyed_stream(void)
{
    static struct CUstream_st destroyed;
    return &destroyed;
}

void fake_set_context(cu_context context)
{
    stack[0] = context;
    depth = context ? 1 : 0;
}

cu_context fake_current_context(void)
{
    return depth > 0 ? stack[depth - 1] : NULL;
}

int fake_context_depth(void)
{
    return depth;
}

cu_result enter_in_context(const char *function)
{
    cu_result result = enter(function);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    return depth > 0 ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_CONTEXT;
}

static cu_result cuCtxGetCurrent(cu_context *context)
{
    cu_result result = enter(__func__);
    if (result == DRIVER_SUCCESS) {
        *context = fake_current_context();
    }
    return result;
}

static cu_result cuCtxGetDevice(cu_device *device)
{
    cu_result result = enter_in_context(__func__);
    if (result == DRIVER_SUCCESS) {
        *device = stack[depth - 1]->device;
    }
    return result;
}

static cu_result cuCtxPushCurrent(cu_context context)
{
    cu_result result = enter(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (!context || depth == MAX_DEPTH) {
        return FAKE_ERROR_INVALID_CONTEXT;
    }
    stack[depth++] = context;
    return DRIVER_SUCCESS;
}

static cu_result cuCtxPopCurrent(cu_context *context)
{
    cu_result result = enter_in_context(__func__);
    if (result == DRIVER_SUCCESS) {
        *context = stack[--depth];
    }
    return result;
}

static cu_result cuStreamGetCtx(tc_stream stream, cu_context *context)
{
    cu_result result = enter(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if ((uintptr_t)stream <= DRIVER_STREAM_PER_THREAD) {
        *context = fake_current_context();
        return *context ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_CONTEXT;
    }
    *context = stream->owner;
    return *context ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_HANDLE;
}

static cu_result cuThreadExchangeStreamCaptureMode(int *mode)
{
    cu_result result = enter(__func__);
    if (result == DRIVER_SUCCESS) {
        int previous = capture_mode;
        capture_mode = *mode;
        *mode = previous;
    }
    return result;
}

static cu_result cuStreamGetGreenCtx(tc_stream stream, cu_green_context *green)
{
    cu_result result = enter_in_context(__func__);
    bool is_default = (uintptr_t)stream <= DRIVER_STREAM_PER_THREAD;
    cu_context owner = is_default ? fake_current_context() : stream->owner;
    if (result == DRIVER_SUCCESS) {
        *green = module_owner(owner) != owner ? (cu_green_context)owner : NULL;
    }
    return result;
}

struct fake_function context_functions[] = {
    {.name = "cuStreamGetGreenCtx", .version = 12040, .address = (any_function)cuStreamGetGreenCtx},
    {.name = "cuCtxGetCurrent", .version = 4000, .address = (any_function)cuCtxGetCurrent},
    {.name = "cuCtxGetDevice", .version = 2000, .address = (any_function)cuCtxGetDevice},
    {.name = "cuCtxPushCurrent", .version = 4000, .address = (any_function)cuCtxPushCurrent},
    {.name = "cuCtxPopCurrent", .version = 4000, .address = (any_function)cuCtxPopCurrent},
    {.name = "cuStreamGetCtx", .version = 9020, .address = (any_function)cuStreamGetCtx},
    {.name = "cuThreadExchangeStreamCaptureMode",
     .version = 10010,
     .address = (any_function)cuThreadExchangeStreamCaptureMode},
    {0},
};
