/* TileLang's default backend: a library of host code for TVM's runtime, with a cubin inside. */
#include <stdlib.h>
#include <string.h>

#include "abi/ffi/launch_replay.h"
#include "abi/ffi/needs.h"
#include "base/cubin.h"

#define ENTRY_POINT "__tvm_ffi_main"

/* All that can be read from the file. Free the blob's image whatever the result. */
struct library_facts {
    struct blob blob;
    struct convention convention;
    const char *cpu;
};

static bool recognises(const struct bytes *file)
{
    return library_exports(file, ENTRY_POINT);
}

static tc_status read_convention(const tc_entry *entry, const char *launch, struct ffi_needs needs,
                                 struct convention *convention)
{
    if (launch) {
        TRY(convention_parse(launch, entry->signature, convention));
    } else {
        convention_default(entry->signature, needs.allocates_results, needs.allocates_scratch,
                           convention);
    }
    if (needs.allocates_results != (convention->results.count > 0)) {
        return fail(TC_ERROR_ARGUMENT, "launch: its host code %s",
                    needs.allocates_results
                        ? "allocates its outputs; mark them out, or list them after 'returns'"
                        : "returns nothing; pass the outputs as arguments");
    }
    for (size_t i = 0; i < convention->results.count; i++) {
        const tc_param_info *result = &convention->results.items[i]->info;
        if (result->is_optional) {
            return fail(TC_ERROR_ARGUMENT,
                        "signature: its host code always writes %s, so that cannot be optional",
                        result->name);
        }
    }
    if (needs.allocates_scratch && !convention->scratch) {
        return fail(TC_ERROR_ARGUMENT,
                    "launch: its host code allocates scratch; give the signature a workspace for "
                    "that, and name it after 'allocates'");
    }
    return TC_OK;
}

static tc_status survey_file(const tc_entry *entry, const struct bytes *file, const char *launch,
                             struct arena *arena, struct library_facts *facts)
{
    struct elf elf;
    struct ffi_needs needs;
    facts->blob = (struct blob){0};
    TRY(elf_parse(file, &elf));
    facts->cpu = elf_cpu(&elf);
    TRY(blob_read(&elf, arena, &facts->blob));
    TRY(ffi_read_needs(&elf, &facts->blob, &needs));
    return read_convention(entry, launch, needs, &facts->convention);
}

static tc_status read_target(const struct bytes *image, struct target *target)
{
    *target = (struct target){0};
    if (!image->data) {
        return TC_OK;
    }
    if (elf_has_magic(image)) {
        struct elf elf;
        TRY(elf_parse(image, &elf));
        return target_add_image(cubin_image(&elf), target);
    }
    if (fatbin_visit(image->data, image->size, target_add_image, target) != TC_OK ||
        target_is_host(target)) {
        return fail(TC_ERROR_UNSUPPORTED, "its device code is neither a cubin nor a fat binary");
    }
    return TC_OK;
}

static tc_status describe(tc_entry *entry, const struct bytes *file, const char *launch)
{
    struct arena scratch = {0};
    struct library_facts facts;
    tc_status status = survey_file(entry, file, launch, &scratch, &facts);
    if (status == TC_OK) {
        status = read_target(&facts.blob.image, &entry->target);
    }
    if (status == TC_OK) {
        entry->info.cpu = facts.cpu;
        entry->info.launch = convention_print(&facts.convention, &entry->arena);
        status = arena_status(&entry->arena);
    }
    free(facts.blob.image.data);
    arena_free(&scratch);
    return status;
}

/* On success the program has taken over the arena, which holds the blob's kernels. */
static tc_status make_program(struct code *code, const struct load_request *request,
                              const struct blob *blob, struct arena *arena)
{
    struct ffi_program *program = arena_array(arena, 1, sizeof *program);
    struct ffi_function *kernels = arena_array(arena, blob->kernel_count, sizeof *kernels);
    if (!program || !kernels) {
        return fail_no_memory();
    }
    void *main = library_own_symbol(code, request->binary, ENTRY_POINT);
    if (!main) {
        return fail(TC_ERROR_CORRUPT, "%s does not export " ENTRY_POINT "; add it again",
                    request->binary->artifact->path);
    }
    for (size_t i = 0; i < blob->kernel_count; i++) {
        const struct blob_kernel *kernel = &blob->kernels[i];
        kernels[i] = (struct ffi_function){kernel->launch.name, ffi_launch_kernel, kernel, i};
    }
    *program = (struct ffi_program){NULL, kernels, blob->kernel_count, *arena};
    memcpy(&program->main, &main, sizeof main);
    *arena = (struct arena){0};
    code->abi_state = program;
    return TC_OK;
}

static tc_status load_kernels(struct code *code, const struct load_request *request,
                              const struct blob *blob, struct invocation *invocation)
{
    cu_module module = NULL;
    cu_function *functions = arena_array(request->arena, blob->kernel_count, sizeof(cu_function));
    tc_status status = functions ? code_module(code, blob->image.data, &module) : fail_no_memory();
    for (size_t i = 0; status == TC_OK && i < blob->kernel_count; i++) {
        const struct blob_kernel *kernel = &blob->kernels[i];
        status = module_function(request->device, module, kernel->launch.name, kernel->needs,
                                 &functions[i]);
    }
    invocation->functions = functions;
    invocation->device = (tc_device){TC_DEVICE_CUDA, request->device->ordinal};
    return status;
}

static tc_status load_code(const struct load_request *request, const struct blob *blob,
                           struct arena *arena, struct invocation *invocation)
{
    if ((request->device != NULL) != (blob->image.data != NULL)) {
        return fail(TC_ERROR_CORRUPT, "its code is not for the target on record; add it again");
    }
    struct code *code;
    TRY(code_lock(request, &code));
    tc_status status = library_load(code, request, ffi_imports);
    if (status == TC_OK && !code->abi_state) {
        status = make_program(code, request, blob, arena);
    }
    invocation->program = code->abi_state;
    invocation->device = (tc_device){TC_DEVICE_HOST, 0};
    if (status == TC_OK && request->device) {
        status = load_kernels(code, request, blob, invocation);
    }
    code_unlock(code);
    return status;
}

static tc_status load(const struct load_request *request, const void **state)
{
    const tc_entry *entry = request->entry;
    struct invocation *invocation = arena_array(request->arena, 1, sizeof *invocation);
    if (!invocation) {
        return fail_no_memory();
    }
    static _Atomic(uint64_t) last_serial;
    invocation->serial = atomic_fetch_add(&last_serial, 1) + 1;
    invocation->word_count = entry->signature->param_count;
    for (size_t i = 0; i < entry->signature->symbol_count; i++) {
        invocation->word_count += !entry->signature->symbols[i]->info.is_param;
    }

    struct arena arena = {0};
    struct library_facts facts;
    tc_status status =
        survey_file(entry, &request->binary->bytes, entry->info.launch, &arena, &facts);
    status = status == TC_ERROR_ARGUMENT ? TC_ERROR_CORRUPT : status;
    if (status == TC_OK) {
        status = invocation_plan(&facts.convention, request->arena, invocation);
    }
    if (status == TC_OK) {
        status = load_code(request, &facts.blob, &arena, invocation);
    }
    free(facts.blob.image.data);
    arena_free(&arena);
    *state = invocation;
    return status;
}

static tc_status launch_into(const void *state, const struct frame *frame,
                             const struct gpu_queue *queue)
{
    return invoke_onto(state, frame, queue, NULL);
}

const struct abi ffi_abi = {
    .name = "tvm-ffi",
    .recognises = recognises,
    .describe = describe,
    .check_host_code = library_check_stack,
    .load = load,
    .launch = invoke_or_replay,
    .launch_into = launch_into,
};
