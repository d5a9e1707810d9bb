/*
 * A library that exports functions through tvm-ffi. TVM and TileLang embed a module of kernels in
 * it, which we launch. Other producers' host code launches for itself.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/cuda_imports.h"
#include "abi/exports.h"
#include "abi/ffi/exports.h"
#include "abi/ffi/launch_replay.h"
#include "abi/hip.h"
#include "base/code_object.h"
#include "base/offload_bundle.h"

/* All that can be read from the file. Free the blob's image whatever the result. */
struct library_facts {
    struct elf elf;
    struct blob blob;
    struct ffi_needs needs;
    struct convention convention;
    const char *symbol; /* of the function that the convention names */
};

static bool recognises(const struct bytes *file)
{
    struct elf elf;
    return is_shared_library(file, &elf) && ffi_has_exports(&elf);
}

static tc_status choose_function(const tc_entry *entry, const char *launch,
                                 struct library_facts *facts)
{
    struct convention *convention = &facts->convention;
    if (launch) {
        TRY(convention_parse(launch, entry->signature, convention));
    } else {
        convention_default(entry->signature, facts->needs.allocates_results,
                           facts->needs.allocates_scratch, convention);
    }
    facts->symbol = ffi_find_export(&facts->elf, convention->function);
    if (facts->symbol) {
        return TC_OK;
    }
    return launch ? fail(TC_ERROR_ARGUMENT, "launch: it has no function '%.*s'",
                         convention->function.length, convention->function.text)
                  : fail(TC_ERROR_ARGUMENT, "say which function to call and how, as in --launch "
                                            "'NAME(x, y, none, 1e-5)'");
}

static tc_status check_allocations(struct ffi_needs needs, const struct convention *convention)
{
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
    facts->blob = (struct blob){0};
    TRY(elf_parse(file, &facts->elf));
    TRY(blob_read(&facts->elf, arena, &facts->blob));
    TRY(ffi_read_needs(&facts->elf, &facts->blob, &facts->needs));
    tc_status status = choose_function(entry, launch, facts);
    if (status != TC_OK) {
        ffi_list_exports(&facts->elf);
        return status;
    }
    return check_allocations(facts->needs, &facts->convention);
}

static tc_status read_blob_target(const struct blob *blob, struct target *target)
{
    const struct bytes *image = &blob->image;
    *target = (struct target){0};
    if (elf_has_magic(image)) {
        struct elf elf;
        TRY(elf_parse(image, &elf));
        struct gpu_image gpu;
        TRY(elf_read_gpu(&elf, &gpu));
        return target_add_image(gpu, target);
    }
    if (offload_bundle_has_magic(image->data, image->size)) {
        TRY(hip_add_targets(image->data, image->size, target));
        return target_is_host(target) ? fail(TC_ERROR_CORRUPT, "its offload bundle is empty")
                                      : TC_OK;
    }
    if (fatbin_visit(image->data, image->size, target_add_image, target) != TC_OK ||
        target_is_host(target)) {
        return fail(
            TC_ERROR_UNSUPPORTED, "%s",
            !blob->is_source
                ? "its device code is neither a cubin nor a fat binary"
                : "it holds only CUDA source, as TVM writes when it finds no driver; "
                  "compile it again inside `with target:`, with TVM_CUDA_COMPILE_MODE=nvcc, "
                  "and with the toolkit's stubs/libcuda.so on LD_LIBRARY_PATH under the "
                  "name libcuda.so.1");
    }
    return TC_OK;
}

static bool takes_stream(const struct library_facts *facts)
{
    return facts->needs.gets_stream || convention_has_stream(&facts->convention);
}

/* A library with no device code keeps the target that it was given, if it could use a GPU. */
static tc_status read_target(const struct library_facts *facts, struct target *target)
{
    struct target own = {0};
    TRY(library_read_target(&facts->elf, &own));
    bool has_blob = facts->blob.image.data != NULL;
    bool uses_gpu_itself = facts->needs.calls_gpu || (!has_blob && !target_is_host(&own));
    if (uses_gpu_itself && !takes_stream(facts)) {
        return fail(TC_ERROR_ARGUMENT,
                    "launch: it never asks for the stream, so it would race with the caller's "
                    "work; pass it `stream`, or have it call " FFI_GETS_STREAM);
    }
    if (has_blob) {
        TRY(read_blob_target(&facts->blob, target));
        return target_is_host(&own) || target_intersect(target, &own)
                   ? TC_OK
                   : fail(TC_ERROR_UNSUPPORTED, "its kernels are built for different GPUs; build "
                                                "them all for one");
    }
    if (!target_is_host(&own) || !takes_stream(facts)) {
        *target = own;
    }
    return cuda_check_target(&facts->elf, target);
}

/* That release would choose any other entry, and then call it damaged or fail to load it. */
static bool suits_first_release(const struct library_facts *facts)
{
    struct elf cubin;
    const struct bytes *image = &facts->blob.image;
    if (elf_has_magic(image) && elf_parse(image, &cubin) == TC_OK && !elf_is_aligned(&cubin)) {
        return false;
    }
    return !facts->needs.launches_for_itself &&
           convention_suits_first_release(&facts->convention) &&
           ffi_needs_suit_first_release(&facts->elf, &facts->blob);
}

static tc_status describe(tc_entry *entry, const struct bytes *file, const char *launch)
{
    struct arena scratch = {0};
    struct library_facts facts;
    tc_status status = survey_file(entry, file, launch, &scratch, &facts);
    if (status == TC_OK) {
        status = read_target(&facts, &entry->target);
    }
    if (status == TC_OK) {
        entry->info.abi = suits_first_release(&facts) ? ffi_abi.name : ffi_function_abi.name;
        entry->info.cpu = elf_cpu(&facts.elf);
        entry->info.launch = convention_print(&facts.convention, &entry->arena);
        status = arena_status(&entry->arena);
    }
    free(facts.blob.image.data);
    arena_free(&scratch);
    return status;
}

/* Release 0.1 asked no library for a stream or a target, and what it stored still loads. */
static tc_status check_stored(const tc_entry *entry, const struct bytes *file)
{
    struct arena scratch = {0};
    struct library_facts facts;
    struct target target;
    tc_status status = survey_file(entry, file, entry->info.launch, &scratch, &facts);
    if (status == TC_OK && facts.blob.image.data) {
        status = read_blob_target(&facts.blob, &target);
    }
    free(facts.blob.image.data);
    arena_free(&scratch);
    return status;
}

/* Points the slots of host code from LLVM at our functions, as TVM's loader would. */
static void fill_slots(const struct code *code, const struct elf *elf)
{
    for (const struct library_import *import = ffi_runtime.imports; import->name; import++) {
        char name[64];
        snprintf(name, sizeof name, FFI_SLOT_PREFIX "%s", import->name);
        any_function *slot = elf_find_export(elf, name) ? dlsym(code->library, name) : NULL;
        if (slot) {
            *slot = import->function;
        }
    }
}

/* On success the program has taken over the arena, which holds the blob's kernels. */
static tc_status make_program(struct code *code, const struct library_facts *facts,
                              struct arena *arena)
{
    const struct blob *blob = &facts->blob;
    struct ffi_program *program = arena_array(arena, 1, sizeof *program);
    struct ffi_function *kernels = arena_array(arena, blob->kernel_count, sizeof *kernels);
    if (!program || !kernels) {
        return fail_no_memory();
    }
    for (size_t i = 0; i < blob->kernel_count; i++) {
        const struct blob_kernel *kernel = &blob->kernels[i];
        kernels[i] = (struct ffi_function){kernel->launch.name, ffi_launch_kernel, kernel, i};
    }
    fill_slots(code, &facts->elf);
    *program = (struct ffi_program){facts->needs, kernels, blob->kernel_count, *arena};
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
    return status;
}

static tc_status prepare_device(struct code *code, const struct load_request *request,
                                const struct library_facts *facts, struct invocation *invocation)
{
    const struct device *device = request->device;
    invocation->device = (tc_device){device->runtime->device_type, device->ordinal};
    invocation->sees_all_launches =
        facts->blob.image.data && !facts->needs.launches_for_itself && !takes_stream(facts);
    /* Only launch_into can reach another runtime than CUDA, and it needs to see every launch. */
    if (device->runtime != &cuda_runtime && facts->blob.image.data &&
        !invocation->sees_all_launches) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it both embeds a module for HIP and launches for itself; export the two "
                    "kinds of kernel as separate libraries");
    }
    TRY(invocation->sees_all_launches ? TC_OK : library_load_kernels(code, request->binary));
    return facts->blob.image.data ? load_kernels(code, request, &facts->blob, invocation) : TC_OK;
}

static tc_status bind_library(struct code *code, const struct load_request *request,
                              const struct library_facts *facts, struct arena *arena,
                              struct invocation *invocation)
{
    TRY(library_load(code, request, &ffi_runtime));
    TRY(code->abi_state ? TC_OK : make_program(code, facts, arena));
    void *function = dlsym(code->library, facts->symbol);
    if (!function) {
        return fail(TC_ERROR_CORRUPT, "%s does not export %s; add it again",
                    request->binary->artifact->path, facts->symbol);
    }
    memcpy(&invocation->function, &function, sizeof function);
    invocation->program = code->abi_state;
    invocation->lends_tensors = facts->needs.is_cxx;
    invocation->device = (tc_device){TC_DEVICE_HOST, 0};
    return request->device ? prepare_device(code, request, facts, invocation) : TC_OK;
}

static tc_status load_code(const struct load_request *request, const struct library_facts *facts,
                           struct arena *arena, struct invocation *invocation)
{
    bool has_blob = facts->blob.image.data != NULL;
    if (request->device ? !has_blob && !takes_stream(facts) : has_blob) {
        return fail(TC_ERROR_CORRUPT, "its code is not for the target on record; add it again");
    }
    struct code *code;
    TRY(code_lock(request, BOUND_TO_OUR_FFI, &code));
    tc_status status = bind_library(code, request, facts, arena, invocation);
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
        status = load_code(request, &facts, &arena, invocation);
    }
    free(facts.blob.image.data);
    arena_free(&arena);
    *state = invocation;
    return status;
}

static bool can_launch_into(const void *state)
{
    const struct invocation *invocation = state;
    return invocation->sees_all_launches;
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
    .check_stored = check_stored,
    .check_host_code = library_check_stack,
    .load = load,
    .launch = invoke_or_replay,
    .launch_into = launch_into,
    .can_launch_into = can_launch_into,
};

const struct abi ffi_function_abi = {
    .name = "tvm-ffi-function",
    .recognises = recognises,
    .describe = describe,
    .check_host_code = library_check_stack,
    .load = load,
    .launch = invoke_or_replay,
    .launch_into = launch_into,
    .can_launch_into = can_launch_into,
};
