/* Ties a launch to its kernel in the device code. */
#include "abi/description/description.h"

static void append_sizes(const struct cubin_kernel *facts)
{
    for (size_t i = 0; i < facts->param_count; i++) {
        error_append("%s %zu", i > 0 ? "," : "; their sizes in bytes are", facts->param_sizes[i]);
    }
}

static tc_status fail_count(const struct launch_step *step, const struct cubin_kernel *facts,
                            const char *kernel)
{
    error_set("launch: %s takes %zu arguments, but is given %zu", kernel, facts->param_count,
              step->argument_count);
    append_sizes(facts);
    if (facts->param_count < step->argument_count) {
        error_append("; the members of a struct go in braces, as in {x, n}");
    }
    return TC_ERROR_ARGUMENT;
}

static const char *image_noun(const struct device_image *image)
{
    if (arch_is_amd(image->gpu.arch)) {
        return "code object";
    }
    return image->ptx ? "PTX" : "cubin";
}

/* The driver would read past an argument that is too short, or take garbage for a missing one. */
static tc_status check_in_image(const struct launch_step *step, const struct device_image *image,
                                const char *kernel)
{
    struct cubin_kernel facts;
    tc_status status = image_read_kernel(image, kernel, &facts);
    if (status == TC_ERROR_NO_MATCH) {
        error_set("launch: the %s has no kernel called %s", image_noun(image), kernel);
        image_append_kernels(image);
        return TC_ERROR_ARGUMENT;
    }
    if (status == TC_OK && facts.param_count != step->argument_count) {
        return fail_count(step, &facts, kernel);
    }
    for (size_t i = 0; status == TC_OK && i < facts.param_count; i++) {
        const struct kernel_argument *argument = &step->arguments[i];
        if (facts.param_sizes[i] != argument->size) {
            bool is_struct = argument->kind == ARGUMENT_STRUCT || facts.param_sizes[i] > 8;
            return fail(TC_ERROR_ARGUMENT,
                        "launch: argument %zu of %s has %zu bytes, but is given %zu; check the "
                        "order and the types%s",
                        i + 1, kernel, facts.param_sizes[i], argument->size,
                        is_struct ? ". The members of a struct go in braces, with i32(0) or the "
                                    "like for any padding that alignas adds"
                                  : "");
        }
    }
    return status;
}

static bool has_tensor_map(const struct kernel_argument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (arguments[i].kind == ARGUMENT_TENSOR_MAP ||
            has_tensor_map(arguments[i].members, arguments[i].member_count)) {
            return true;
        }
    }
    return false;
}

tc_status step_check(const struct launch_step *step, const struct device_code *code,
                     const char *kernel)
{
    if (target_is_amd(&code->target) &&
        (step->has_cluster || has_tensor_map(step->arguments, step->argument_count))) {
        return fail(TC_ERROR_ARGUMENT,
                    "launch: clusters and tensor maps are only for NVIDIA's "
                    "GPUs; compile %s without them",
                    kernel);
    }
    for (size_t i = 0; i < code->image_count; i++) {
        const struct device_image *image = &code->images[i];
        tc_status status = check_in_image(step, image, kernel);
        if (status == TC_OK) {
            continue;
        }
        if (code->image_count == 1) {
            return status;
        }
        return image->ptx ? fail_within(status, "its code for compute_%d", image->gpu.arch)
                          : fail_within(status, "its code for %s", arch_name(image->gpu.arch).text);
    }
    return TC_OK;
}

tc_status step_load(struct launch_step *step, const struct device *device, cu_module module,
                    const char *kernel)
{
    step->launch = (struct gpu_launch){
        .name = step->kernel,
        .is_cooperative = step->is_cooperative,
        .is_programmatic = step->is_programmatic,
    };
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        step->launch.extents[i] = step->extents[i]->number;
        step->varying_extents |= (unsigned)(step->extents[i]->operation != EXPR_NUMBER) << i;
    }
    const struct expr *shared = step->extents[EXTENT_SHARED];
    struct function_needs needs = {
        .dynamic_shared_memory = !expr_is_number(shared, 0),
        .least_shared_bytes = shared->operation == EXPR_NUMBER ? shared->number : 0,
        .clusters = step->has_cluster,
    };
    return module_function(device, module, kernel, needs, &step->launch.function);
}
