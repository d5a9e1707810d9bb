/* Ties a launch to its kernel in a cubin. */
#include "abi/description/description.h"
#include "base/cubin.h"

enum { MAX_KERNELS_SHOWN = 8 };

void cubin_append_kernels(const struct elf *cubin)
{
    error_append("; its kernels are");
    for (size_t i = 0; i < MAX_KERNELS_SHOWN && cubin_kernel_name(cubin, i); i++) {
        error_append("%s %.200s", i > 0 ? "," : ":", cubin_kernel_name(cubin, i));
    }
    error_append("%s", cubin_kernel_name(cubin, MAX_KERNELS_SHOWN) ? " and more" : "");
}

static void append_sizes(const struct cubin_kernel *facts)
{
    for (size_t i = 0; i < facts->param_count; i++) {
        error_append("%s %zu", i > 0 ? "," : "; their sizes in bytes are", facts->param_sizes[i]);
    }
}

/* The driver would read past an argument that is too short, or take garbage for a missing one. */
tc_status step_check(const struct launch_step *step, const struct elf *cubin, const char *kernel)
{
    struct cubin_kernel facts;
    tc_status status = cubin_read_kernel(cubin, kernel, &facts);
    if (status == TC_ERROR_NO_MATCH) {
        error_set("launch: the cubin has no kernel called %s", kernel);
        cubin_append_kernels(cubin);
        return TC_ERROR_ARGUMENT;
    }
    if (status == TC_OK && facts.param_count != step->argument_count) {
        error_set("launch: %s takes %zu arguments, but is given %zu", kernel, facts.param_count,
                  step->argument_count);
        append_sizes(&facts);
        return TC_ERROR_ARGUMENT;
    }
    for (size_t i = 0; status == TC_OK && i < facts.param_count; i++) {
        if (facts.param_sizes[i] != step->arguments[i].size) {
            return fail(TC_ERROR_ARGUMENT,
                        "launch: argument %zu of %s has %zu bytes, but is given %zu; check the "
                        "order and the types",
                        i + 1, kernel, facts.param_sizes[i], step->arguments[i].size);
        }
    }
    return status;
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
