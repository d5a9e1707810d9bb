#include "state/recorder_line.h"

#include <math.h>
#include <string.h>

enum { MAX_NAME_LENGTH = 1024, MAX_ARGUMENTS = MAX_PARAMS + MAX_SYMBOLS + 1 };

/* NULL counts as aligned, as it does in a lookup. */
static json_int_t alignment_of(const tc_arg *arg)
{
    uintptr_t address = (uintptr_t)arg->value.pointer;
    if (arg->kind == TC_ARG_TENSOR) {
        address = arg->value.tensor->data ? tensor_address(arg->value.tensor) : 0;
    }
    address |= MAX_ALIGNMENT;
    return (json_int_t)(address & -address);
}

static json_int_t workspace_size(const tc_arg *arg)
{
    return arg->size > INT64_MAX ? INT64_MAX : (json_int_t)arg->size;
}

static const char *device_name(tc_device device)
{
    switch (device.device_type) {
    case TC_DEVICE_HOST:
        return "host";
    case TC_DEVICE_CUDA:
    case TC_DEVICE_CUDA_MANAGED:
        return "cuda";
    case TC_DEVICE_CUDA_PINNED:
        return "pinned";
    case TC_DEVICE_ROCM:
        return "rocm";
    case TC_DEVICE_ROCM_PINNED:
        return "rocm_pinned";
    default:
        return "other";
    }
}

/* These two take over `value`. If either is NULL or memory runs out, both go, and NULL returns. */
static json_t *with_item(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}

static json_t *with_ref(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

static json_t *integers_to_json(const int64_t *integers, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        array = with_item(array, json_integer(integers[i]));
    }
    return array;
}

/* Even the stride of a dimension of size 1 can give a symbol its value. */
static bool has_own_strides(const tc_tensor *tensor)
{
    for (int axis = 0; tensor->strides && axis < tensor->ndim; axis++) {
        if (tensor->strides[axis] != tensor_compact_stride(tensor, axis)) {
            return true;
        }
    }
    return false;
}

static json_t *tensor_to_json(const tc_tensor *tensor)
{
    if (!tensor_is_well_formed(tensor) || tensor->ndim > TC_MAX_RANK) {
        return NULL;
    }
    json_t *object = json_pack("{ss ss}", "dtype", dtype_name(tensor->dtype).text, "device",
                               device_name(tensor->device));
    object = with_ref(object, "shape", integers_to_json(tensor->shape, tensor->ndim));
    if (has_own_strides(tensor)) {
        object = with_ref(object, "strides", integers_to_json(tensor->strides, tensor->ndim));
    }
    return object;
}

static json_t *real_to_json(double real)
{
    if (isfinite(real)) {
        return json_real(real);
    }
    if (isnan(real)) {
        return json_string("nan");
    }
    return json_string(real > 0 ? "inf" : "-inf");
}

static bool has_address(const tc_arg *arg)
{
    return arg->kind == TC_ARG_TENSOR || arg->kind == TC_ARG_POINTER ||
           arg->kind == TC_ARG_WORKSPACE;
}

static json_t *arg_to_json(const tc_arg *arg, bool with_details)
{
    switch (arg->kind) {
    case TC_ARG_NONE:
        return json_null();
    case TC_ARG_TENSOR:
        return tensor_to_json(arg->value.tensor);
    case TC_ARG_POINTER:
        return json_pack("{sb}", "pointer", true);
    case TC_ARG_INT:
        return json_pack("{sI}", "int", (json_int_t)arg->value.integer);
    case TC_ARG_FLOAT:
        return with_ref(json_object(), "float", real_to_json(with_details ? arg->value.real : 0));
    case TC_ARG_WORKSPACE:
        return json_pack("{sI}", "workspace", with_details ? workspace_size(arg) : 0);
    default:
        return NULL;
    }
}

json_t *call_to_json(const struct choice_request *request, const char *why, bool with_details)
{
    if (strlen(request->name) > MAX_NAME_LENGTH || request->nargs > MAX_ARGUMENTS) {
        return NULL;
    }
    json_t *args = json_array();
    for (size_t i = 0; i < request->nargs; i++) {
        const tc_arg *arg = &request->args[i];
        json_t *item = arg_to_json(arg, with_details);
        if (item && with_details && has_address(arg)) {
            item = with_ref(item, "align", json_integer(alignment_of(arg)));
        }
        args = with_item(args, item);
    }
    json_t *call = json_pack("{ss ss ss*}", "name", request->name, "why", why, "gpu_model",
                             request->placement.gpu_model);
    return with_ref(call, "args", args);
}

static void lower(json_t *integer, json_int_t value)
{
    if (value < json_integer_value(integer)) {
        json_integer_set(integer, value);
    }
}

void call_keep_least(json_t *kept, const struct choice_request *request)
{
    for (size_t i = 0; i < request->nargs; i++) {
        const tc_arg *arg = &request->args[i];
        const json_t *item = json_array_get(json_object_get(kept, "args"), i);
        if (has_address(arg)) {
            lower(json_object_get(item, "align"), alignment_of(arg));
        }
        if (arg->kind == TC_ARG_WORKSPACE) {
            lower(json_object_get(item, "workspace"), workspace_size(arg));
        }
    }
}
