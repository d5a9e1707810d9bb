/* Streams that the library makes, and capture on any stream. */
#include <stdlib.h>

#include "support/fake_driver/internal.h"

enum { CAPTURE_INVALIDATED = 2 };

static atomic_long live_objects;

void *create_object(size_t size)
{
    void *object = calloc(1, size);
    if (!object) {
        abort();
    }
    live_objects++;
    return object;
}

void destroy_object(void *object)
{
    free(object);
    live_objects--;
}

long fake_live_objects(void)
{
    return live_objects;
}

static cu_graph capture_of(tc_stream stream)
{
    return (uintptr_t)stream > DRIVER_STREAM_PER_THREAD ? stream->capture : NULL;
}

static int capture_state(tc_stream stream)
{
    if (!capture_of(stream)) {
        return DRIVER_CAPTURE_NONE;
    }
    return stream->is_spoiled ? CAPTURE_INVALIDATED : DRIVER_CAPTURE_ACTIVE;
}

cu_result submit(const struct work *work, tc_stream stream)
{
    cu_graph graph = capture_of(stream);
    if (!graph) {
        perform(work, stream);
        return DRIVER_SUCCESS;
    }
    return stream->is_spoiled ? FAKE_ERROR_CAPTURE_INVALIDATED : add_node(graph, work);
}

cu_result forbid_capture(tc_stream stream)
{
    if (!capture_of(stream)) {
        return DRIVER_SUCCESS;
    }
    stream->is_spoiled = true;
    return FAKE_ERROR_CAPTURE_UNSUPPORTED;
}

static cu_result cuStreamCreate(tc_stream *stream, unsigned flags)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    /* A blocking stream's capture would be spoiled by anyone's use of the default stream. */
    if (flags != DRIVER_STREAM_NON_BLOCKING) {
        return FAKE_ERROR_INVALID_VALUE;
    }
    *stream = create_object(sizeof **stream);
    (*stream)->owner = fake_current_context();
    return DRIVER_SUCCESS;
}

static cu_result cuStreamDestroy(tc_stream stream)
{
    cu_result result = enter(__func__);
    if (result == DRIVER_SUCCESS) {
        destroy_object(stream);
    }
    return result;
}

static cu_result cuStreamSynchronize(tc_stream stream)
{
    cu_result result = enter_in_context(__func__);
    return result == DRIVER_SUCCESS ? forbid_capture(stream) : result;
}

static cu_result cuStreamIsCapturing(tc_stream stream, int *state)
{
    cu_result result = enter_in_context(__func__);
    if (result == DRIVER_SUCCESS) {
        *state = capture_state(stream);
    }
    return result;
}

static cu_result cuStreamBeginCapture(tc_stream stream, int mode)
{
    (void)mode;
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if ((uintptr_t)stream <= DRIVER_STREAM_PER_THREAD || stream->capture) {
        return FAKE_ERROR_CAPTURE_UNSUPPORTED;
    }
    stream->capture = create_object(sizeof *stream->capture);
    stream->is_spoiled = false;
    return DRIVER_SUCCESS;
}

/* As in the real driver, the capture is over even if this fails. */
static cu_result cuStreamEndCapture(tc_stream stream, cu_graph *graph)
{
    cu_result result = enter_in_context(__func__);
    *graph = capture_of(stream);
    if (!*graph) {
        return FAKE_ERROR_INVALID_VALUE;
    }
    stream->capture = NULL;
    result = stream->is_spoiled ? FAKE_ERROR_CAPTURE_INVALIDATED : result;
    if (result != DRIVER_SUCCESS) {
        destroy_nodes(*graph);
        destroy_object(*graph);
        *graph = NULL;
    }
    return result;
}

static cu_result cuStreamGetCaptureInfo(tc_stream stream, int *state, uint64_t *id, cu_graph *graph,
                                        const cu_node **ends, size_t *end_count)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    *state = capture_state(stream);
    if (*state == DRIVER_CAPTURE_ACTIVE) {
        *graph = stream->capture;
        *end_count = (*graph)->count > 0 ? 1 : 0;
        *ends = &(*graph)->nodes[(*graph)->count - *end_count];
    }
    if (id) {
        *id = (uintptr_t)capture_of(stream);
    }
    return DRIVER_SUCCESS;
}

struct fake_function stream_functions[] = {
    {.name = "cuStreamCreate", .version = 2000, .address = (any_function)cuStreamCreate},
    {.name = "cuStreamDestroy", .version = 4000, .address = (any_function)cuStreamDestroy},
    {.name = "cuStreamSynchronize", .version = 2000, .address = (any_function)cuStreamSynchronize},
    {.name = "cuStreamIsCapturing", .version = 10000, .address = (any_function)cuStreamIsCapturing},
    {.name = "cuStreamBeginCapture",
     .version = 10010,
     .address = (any_function)cuStreamBeginCapture},
    {.name = "cuStreamEndCapture", .version = 10000, .address = (any_function)cuStreamEndCapture},
    {.name = "cuStreamGetCaptureInfo",
     .version = 11030,
     .address = (any_function)cuStreamGetCaptureInfo},
    {0},
};
