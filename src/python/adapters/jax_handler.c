/*
 * The handler of every call that tilecache/jax.py makes. That gives it
 *
 *     operands     the input tensors
 *     results      the outputs, then the inout tensors, aliased to operands, then the workspace
 *     attributes   one array: the key, the number of outputs, and a kind and a value for each input
 */
#include <tilecache/inspect.h>
#include <tilecache/operator.h>

#include "registry.h"
#include "xla_api.h"

TC_API void *adapter_run_on_host(const struct xla_call *call);
TC_API void *adapter_run_on_gpu(const struct xla_call *call);

enum { WORD_KEY, WORD_OUTPUT_COUNT, WORD_INPUTS };

#define DTYPE_NAME(ours, theirs, number) [number] = (ours),

/* Its dtype is all zero, which no parameter takes, if we have no name for it. */
static tc_tensor describe(const struct xla_buffer *buffer, tc_device device)
{
    static const char *const names[] = {XLA_DTYPES(DTYPE_NAME)};
    tc_tensor tensor = {buffer->data, device, (int32_t)buffer->rank, .shape = buffer->sizes};
    if ((size_t)buffer->dtype < sizeof names / sizeof names[0] && names[buffer->dtype]) {
        tc_dtype_from_name(names[buffer->dtype], &tensor.dtype);
    }
    return tensor;
}

static void *new_error(const struct xla_call *call, tc_status status, const char *message)
{
    bool is_callers =
        status == TC_ERROR_ARGUMENT || status == TC_ERROR_LAYOUT || status == TC_ERROR_NO_MATCH;
    struct xla_error_request request = {{.size = XLA_SIZE(struct xla_error_request, code)},
                                        message,
                                        is_callers ? XLA_INVALID_ARGUMENT : XLA_INTERNAL_ERROR};
    return call->api->new_error(&request);
}

static void *run(const struct xla_call *call, tc_device device, tc_stream stream)
{
    const struct xla_array *attribute = call->attributes.items[0];
    const int64_t *words = attribute->data;
    const struct declared_operator *declared = find_declared(words[WORD_KEY]);
    size_t input_count = (attribute->count - WORD_INPUTS) / 2;
    size_t output_count = (size_t)words[WORD_OUTPUT_COUNT];
    if (!declared || input_count > MAX_INPUTS || output_count > TC_MAX_OUTPUTS) {
        return new_error(call, TC_ERROR_ARGUMENT, declared ? "too many arguments" : UNDECLARED);
    }

    tc_arg inputs[MAX_INPUTS];
    tc_tensor operands[MAX_INPUTS];
    for (size_t i = 0, taken = 0; i < input_count; i++) {
        const int64_t *input = &words[WORD_INPUTS + 2 * i];
        inputs[i] = (tc_arg){.kind = input[0], .value.integer = input[1]};
        if (inputs[i].kind == TC_ARG_TENSOR) {
            operands[i] = describe(call->operands.items[taken++], device);
            inputs[i] = tc_arg_tensor(&operands[i]);
        }
    }
    tc_tensor outputs[TC_MAX_OUTPUTS];
    for (size_t i = 0; i < output_count; i++) {
        outputs[i] = describe(call->results.items[i], device);
    }
    const struct xla_buffer *scratch = call->results.items[call->results.count - 1];
    tc_arg workspace = tc_arg_workspace(scratch->data, (size_t)scratch->sizes[0]);
    tc_status status = tc_operator_run(declared->cache, declared->name, inputs, input_count,
                                       outputs, output_count, workspace, stream);
    return status == TC_OK ? NULL : new_error(call, status, tc_last_error());
}

/* XLA first calls a handler to ask what it was built for, and whether it may be captured. */
static bool answer_query(const struct xla_call *call)
{
    const struct xla_extension *extension = call->start.extensions;
    if (!extension || extension->type != XLA_METADATA_EXTENSION) {
        return false;
    }
    extension->metadata->version = (struct xla_version){
        {.size = XLA_SIZE(struct xla_version, minor)}, XLA_MAJOR_VERSION, XLA_MINOR_VERSION};
    extension->metadata->traits = XLA_MAY_BE_CAPTURED;
    return true;
}

void *adapter_run_on_host(const struct xla_call *call)
{
    return answer_query(call) ? NULL : run(call, (tc_device){TC_DEVICE_HOST, 0}, NULL);
}

void *adapter_run_on_gpu(const struct xla_call *call)
{
    if (answer_query(call)) {
        return NULL;
    }
    struct xla_stream_request stream = {{.size = XLA_SIZE(struct xla_stream_request, stream)},
                                        .context = call->context};
    struct xla_device_request device = {{.size = XLA_SIZE(struct xla_device_request, ordinal)},
                                        .context = call->context};
    void *error = call->api->get_stream(&stream);
    if (!error) {
        error = call->api->get_device(&device);
    }
    return error ? error : run(call, (tc_device){TC_DEVICE_CUDA, device.ordinal}, stream.stream);
}
