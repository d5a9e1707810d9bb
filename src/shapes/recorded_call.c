#include "recorded_call.h"

#include "../cli/memory.h"
#include "../cli/number.h"
#include "../cli/values.h"
#include "base/json.h"
#include "model/entry.h"
#include "model/match.h"

enum { FULL_ALIGNMENT = 256 };

static tc_status read_address(const json_t *item, void **address)
{
    const json_t *given = json_object_get(item, "align");
    json_int_t alignment = given ? json_integer_value(given) : FULL_ALIGNMENT;
    if (alignment <= 0 || (alignment & (alignment - 1)) != 0) {
        return fail(TC_ERROR_ARGUMENT, "\"align\" must be a power of two");
    }
    *address = (void *)(uintptr_t)alignment;
    return TC_OK;
}

static tc_status read_integers(const json_t *item, const char *key, size_t count,
                               const int64_t **integers)
{
    const json_t *array = json_object_get(item, key);
    int64_t *values = allocate(count + 1, sizeof *values);
    bool is_valid = json_is_array(array) && json_array_size(array) == count;
    for (size_t i = 0; is_valid && i < count; i++) {
        is_valid = json_is_integer(json_array_get(array, i));
        values[i] = json_integer_value(json_array_get(array, i));
    }
    *integers = values;
    return is_valid
               ? TC_OK
               : fail(TC_ERROR_ARGUMENT, "\"%s\" must list a whole number for each dimension", key);
}

static tc_device read_device(const char *name, struct recorded_call *call)
{
    if (same_text(name, "cuda") || same_text(name, "rocm")) {
        call->device.device_type = same_text(name, "cuda") ? TC_DEVICE_CUDA : TC_DEVICE_ROCM;
        return call->device;
    }
    if (same_text(name, "rocm_pinned")) {
        return (tc_device){TC_DEVICE_ROCM_PINNED, 0};
    }
    if (same_text(name, "host")) {
        if (call->device.device_type == 0) {
            call->device.device_type = TC_DEVICE_HOST;
        }
        return (tc_device){TC_DEVICE_HOST, 0};
    }
    if (name && !same_text(name, "pinned")) {
        call->flaw = "a tensor is neither on the host nor on a GPU";
    }
    return (tc_device){TC_DEVICE_CUDA_PINNED, 0};
}

static tc_status read_tensor(const json_t *item, struct recorded_call *call, tc_arg *arg)
{
    tc_tensor *tensor = allocate(1, sizeof *tensor);
    size_t rank = json_array_size(json_object_get(item, "shape"));
    *arg = tc_arg_tensor(tensor);
    tensor->ndim = (int32_t)rank;
    tensor->device = read_device(json_get_string(item, "device"), call);
    if (tc_dtype_from_name(json_get_string(item, "dtype"), &tensor->dtype) != TC_OK) {
        call->flaw = format("%s", tc_last_error());
    }
    TRY(read_integers(item, "shape", rank, &tensor->shape));
    if (json_object_get(item, "strides")) {
        TRY(read_integers(item, "strides", rank, &tensor->strides));
    }
    return read_address(item, &tensor->data);
}

static tc_status read_arg(const json_t *item, struct recorded_call *call, tc_arg *arg)
{
    const json_t *integer = json_object_get(item, "int");
    const json_t *real = json_object_get(item, "float");
    const json_t *workspace = json_object_get(item, "workspace");
    if (json_get_string(item, "dtype")) {
        return read_tensor(item, call, arg);
    }
    if (json_is_true(json_object_get(item, "pointer"))) {
        *arg = tc_arg_pointer(NULL);
        return read_address(item, &arg->value.pointer);
    }
    if (json_is_integer(workspace) && json_integer_value(workspace) >= 0) {
        *arg = tc_arg_workspace(NULL, (size_t)json_integer_value(workspace));
        return read_address(item, &arg->value.pointer);
    }
    *arg = json_is_integer(integer) ? tc_arg_int(json_integer_value(integer))
           : real                   ? tc_arg_float(json_number_value(real))
                                    : tc_arg_none();
    bool is_valid = json_is_null(item) || json_is_integer(integer) || json_is_number(real) ||
                    (json_is_string(real) && parse_real(json_string_value(real), &arg->value.real));
    return is_valid ? TC_OK
                    : fail(TC_ERROR_ARGUMENT, "it is no tensor, pointer, number or workspace");
}

static const char *arg_label(const json_t *item, const tc_arg *arg)
{
    const json_t *strides = json_object_get(item, "strides");
    switch (arg->kind) {
    case TC_ARG_TENSOR:
        return format("%s%s%s", json_get_string(item, "dtype"),
                      json_text(json_object_get(item, "shape")),
                      strides ? format(" strides %s", json_text(strides)) : "");
    case TC_ARG_POINTER:
        return "pointer";
    case TC_ARG_INT:
        return format("%lld", (long long)arg->value.integer);
    case TC_ARG_FLOAT:
        return format("%g", arg->value.real);
    case TC_ARG_WORKSPACE:
        return "workspace";
    default:
        return "none";
    }
}

tc_status recorded_call_read(const json_t *line, struct recorded_call *call)
{
    json_t *written = json_object_get(line, "args");
    size_t count = json_array_size(written);
    *call =
        (struct recorded_call){written, allocate(count + 1, sizeof *call->args), .count = count};
    if (json_get_string(line, "gpu_model")) {
        call->device.device_type = TC_DEVICE_CUDA;
    }
    struct text label = {0};
    for (size_t i = 0; i < count; i++) {
        if (read_arg(json_array_get(written, i), call, &call->args[i]) != TC_OK) {
            text_free(&label);
            return fail_within(TC_ERROR_ARGUMENT, "argument %zu", i);
        }
        text_separate(&label, ", ");
        text_add(&label, "%s", arg_label(json_array_get(written, i), &call->args[i]));
    }
    call->label = format("(%s)", finish(&label));
    return TC_OK;
}

static tc_device device_of(const tc_entry *entry)
{
    const char *target = tc_entry_describe(entry)->target;
    return (tc_device){target ? target_text_device_type(target) : TC_DEVICE_HOST, 0};
}

bool recorded_call_fits(const struct recorded_call *call, const tc_entry *entry, int64_t *values)
{
    if (call->flaw) {
        error_set("%s", call->flaw);
        return false;
    }
    tc_device device = call->device.device_type != 0 ? call->device : device_of(entry);
    const struct signature *signature = entry->signature;
    const struct match_request request = {
        signature, call->args, call->count, device, MATCH_CHOOSE, .explain = true,
    };
    struct frame frame;
    if (match_arguments(&request, &frame) != FITS) {
        return false;
    }
    for (size_t i = 0; values && i < signature->symbol_count; i++) {
        values[i] = frame.words[signature->symbols[i]->slot];
    }
    return true;
}

bool recorded_call_runs(const struct recorded_call *call, const tc_entry *entry)
{
    int32_t place = call->device.device_type;
    if (place != 0 && place != device_of(entry).device_type) {
        error_set("the call was made on %s, but the kernel is built for %s",
                  place == TC_DEVICE_HOST ? "the host" : "a GPU", tc_entry_describe(entry)->target);
        return false;
    }
    return recorded_call_fits(call, entry, NULL);
}
