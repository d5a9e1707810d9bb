/* A cubin, whose kernels we launch through the driver as its launch description says. */
#include "base/cubin.h"
#include "abi/code.h"
#include "abi/cubin/description.h"

enum { MAX_KERNELS_SHOWN = 8 };

static bool recognises(const struct bytes *file)
{
    struct elf elf;
    return elf_parse(file, &elf) == TC_OK && is_cubin(&elf);
}

static void append_kernels(const struct elf *elf)
{
    error_append("; its kernels are");
    for (size_t i = 0; i < MAX_KERNELS_SHOWN && cubin_kernel_name(elf, i); i++) {
        error_append("%s %.200s", i > 0 ? "," : ":", cubin_kernel_name(elf, i));
    }
    error_append("%s", cubin_kernel_name(elf, MAX_KERNELS_SHOWN) ? " and more" : "");
}

static void append_sizes(const struct cubin_params *params)
{
    for (size_t i = 0; i < params->count; i++) {
        error_append("%s %zu", i > 0 ? "," : "; their sizes in bytes are", params->sizes[i]);
    }
}

/* The driver would read past an argument that is too short, or take garbage for a missing one. */
static tc_status check_step(const struct elf *elf, const struct launch_step *step)
{
    struct cubin_params params;
    tc_status status = cubin_kernel_params(elf, step->kernel, &params);
    if (status == TC_ERROR_NO_MATCH) {
        error_set("launch: the cubin has no kernel called %s", step->kernel);
        append_kernels(elf);
        return TC_ERROR_ARGUMENT;
    }
    if (status == TC_OK && params.count != step->argument_count) {
        error_set("launch: %s takes %zu arguments, but is given %zu", step->kernel, params.count,
                  step->argument_count);
        append_sizes(&params);
        return TC_ERROR_ARGUMENT;
    }
    for (size_t i = 0; status == TC_OK && i < params.count; i++) {
        if (params.sizes[i] != step->arguments[i].size) {
            return fail(TC_ERROR_ARGUMENT,
                        "launch: argument %zu of %s has %zu bytes, but is given %zu; check the "
                        "order and the types",
                        i + 1, step->kernel, params.sizes[i], step->arguments[i].size);
        }
    }
    return status;
}

static tc_status read_description(const tc_entry *entry, const struct elf *elf, const char *launch,
                                  struct arena *arena, struct launch_description *description)
{
    if (!launch) {
        error_set("a cubin needs a launch description, such as "
                  "'scale<<<ceildiv(n, 256), 256>>>(x, y, n)'");
        append_kernels(elf);
        return TC_ERROR_ARGUMENT;
    }
    TRY(description_parse(launch, entry->signature, arena, description));
    for (size_t i = 0; i < description->step_count; i++) {
        TRY(check_step(elf, &description->steps[i]));
    }
    return TC_OK;
}

static tc_status describe(tc_entry *entry, const struct bytes *file, const char *launch)
{
    struct arena scratch = {0};
    struct elf elf;
    struct launch_description description;
    tc_status status = elf_parse(file, &elf);
    if (status == TC_OK) {
        status = read_description(entry, &elf, launch, &scratch, &description);
    }
    if (status == TC_OK) {
        entry->target = (struct target){0};
        status = target_add_image(cubin_image(&elf), &entry->target);
    }
    if (status == TC_OK) {
        entry->info.launch = description_print(&description, &entry->arena);
        status = arena_status(&entry->arena);
    }
    arena_free(&scratch);
    return status;
}

static tc_status prepare_step(const struct device *device, cu_module module,
                              struct launch_step *step)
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
    return module_function(device, module, step->kernel, needs, &step->launch.function);
}

static tc_status prepare(const struct load_request *request, struct launch_description *description)
{
    struct code *code;
    TRY(code_lock(request, &code));
    cu_module module = NULL;
    tc_status status = code_module(code, request->binary->bytes.data, &module);
    for (size_t i = 0; status == TC_OK && i < description->step_count; i++) {
        status = prepare_step(request->device, module, &description->steps[i]);
    }
    code_unlock(code);
    description->device = request->device->ordinal;
    return status;
}

static tc_status load(const struct load_request *request, const void **state)
{
    const tc_entry *entry = request->entry;
    if (!request->device) {
        return fail(TC_ERROR_CORRUPT, "it is a cubin, but is recorded as a host kernel");
    }
    struct elf elf;
    struct launch_description *description = arena_array(request->arena, 1, sizeof *description);
    tc_status status = description ? elf_parse(&request->binary->bytes, &elf) : fail_no_memory();
    if (status == TC_OK) {
        status = read_description(entry, &elf, entry->info.launch, request->arena, description);
        status = status == TC_ERROR_ARGUMENT ? TC_ERROR_CORRUPT : status;
    }
    *state = description;
    return status == TC_OK ? prepare(request, description) : status;
}

static tc_status launch_into(const void *state, const struct frame *frame,
                             const struct gpu_queue *queue)
{
    return description_run(state, frame, queue);
}

HOT static tc_status launch(const void *state, const struct frame *frame)
{
    return description_run(state, frame, &(struct gpu_queue){.stream = frame_stream(frame)});
}

const struct abi cubin_abi = {
    .name = "cubin",
    .loads_one_at_a_time = true,
    .recognises = recognises,
    .describe = describe,
    .load = load,
    .launch = launch,
    .launch_into = launch_into,
};
