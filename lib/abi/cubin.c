/* Device code alone, whose kernels we launch through the driver as its launch description says. */

#include "abi/code.h"
#include "abi/description/description.h"

struct reading {
    struct device_code code;
    struct launch_description description;
};

static tc_status check_steps(const struct launch_description *description,
                             const struct device_code *code)
{
    for (size_t i = 0; i < description->step_count; i++) {
        TRY(step_check(&description->steps[i], code, description->steps[i].kernel));
    }
    return TC_OK;
}

static tc_status read_and_check(const tc_entry *entry, const struct bytes *file, const char *launch,
                                struct arena *arena, struct reading *reading)
{
    TRY(device_code_read(file, READ_EVERY_IMAGE, arena, &reading->code));
    if (!launch) {
        error_set("device code needs a launch description, such as "
                  "'scale<<<ceildiv(n, 256), 256>>>(x, y, n)'");
        image_append_kernels(&reading->code.images[0]);
        return TC_ERROR_ARGUMENT;
    }
    TRY(description_parse(launch, DESCRIBES_CUBIN, entry->signature, arena, &reading->description));
    return check_steps(&reading->description, &reading->code);
}

/* Release 0.1 would take the rest for damaged cubins, but passes over an ABI that it lacks. */
static bool suits_first_release(const struct bytes *file, const struct reading *reading)
{
    return elf_has_magic(file) && !target_is_amd(&reading->code.target) &&
           elf_is_aligned(&reading->code.images[0].cubin) &&
           !reading->description.has_new_arguments;
}

static tc_status describe(tc_entry *entry, const struct bytes *file, const char *launch)
{
    struct arena scratch = {0};
    struct reading reading;
    tc_status status = read_and_check(entry, file, launch, &scratch, &reading);
    if (status == TC_OK) {
        entry->target = reading.code.target;
        entry->info.abi = suits_first_release(file, &reading) ? cubin_abi.name : module_abi.name;
        entry->info.launch = description_print(&reading.description, &entry->arena);
        status = arena_status(&entry->arena);
    }
    arena_free(&scratch);
    return status;
}

static tc_status imply(const struct bytes *file, struct findings *findings)
{
    const tc_entry *entry = findings->entry;
    struct reading reading;
    TRY(read_and_check(entry, file, entry->info.launch, &findings->arena, &reading));
    for (size_t i = 0; i < reading.description.step_count; i++) {
        const struct launch_step *step = &reading.description.steps[i];
        TRY(step_imply(step, &reading.code, step->kernel, findings));
    }
    return TC_OK;
}

static tc_status check_before_load(const struct bytes *file,
                                   const struct launch_description *description)
{
    struct arena scratch = {0};
    struct device_code code;
    tc_status status = device_code_read(file, READ_PLAIN_IMAGES, &scratch, &code);
    if (status == TC_OK) {
        status = check_steps(description, &code);
    }
    arena_free(&scratch);
    return status;
}

static tc_status prepare(const struct load_request *request, struct launch_description *description)
{
    struct code *code;
    TRY(code_lock(request, BOUND_AS_LINKED, &code));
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
    struct launch_description *description = arena_array(request->arena, 1, sizeof *description);
    TRY(arena_status(request->arena));
    tc_status status = description_parse(entry->info.launch, DESCRIBES_CUBIN, entry->signature,
                                         request->arena, description);
    if (status == TC_OK) {
        status = check_before_load(&request->binary->bytes, description);
    }
    status = status == TC_ERROR_ARGUMENT ? TC_ERROR_CORRUPT : status;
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
    .recognises = is_device_code,
    .describe = describe,
    .imply = imply,
    .load = load,
    .launch = launch,
    .launch_into = launch_into,
};

const struct abi module_abi = {
    .name = "module",
    .loads_one_at_a_time = true,
    .recognises = is_device_code,
    .describe = describe,
    .imply = imply,
    .load = load,
    .launch = launch,
    .launch_into = launch_into,
};
