/* Checks a program's steps against its parts, and loads those. */
#include "abi/program/program.h"

#include <stdlib.h>

#include "abi/library.h"
#include "abi/program/memory_steps.h"
#include "abi/program/parts.h"

struct linker {
    const struct load_request *request; /* NULL if the program is only to be described */
    struct findings *findings;          /* NULL unless they are wanted */
    struct arena *arena;
    struct program *program;
    struct parts parts;
    const struct target *stated; /* the entry's, for a library that names none */
    bool has_target;
    struct target target; /* on which all the parts so far can run */
    const char *cpu;
};

static tc_status note_place(struct linker *linker, const struct target *target, const char *cpu)
{
    if (target_is_amd(target)) {
        return fail(TC_ERROR_UNSUPPORTED, "it is for an AMD GPU, and a program runs only on the "
                                          "host or with CUDA; add its kernels one by one");
    }
    if (!linker->has_target) {
        linker->target = *target;
    } else if (!target_intersect(&linker->target, target)) {
        return fail(TC_ERROR_ARGUMENT, "it runs on no device that the other parts run on");
    }
    if (cpu && linker->cpu && !same_text(cpu, linker->cpu)) {
        return fail(TC_ERROR_ARGUMENT, "it is built for %s, and another part for %s", cpu,
                    linker->cpu);
    }
    if (linker->request &&
        target_device_type(target) != target_device_type(&linker->request->entry->target)) {
        return fail(TC_ERROR_CORRUPT, "its code is not for the target on record; add it again");
    }
    linker->has_target = true;
    linker->cpu = cpu ? cpu : linker->cpu;
    return TC_OK;
}

/* A part is loaded as a binary of its own, so that all programs with that part share its code. */
struct part_request {
    struct artifact artifact;
    struct digest digest;
    struct binary binary;
    struct load_request load;
};

static void request_part(const struct load_request *whole, struct bytes bytes,
                         const tc_entry *entry, struct part_request *part)
{
    part->artifact = *whole->binary->artifact;
    part->artifact.size = bytes.size;
    part->artifact.hash = hash_of(bytes.data, bytes.size);
    if (part->artifact.packed.is_signed) {
        part->digest = digest_of(bytes.data, bytes.size);
        part->artifact.packed.digest = &part->digest;
    }
    part->binary = *whole->binary;
    part->binary.artifact = &part->artifact;
    part->binary.bytes = bytes;
    part->binary.is_part_of_file = true;
    part->load = *whole;
    part->load.entry = entry;
    part->load.binary = &part->binary;
}

static tc_status load_module(const struct load_request *whole, struct bytes bytes,
                             cu_module *module)
{
    struct part_request request;
    struct code *code;
    request_part(whole, bytes, whole->entry, &request);
    TRY(code_lock(&request.load, BOUND_AS_LINKED, &code));
    tc_status status = code_module(code, bytes.data, module);
    code_unlock(code);
    return status;
}

static tc_status link_cubin(struct linker *linker, const struct part *part, struct bytes bytes,
                            struct arena *scratch)
{
    if (!is_device_code(&bytes)) {
        return fail(TC_ERROR_ARGUMENT, "it names a kernel, but is no cubin");
    }
    struct device_code code;
    TRY(device_code_read(&bytes, linker->request ? READ_PLAIN_IMAGES : READ_EVERY_IMAGE, scratch,
                         &code));
    TRY(note_place(linker, &code.target, NULL));
    cu_module module = NULL;
    TRY(linker->request ? load_module(linker->request, bytes, &module) : TC_OK);
    const struct launch_description *description = &linker->program->description;
    for (size_t i = 0; i < description->step_count; i++) {
        struct launch_step *step = &description->steps[i];
        if (!step->is_call && same_text(step->kernel, part->name)) {
            TRY(step_check(step, &code, part->kernel));
            TRY(linker->findings ? step_imply(step, &code, part->kernel, linker->findings) : TC_OK);
            TRY(module ? step_load(step, linker->request->device, module, part->kernel) : TC_OK);
        }
    }
    return TC_OK;
}

/* A call passes every parameter, workspaces too, and then every symbol that is no parameter. */
static tc_status list_slots(struct callee *callee, struct arena *arena,
                            tc_dtype dtypes[FRAME_WORDS])
{
    const struct signature *signature = callee->signature;
    callee->slots =
        arena_array(arena, signature->param_count + signature->symbol_count, sizeof *callee->slots);
    TRY(arena_status(arena));
    for (size_t i = 0; i < signature->param_count; i++) {
        const struct param *param = &signature->params[i];
        dtypes[callee->slot_count] = param_is_memory(param) ? (tc_dtype){0} : param->info.dtype;
        callee->slots[callee->slot_count++] = (uint16_t)param->slot;
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const struct symbol *symbol = signature->symbols[i];
        if (!symbol->info.is_param) {
            dtypes[callee->slot_count] = symbol->info.dtype;
            callee->slots[callee->slot_count++] = (uint16_t)symbol->slot;
        }
    }
    return TC_OK;
}

static tc_status check_call(const struct launch_step *step, size_t count, const tc_dtype *dtypes)
{
    if (step->argument_count != count) {
        return fail(TC_ERROR_ARGUMENT,
                    "launch: it takes %zu arguments, with its symbols, but is given %zu", count,
                    step->argument_count);
    }
    for (size_t i = 0; i < count; i++) {
        const struct kernel_argument *argument = &step->arguments[i];
        if (!argument_is_single(argument) || !dtype_equal(argument->dtype, dtypes[i])) {
            return fail(TC_ERROR_ARGUMENT, "launch: argument %zu must be %s", i + 1,
                        dtypes[i].bits == 0 ? "an address" : dtype_name(dtypes[i]).text);
        }
    }
    return TC_OK;
}

static tc_status bind_calls(struct linker *linker, const struct part *part, struct callee *callee)
{
    tc_dtype dtypes[FRAME_WORDS];
    TRY(list_slots(callee, linker->arena, dtypes));
    const struct launch_description *description = &linker->program->description;
    for (size_t i = 0; i < description->step_count; i++) {
        const struct launch_step *step = &description->steps[i];
        if (step->is_call && !is_memory_step(step) && same_text(step->kernel, part->name)) {
            TRY(check_call(step, callee->slot_count, dtypes));
            linker->program->callees[i] = callee;
        }
    }
    return TC_OK;
}

/* `entry` describes the library while it is linked. Only its signature has to last longer. */
static tc_status link_library(struct linker *linker, const struct part *part, struct bytes bytes,
                              tc_entry *entry)
{
    struct callee *callee = arena_array(linker->arena, 1, sizeof *callee);
    TRY(arena_status(linker->arena));
    TRY(signature_parse(part->signature, NULL, linker->arena, &callee->signature));
    const struct abi *abi = abi_choose(&bytes, part->launch);
    if (abi != &call_abi && abi != &ffi_abi) {
        return fail(TC_ERROR_ARGUMENT, "it has a signature, but is no kernel library");
    }
    if (callee->signature->has_zeroed) {
        return fail(TC_ERROR_ARGUMENT, "its signature has a zeroed parameter; use a fill step");
    }
    entry->signature = callee->signature;
    TRY(abi_describe(entry, &bytes, part->launch));
    TRY(abi_find(entry->info.abi, &callee->abi));
    TRY(note_place(linker, &entry->target, entry->info.cpu));
    TRY(bind_calls(linker, part, callee));
    if (!linker->request) {
        return TC_OK;
    }
    struct part_request request;
    request_part(linker->request, bytes, entry, &request);
    return callee->abi->load(&request.load, &callee->state);
}

static tc_status link_part(struct linker *linker, const struct part *part)
{
    struct bytes bytes;
    tc_entry entry = {.target = *linker->stated};
    TRY(part_copy(part, &bytes));
    tc_status status = part->kernel ? link_cubin(linker, part, bytes, &entry.arena)
                                    : link_library(linker, part, bytes, &entry);
    arena_free(&entry.arena);
    free(bytes.data);
    return status == TC_OK ? TC_OK : fail_within(status, "the part %.200s", part->name);
}

static tc_status check_step_name(const struct parts *parts, const struct launch_step *step)
{
    const struct part *part = parts_find(parts, step->kernel);
    if (is_memory_step(step) || (part && step->is_call == (part->signature != NULL))) {
        return TC_OK;
    }
    return fail(TC_ERROR_ARGUMENT, "launch: the program has no %s called %.200s",
                step->is_call ? "library" : "cubin", step->kernel);
}

static tc_status link_program(struct linker *linker, const tc_entry *entry,
                              const struct bytes *file, const char *launch)
{
    struct program *program = linker->program;
    struct launch_description *description = &program->description;
    if (!launch) {
        return fail(TC_ERROR_ARGUMENT, "a program needs its steps, as the launch description");
    }
    linker->stated = &entry->target;
    linker->target = entry->target; /* which stands if there are no parts */
    TRY(parts_read(file, linker->arena, &linker->parts));
    TRY(description_parse(launch, DESCRIBES_PROGRAM, entry->signature, linker->arena, description));
    program->callees = arena_array(linker->arena, description->step_count, sizeof(struct callee *));
    TRY(arena_status(linker->arena));
    for (size_t i = 0; i < description->step_count; i++) {
        TRY(check_step_name(&linker->parts, &description->steps[i]));
    }
    for (size_t i = 0; i < linker->parts.count; i++) {
        TRY(link_part(linker, &linker->parts.items[i]));
    }
    program->on_gpu = !target_is_host(&linker->target);
    for (size_t i = 0; i < description->step_count; i++) {
        const struct launch_step *step = &description->steps[i];
        TRY(is_memory_step(step) ? memory_step_check(step, program->on_gpu) : TC_OK);
        TRY(linker->findings && step->is_call ? step_imply(step, NULL, NULL, linker->findings)
                                              : TC_OK);
    }
    return TC_OK;
}

static tc_status describe(tc_entry *entry, const struct bytes *file, const char *launch)
{
    struct arena scratch = {0};
    struct program program = {0};
    struct linker linker = {.arena = &scratch, .program = &program};
    tc_status status = link_program(&linker, entry, file, launch);
    if (status == TC_OK) {
        entry->target = linker.target;
        entry->info.cpu = linker.cpu;
        entry->info.launch = description_print(&program.description, &entry->arena);
        status = arena_status(&entry->arena);
    }
    arena_free(&scratch);
    return status;
}

static tc_status check_host_code(const struct bytes *file)
{
    struct arena scratch = {0};
    struct parts parts;
    tc_status status = parts_read(file, &scratch, &parts);
    for (size_t i = 0; status == TC_OK && i < parts.count; i++) {
        struct bytes library = {0};
        status = parts.items[i].kernel ? TC_OK : part_copy(&parts.items[i], &library);
        if (library.data) {
            status = library_check_stack(&library);
        }
        free(library.data);
    }
    arena_free(&scratch);
    return status;
}

/* Python made each output anew, so any step may write one while the inputs are still needed. */
static tc_status imply(const struct bytes *file, struct findings *findings)
{
    struct program program = {0};
    struct linker linker = {.findings = findings, .arena = &findings->arena, .program = &program};
    findings_note(findings, IMPLIED_SEPARATE_OUTPUTS, NULL, json_true());
    return link_program(&linker, findings->entry, file, findings->entry->info.launch);
}

static tc_status load(const struct load_request *request, const void **state)
{
    const tc_entry *entry = request->entry;
    struct program *program = arena_array(request->arena, 1, sizeof *program);
    TRY(arena_status(request->arena));
    struct linker linker = {request, .arena = request->arena, .program = program};
    tc_status status = link_program(&linker, entry, &request->binary->bytes, entry->info.launch);
    program->description.device = request->device ? request->device->ordinal : 0;
    *state = program;
    return status == TC_ERROR_ARGUMENT ? TC_ERROR_CORRUPT : status;
}

const struct abi program_abi = {
    .name = "program",
    .loads_one_at_a_time = true,
    .recognises = is_program,
    .describe = describe,
    .check_host_code = check_host_code,
    .imply = imply,
    .load = load,
    .launch = program_launch,
    .launch_into = program_launch_into,
    .can_launch_into = program_can_launch_into,
};
