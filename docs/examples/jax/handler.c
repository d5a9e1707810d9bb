/*
 * Runs any cached kernel as an XLA FFI call. tilecache_jax.py gives it
 *
 *     operands     the input tensors
 *     results      the outputs, then the inout tensors, aliased to operands, then the workspace
 *     attributes   "inputs", a TC_ARG kind and a value for each; "name"; and "output_count"
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include <xla/ffi/api/c_api.h>

#include <tilecache/inspect.h>
#include <tilecache/operator.h>

enum { MAX_INPUTS = 256, MAX_NAME_SIZE = 1024 };

/* XLA sorts attributes by name. */
enum { ATTRIBUTE_INPUTS, ATTRIBUTE_NAME, ATTRIBUTE_OUTPUT_COUNT };

TC_API tc_status adapter_cache(tc_cache **cache);
TC_API XLA_FFI_Handler adapter_run_on_host, adapter_run_on_gpu;

/* $TILECACHE_DIR, opened at first use. It is never closed, as a handler is never removed. */
tc_status adapter_cache(tc_cache **cache)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static tc_cache *opened;
    pthread_mutex_lock(&lock);
    tc_status status = opened ? TC_OK : tc_open_cache(NULL, NULL, &opened);
    *cache = opened;
    pthread_mutex_unlock(&lock);
    return status;
}

/* All zero, which no tensor parameter takes, if there is none. */
static tc_dtype dtype_of(XLA_FFI_DataType type)
{
    static const char *const names[] = {
        [XLA_FFI_DataType_PRED] = "bool",
        [XLA_FFI_DataType_S8] = "i8",
        [XLA_FFI_DataType_S16] = "i16",
        [XLA_FFI_DataType_S32] = "i32",
        [XLA_FFI_DataType_S64] = "i64",
        [XLA_FFI_DataType_U8] = "u8",
        [XLA_FFI_DataType_U16] = "u16",
        [XLA_FFI_DataType_U32] = "u32",
        [XLA_FFI_DataType_U64] = "u64",
        [XLA_FFI_DataType_F16] = "f16",
        [XLA_FFI_DataType_BF16] = "bf16",
        [XLA_FFI_DataType_F32] = "f32",
        [XLA_FFI_DataType_F64] = "f64",
        [XLA_FFI_DataType_F8E4M3FN] = "f8e4m3",
        [XLA_FFI_DataType_F8E5M2] = "f8e5m2",
        [XLA_FFI_DataType_F8E4M3FNUZ] = "f8e4m3fnuz",
        [XLA_FFI_DataType_F8E5M2FNUZ] = "f8e5m2fnuz",
        [XLA_FFI_DataType_F8E8M0FNU] = "f8e8m0",
    };
    tc_dtype dtype = {0};
    if ((size_t)type < sizeof names / sizeof names[0] && names[type]) {
        tc_dtype_from_name(names[type], &dtype);
    }
    return dtype;
}

static tc_tensor describe(const XLA_FFI_Buffer *buffer, tc_device device)
{
    return (tc_tensor){
        .data = buffer->data,
        .device = device,
        .ndim = (int32_t)buffer->rank,
        .dtype = dtype_of(buffer->dtype),
        .shape = buffer->dims,
    };
}

static XLA_FFI_Error *raise_error(const XLA_FFI_CallFrame *frame, tc_status status,
                                  const char *message)
{
    bool is_callers =
        status == TC_ERROR_ARGUMENT || status == TC_ERROR_LAYOUT || status == TC_ERROR_NO_MATCH;
    XLA_FFI_Error_Create_Args error = {
        .struct_size = XLA_FFI_Error_Create_Args_STRUCT_SIZE,
        .message = message,
        .errc = is_callers ? XLA_FFI_Error_Code_INVALID_ARGUMENT : XLA_FFI_Error_Code_INTERNAL,
    };
    return frame->api->XLA_FFI_Error_Create(&error);
}

static XLA_FFI_Error *run(const XLA_FFI_CallFrame *frame, tc_device device, tc_stream stream)
{
    const XLA_FFI_Array *encoded = frame->attrs.attrs[ATTRIBUTE_INPUTS];
    const XLA_FFI_ByteSpan *name_span = frame->attrs.attrs[ATTRIBUTE_NAME];
    const XLA_FFI_Scalar *output_count = frame->attrs.attrs[ATTRIBUTE_OUTPUT_COUNT];
    size_t ninputs = encoded->size / 2;
    size_t noutputs = *(const uint8_t *)output_count->value;
    if (ninputs > MAX_INPUTS || noutputs > TC_MAX_OUTPUTS || name_span->len >= MAX_NAME_SIZE) {
        return raise_error(frame, TC_ERROR_ARGUMENT, "too many arguments, or too long a name");
    }
    char name[MAX_NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)name_span->len, name_span->ptr);

    tc_arg inputs[MAX_INPUTS];
    tc_tensor operands[MAX_INPUTS];
    const int64_t *words = encoded->data;
    for (size_t i = 0, taken = 0; i < ninputs; i++) {
        inputs[i] = (tc_arg){.kind = words[2 * i], .value.integer = words[2 * i + 1]};
        if (inputs[i].kind == TC_ARG_TENSOR) {
            operands[i] = describe(frame->args.args[taken++], device);
            inputs[i] = tc_arg_tensor(&operands[i]);
        }
    }

    tc_tensor outputs[TC_MAX_OUTPUTS];
    for (size_t i = 0; i < noutputs; i++) {
        outputs[i] = describe(frame->rets.rets[i], device);
    }
    const XLA_FFI_Buffer *scratch = frame->rets.rets[frame->rets.size - 1];
    tc_arg workspace = tc_arg_workspace(scratch->data, (size_t)scratch->dims[0]);

    tc_cache *cache;
    tc_status status = adapter_cache(&cache);
    if (status == TC_OK) {
        status =
            tc_operator_run(cache, name, inputs, ninputs, outputs, noutputs, workspace, stream);
    }
    return status == TC_OK ? NULL : raise_error(frame, status, tc_last_error());
}

/* XLA first calls a handler to ask what it was built for, and whether it may be captured. */
static bool answer_query(const XLA_FFI_CallFrame *frame)
{
    if (!frame->extension_start || frame->extension_start->type != XLA_FFI_Extension_Metadata) {
        return false;
    }
    XLA_FFI_Metadata *metadata = ((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata;
    metadata->api_version = (XLA_FFI_Api_Version){
        .struct_size = XLA_FFI_Api_Version_STRUCT_SIZE,
        .major_version = XLA_FFI_API_MAJOR,
        .minor_version = XLA_FFI_API_MINOR,
    };
    metadata->traits = XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE;
    return true;
}

XLA_FFI_Error *adapter_run_on_host(XLA_FFI_CallFrame *frame)
{
    return answer_query(frame) ? NULL : run(frame, (tc_device){TC_DEVICE_HOST, 0}, NULL);
}

XLA_FFI_Error *adapter_run_on_gpu(XLA_FFI_CallFrame *frame)
{
    if (answer_query(frame)) {
        return NULL;
    }
    XLA_FFI_Stream_Get_Args stream = {
        .struct_size = XLA_FFI_Stream_Get_Args_STRUCT_SIZE,
        .ctx = frame->ctx,
    };
    XLA_FFI_DeviceOrdinal_Get_Args gpu = {
        .struct_size = XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE,
        .ctx = frame->ctx,
    };
    XLA_FFI_Error *error = frame->api->XLA_FFI_Stream_Get(&stream);
    if (!error) {
        error = frame->api->XLA_FFI_DeviceOrdinal_Get(&gpu);
    }
    return error ? error
                 : run(frame, (tc_device){TC_DEVICE_CUDA, gpu.device_ordinal}, stream.stream);
}
