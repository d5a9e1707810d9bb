/* The functions that the host code asks for by name. */
#include <inttypes.h>
#include <string.h>

#include "abi/ffi/launch_replay.h"
#include "device/tensor_map.h"

static tc_status fail_count(const struct ffi_function *function, size_t count)
{
    return fail(TC_ERROR_UNSUPPORTED,
                "its host code passes %zu values to %s, which is not what we know it to take",
                count, function->name);
}

/* The driver makes no map of an empty tensor. This marks the place of one. */
static const struct cu_tensor_map empty_map;

static bool takes_empty_map(const struct blob_kernel *kernel, const struct ffi_value *values)
{
    for (size_t i = 0; i < kernel->argument_count; i++) {
        if (kernel->arguments[i] == PASS_TENSOR_MAP &&
            memcmp(values[i].pointer, &empty_map, sizeof empty_map) == 0) {
            return true;
        }
    }
    return false;
}

HOT tc_status ffi_launch_kernel(struct ffi_call *call, const struct ffi_function *function,
                                const struct ffi_value *values, size_t count)
{
    const struct blob_kernel *kernel = function->kernel;
    if (count != kernel->argument_count + kernel->extent_count) {
        return fail_count(function, count);
    }
    void *params[MAX_KERNEL_ARGUMENTS];
    float narrowed[MAX_KERNEL_ARGUMENTS];
    for (size_t i = 0; i < kernel->argument_count; i++) {
        if (kernel->arguments[i] == PASS_WORD) {
            params[i] = (void *)&values[i].integer;
        } else if (kernel->arguments[i] == PASS_F32) {
            narrowed[i] = (float)values[i].real;
            params[i] = &narrowed[i];
        } else {
            params[i] = values[i].pointer;
        }
    }
    struct gpu_launch launch = kernel->launch;
    launch.function = call->functions[function->index];
    launch.params = params;
    for (size_t i = 0; i < kernel->extent_count; i++) {
        launch.extents[kernel->extents[i]] = values[kernel->argument_count + i].integer;
    }

    if (gpu_launch_is_empty(&launch)) {
        return TC_OK;
    }
    if (call->has_empty_map && takes_empty_map(kernel, values)) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s has work to do, but cannot copy an empty tensor with TMA", function->name);
    }
    if (call->replay) {
        launch_replay_record(call->replay, function, &launch);
    }
    tc_status status = gpu_enqueue(&launch, call->queue);
    call->has_launched |= status == TC_OK;
    return status;
}

/* Both kinds of map start with where it goes, a type, a rank, an address, a shape and strides. */
enum { MAP_PLACE, MAP_TYPE, MAP_RANK, MAP_ADDRESS, MAP_SHAPE };

/* 0 unless there are as many values as that rank calls for. */
static size_t rank_of_map(const struct ffi_value *values, size_t count, size_t fixed,
                          size_t per_axis)
{
    size_t rank = count > MAP_RANK ? (size_t)values[MAP_RANK].integer : 0;
    return rank <= TENSOR_MAP_MAX_RANK && count == fixed + per_axis * rank ? rank : 0;
}

/* Takes what the two kinds share, which is all before and after their own values. */
static tc_status finish_map(struct ffi_call *call, struct tensor_map_spec *spec,
                            const struct ffi_value *values, size_t count)
{
    const struct ffi_value *shape = values + MAP_SHAPE;
    const struct ffi_value *strides = shape + spec->rank;
    for (size_t axis = 0; axis < spec->rank; axis++) {
        if (shape[axis].integer == 0) {
            call->has_empty_map = true; /* which matters only if the grid is not empty too */
            memcpy(values[MAP_PLACE].pointer, &empty_map, sizeof empty_map);
            return TC_OK;
        }
        spec->shape[axis] = (uint64_t)shape[axis].integer;
        if (axis > 0) {
            spec->strides[axis - 1] = (uint64_t)strides[axis].integer;
        }
    }
    spec->element_type = (int32_t)values[MAP_TYPE].integer;
    spec->address = (uint64_t)values[MAP_ADDRESS].integer;
    spec->interleave = (int32_t)values[count - 4].integer;
    spec->swizzle = (int32_t)values[count - 3].integer;
    spec->l2_promotion = (int32_t)values[count - 2].integer;
    spec->out_of_bounds_fill = (int32_t)values[count - 1].integer;
    spec->device = call->device.device_id;

    /* Before 0.1.9, the host code's own place is not aligned enough for the driver. */
    struct cu_tensor_map map;
    TRY(tensor_map_encode(spec, &map));
    memcpy(values[MAP_PLACE].pointer, &map, sizeof map);
    return TC_OK;
}

static tc_status make_tiled_map(struct ffi_call *call, const struct ffi_function *function,
                                const struct ffi_value *values, size_t count)
{
    size_t rank = rank_of_map(values, count, 8, 4);
    if (rank == 0) {
        return fail_count(function, count);
    }
    struct tensor_map_spec spec = {.rank = (uint32_t)rank};
    const struct ffi_value *box = values + MAP_SHAPE + 2 * rank;
    const struct ffi_value *steps = box + rank;
    for (size_t axis = 0; axis < rank; axis++) {
        spec.box[axis] = (uint32_t)box[axis].integer;
        spec.steps[axis] = (uint32_t)steps[axis].integer;
    }
    return finish_map(call, &spec, values, count);
}

static tc_status make_im2col_map(struct ffi_call *call, const struct ffi_function *function,
                                 const struct ffi_value *values, size_t count)
{
    size_t rank = rank_of_map(values, count, 6, 5);
    if (rank < 3) {
        return fail_count(function, count);
    }
    struct tensor_map_spec spec = {.rank = (uint32_t)rank, .is_im2col = true};
    const struct ffi_value *steps = values + MAP_SHAPE + 2 * rank;
    const struct ffi_value *lower_corner = steps + rank;
    const struct ffi_value *upper_corner = lower_corner + rank - 2;
    const struct ffi_value *pixels_and_channels = upper_corner + rank - 2;
    for (size_t axis = 0; axis < rank; axis++) {
        spec.steps[axis] = (uint32_t)steps[axis].integer;
    }
    for (size_t axis = 0; axis < rank - 2; axis++) {
        spec.lower_corner[axis] = (int32_t)lower_corner[axis].integer;
        spec.upper_corner[axis] = (int32_t)upper_corner[axis].integer;
    }
    spec.pixels = (uint32_t)pixels_and_channels[0].integer;
    spec.channels = (uint32_t)pixels_and_channels[1].integer;
    return finish_map(call, &spec, values, count);
}

HOT static tc_status do_nothing(struct ffi_call *call, const struct ffi_function *function,
                                const struct ffi_value *values, size_t count)
{
    (void)call;
    (void)function;
    (void)values;
    (void)count;
    return TC_OK;
}

static tc_status tell_device(struct ffi_call *call, const struct ffi_function *function,
                             const struct ffi_value *values, size_t count)
{
    (void)values;
    *call->result = (struct ffi_value){FFI_INT, .integer = call->device.device_id};
    return count == 0 ? TC_OK : fail_count(function, count);
}

/* Pinned memory has one address on the host and on the GPU, as for any other kernel. */
static tc_status tell_mapped_address(struct ffi_call *call, const struct ffi_function *function,
                                     const struct ffi_value *values, size_t count)
{
    if (count != 1) {
        return fail_count(function, count);
    }
    *call->result = values[0];
    return TC_OK;
}

/* Up to 0.1.10, a failed check calls one of these with the kernel, the buffer and the details. */
static tc_status refuse_call(struct ffi_call *call, const struct ffi_function *function,
                             const struct ffi_value *values, size_t count)
{
    (void)call;
    error_set("its host code refused the call: %s:", function->name + strlen("__tvm_error_"));
    for (size_t i = 0; i < count; i++) {
        if (values[i].type == FFI_STRING) {
            error_append(" %.200s", (const char *)values[i].pointer);
        } else {
            error_append(" %" PRId64, values[i].integer);
        }
    }
    return TC_ERROR_ARGUMENT;
}

const struct ffi_function ffi_builtins[] = {
    {.name = "__tvm_tensormap_create_tiled", .run = make_tiled_map},
    {.name = "__tvm_tensormap_create_im2col", .run = make_im2col_map},
    {.name = FFI_GETS_DEVICE, .run = tell_device},
    {.name = FFI_GETS_MAPPED_ADDRESS, .run = tell_mapped_address},
    /* The device is current already, and the caller has the results already. */
    {.name = "__tvm_set_device", .run = do_nothing},
    {.name = "ffi.Array", .run = do_nothing},
    /* Hints for the L2 cache, which would change a limit of the whole device. */
    {.name = "__tvm_cuda_stream_set_access_policy_window", .run = do_nothing},
    {.name = "__tvm_cuda_stream_reset_access_policy_window", .run = do_nothing},
    {.name = "__tvm_error_byte_offset_mismatch", .run = refuse_call},
    {.name = "__tvm_error_constraint_violation", .run = refuse_call},
    {.name = "__tvm_error_device_type_mismatch", .run = refuse_call},
    {.name = "__tvm_error_dtype_mismatch", .run = refuse_call},
    {.name = "__tvm_error_expect_eq", .run = refuse_call},
    {.name = "__tvm_error_ndim_mismatch", .run = refuse_call},
    {.name = "__tvm_error_null_ptr", .run = refuse_call},
    {0},
};
