/* A cubin, whose kernels we launch through the driver as its launch description says. */
#include "base/cubin.h"
#include "abi/code.h"
#include "abi/description/description.h"

static bool recognises(const struct bytes *file)
{
    struct elf elf;
    return elf_parse(file, &elf) == TC_OK && is_cubin(&elf);
}

static tc_status read_description(const tc_entry *entry, const struct elf *elf, const char *launch,
                                  struct arena *arena, struct launch_description *description)
{
    if (!launch) {
        error_set("a cubin needs a launch description, such as "
                  "'scale<<<ceildiv(n, 256), 256>>>(x, y, n)'");
        cubin_append_kernels(elf);
        return TC_ERROR_ARGUMENT;
    }
    TRY(description_parse(launch, DESCRIBES_CUBIN, entry->signature, arena, description));
    for (size_t i = 0; i < description->step_count; i++) {
        TRY(step_check(&description->steps[i], elf, description->steps[i].kernel));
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

static tc_status imply(const struct bytes *file, struct findings *findings)
{
    const tc_entry *entry = findings->entry;
    struct elf elf;
    struct launch_description description;
    TRY(elf_parse(file, &elf));
    TRY(read_description(entry, &elf, entry->info.launch, &findings->arena, &description));
    for (size_t i = 0; i < description.step_count; i++) {
        TRY(step_imply(&description.steps[i], &elf, description.steps[i].kernel, findings));
    }
    return TC_OK;
}

static tc_status prepare(const struct load_request *request, struct launch_description *description)
{
    struct code *code;
    TRY(code_lock(request, &code));
    cu_module module = NULL;
    tc_status status = code_module(code, request->binary->bytes.data, &module);
    for (size_t i = 0; status == TC_OK && i < description->step_count; i++) {
        struct launch_step *step = &description->steps[i];
        status = step_load(step, request->device, module, step->kernel);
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
    .imply = imply,
    .load = load,
    .launch = launch,
    .launch_into = launch_into,
};
