/* Follows a description for one call. */
#include <string.h>

#include "abi/description/description.h"
#include "model/layout.h"

/* Room for the arguments that are not words of the frame. */
struct argument_storage {
    struct cu_tensor_map maps[MAX_STEP_MAPS];
    int64_t values[MAX_STEP_ARGUMENTS];
    int64_t structs[MAX_STEP_MEMBERS]; /* no member takes more than a word, with its padding */
    void *params[MAX_STEP_ARGUMENTS];
};

/* A copy needs only the size of an element, unless it reduces, which needs the type. */
static int element_type_of(tc_dtype dtype)
{
    const struct {
        tc_dtype dtype;
        int type;
    } exact[] = {{TC_I32, DRIVER_MAP_I32}, {TC_I64, DRIVER_MAP_I64}, {TC_F16, DRIVER_MAP_F16},
                 {TC_F32, DRIVER_MAP_F32}, {TC_F64, DRIVER_MAP_F64}, {TC_BF16, DRIVER_MAP_BF16}};
    for (size_t i = 0; i < sizeof exact / sizeof exact[0]; i++) {
        if (dtype_equal(exact[i].dtype, dtype)) {
            return exact[i].type;
        }
    }
    static const int by_bytes[] = {
        [1] = DRIVER_MAP_U8, [2] = DRIVER_MAP_U16, [4] = DRIVER_MAP_U32, [8] = DRIVER_MAP_U64};
    return by_bytes[dtype_bits(dtype) / 8];
}

__attribute__((noinline)) static tc_status make_tensor_map(const struct kernel_argument *argument,
                                                           const int64_t *words, int device,
                                                           struct cu_tensor_map *map)
{
    const struct param *tensor = argument->tensor;
    int rank = tensor->info.ndim;
    struct layout layout;
    int64_t offset = 0;
    if ((argument->value && !expr_evaluate(argument->value, words, &offset)) ||
        !layout_of(tensor, words, &layout) ||
        (layout.shape.strides[rank - 1] != 1 && layout.shape.shape[rank - 1] != 1)) {
        return fail(TC_ERROR_LAYOUT, "the last stride of %s must be 1", argument->name);
    }
    struct tensor_map_spec spec = {
        .address = (uint64_t)words[tensor->slot] + (uint64_t)offset,
        .rank = (uint32_t)rank,
        .element_type = element_type_of(tensor->info.dtype),
        .swizzle =
            argument->swizzle_bytes == 128 ? DRIVER_MAP_SWIZZLE_128 : argument->swizzle_bytes / 32,
        .l2_promotion = DRIVER_MAP_PROMOTE_128,
        .device = device,
    };
    uint64_t element_size = (uint64_t)dtype_bits(tensor->info.dtype) / 8;
    for (int inward = 0; inward < rank; inward++) {
        int axis = rank - 1 - inward;
        spec.shape[inward] = (uint64_t)layout.shape.shape[axis];
        spec.box[inward] = argument->box[axis];
        spec.steps[inward] = 1;
        if (inward > 0) {
            spec.strides[inward - 1] = (uint64_t)layout.shape.strides[axis] * element_size;
        }
    }
    tc_status status = tensor_map_encode(&spec, map);
    return status == TC_OK ? TC_OK : fail_within(status, "%s", argument->name);
}

/* `argument` is number `index` of the step, or a member of that. */
static tc_status compute(const struct launch_step *step, size_t index,
                         const struct kernel_argument *argument, const int64_t *words,
                         int64_t *value)
{
    bool is_offset = argument->kind == ARGUMENT_OFFSET;
    if (!expr_evaluate(argument->value, words, value) || *value < argument->range.min ||
        *value > argument->range.max) {
        return fail(TC_ERROR_ARGUMENT, "argument %zu of %s is out of range for %s", index + 1,
                    step->kernel, is_offset ? "an offset" : dtype_name(argument->dtype).text);
    }
    if (is_offset) {
        *value = (int64_t)((uint64_t)*value + (uint64_t)words[argument->slot]);
    }
    return TC_OK;
}

static tc_status evaluate(const struct launch_step *step, size_t index,
                          const struct kernel_argument *argument, const int64_t *words,
                          int64_t *value)
{
    if (argument->kind == ARGUMENT_VALUE || argument->kind == ARGUMENT_OFFSET) {
        return compute(step, index, argument, words, value);
    }
    *value = argument->kind == ARGUMENT_WORD ? words[argument->slot] : argument->bits;
    return TC_OK;
}

__attribute__((noinline)) static tc_status make_struct(const struct launch_step *step, size_t index,
                                                       const struct kernel_argument *whole,
                                                       const int64_t *words, char *bytes)
{
    memset(bytes, 0, whole->size);
    for (size_t i = 0; i < whole->member_count; i++) {
        const struct kernel_argument *member = &whole->members[i];
        if (member->kind == ARGUMENT_STRUCT) {
            TRY(make_struct(step, index, member, words, bytes + member->offset));
        } else {
            int64_t value = 0;
            TRY(evaluate(step, index, member, words, &value));
            memcpy(bytes + member->offset, &value, member->size);
        }
    }
    return TC_OK;
}

/* A word's low bytes come first, so its address serves for a scalar of any size. */
static tc_status gather_arguments(const struct launch_step *step, const int64_t *words, int device,
                                  struct argument_storage *storage)
{
    struct cu_tensor_map *map = storage->maps;
    for (size_t i = 0; i < step->argument_count; i++) {
        const struct kernel_argument *argument = &step->arguments[i];
        if (argument->kind == ARGUMENT_WORD) {
            storage->params[i] = (void *)&words[argument->slot];
        } else if (argument->kind == ARGUMENT_CONSTANT) {
            storage->params[i] = (void *)&argument->bits;
        } else if (argument->kind == ARGUMENT_TENSOR_MAP) {
            storage->params[i] = map;
            TRY(make_tensor_map(argument, words, device, map++));
        } else if (argument->kind == ARGUMENT_STRUCT) {
            storage->params[i] = &storage->structs[argument->slot];
            TRY(make_struct(step, i, argument, words, storage->params[i]));
        } else {
            storage->params[i] = &storage->values[i];
            TRY(compute(step, i, argument, words, &storage->values[i]));
        }
    }
    return TC_OK;
}

tc_status step_evaluate(const struct launch_step *step, const struct frame *frame, int64_t *values)
{
    for (size_t i = 0; i < step->argument_count; i++) {
        TRY(evaluate(step, i, &step->arguments[i], frame->words, &values[i]));
    }
    return TC_OK;
}

HOT tc_status step_launch(const struct launch_step *step, int device, const struct frame *frame,
                          const struct gpu_queue *queue, bool *has_launched)
{
    struct argument_storage storage;
    struct gpu_launch launch = step->launch;
    launch.params = storage.params;
    for (unsigned rest = step->varying_extents; rest != 0; rest &= rest - 1) {
        int i = __builtin_ctz(rest);
        if (!expr_evaluate(step->extents[i], frame->words, &launch.extents[i])) {
            return fail(TC_ERROR_ARGUMENT, "a size in the launch of %s overflows or divides by 0",
                        step->kernel);
        }
    }
    if (gpu_launch_is_empty(&launch)) {
        return TC_OK;
    }
    tc_status status = gather_arguments(step, frame->words, device, &storage);
    if (status == TC_OK) {
        status = gpu_enqueue(&launch, queue);
        *has_launched |= status == TC_OK;
    }
    return status;
}

HOT tc_status description_run(const struct launch_description *description,
                              const struct frame *frame, const struct gpu_queue *queue)
{
    bool has_launched = false;
    for (size_t i = 0; i < description->step_count; i++) {
        tc_status status =
            step_launch(&description->steps[i], description->device, frame, queue, &has_launched);
        if (status != TC_OK) {
            return has_launched ? TC_ERROR_KERNEL : status;
        }
    }
    return TC_OK;
}
