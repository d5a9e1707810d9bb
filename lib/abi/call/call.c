/* The init / call / get_last_error convention, for GPU and host kernels alike. */
#include <dlfcn.h>
#include <string.h>

#include "abi/call/native_call.h"
#include "abi/call/prototype.h"
#include "abi/cuda_imports.h"
#include "abi/exports.h"
#include "abi/library.h"

_Static_assert((int)MAX_C_ARGUMENTS <= (int)NATIVE_MAX_ARGUMENTS, "a plan holds any prototype");

struct callable {
    const void *call;
    const char *name;                    /* of that function */
    const char *(*get_last_error)(void); /* may be NULL */
    bool returns_void;
    struct native_plan plan;
};

static bool recognises(const struct bytes *file)
{
    return library_exports(file, "call");
}

static bool launches_through_driver(const struct elf *elf)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        if (starts_with(elf_symbol_name(elf, &elf->symbols[i]), "cuLaunch")) {
            return true;
        }
    }
    return false;
}

/*
 * Triton's ahead-of-time tools keep device code in arrays, and load it for themselves. That counts
 * above the empty fat binary that nvcc adds when it links.
 */
static tc_status read_own_cubins_target(const struct elf *elf, struct target *target)
{
    static const char *const sections[] = {".data", ".rodata", ".ldata", ".lrodata"};
    struct target found = {0};
    for (size_t i = 0; i < sizeof sections / sizeof sections[0]; i++) {
        struct elf_section section = elf_find_section(elf, sections[i]);
        TRY(fatbin_search(section.data, section.size, target_add_image, &found));
        TRY(cubin_search(section, target_add_image, &found));
    }
    if (!target_is_host(&found)) {
        *target = found;
    }
    return TC_OK;
}

static tc_status require_function(const struct elf *elf, struct token name)
{
    return exports_function(elf, name) ? TC_OK : fail_missing_function(elf, name);
}

/* None of this is asked of call(), since release 0.1 did not ask it. */
static tc_status describe_named(const struct elf *elf, const struct prototype *prototype,
                                struct target *target)
{
    TRY(prototype->uses_init ? require_function(elf, token_of("init")) : TC_OK);
    TRY(prototype->uses_last_error ? require_function(elf, token_of("get_last_error")) : TC_OK);
    TRY(launches_through_driver(elf) ? read_own_cubins_target(elf, target) : TC_OK);
    return cuda_check_target(elf, target);
}

static tc_status read_prototype(const tc_entry *entry, const char *launch,
                                struct prototype *prototype)
{
    if (launch) {
        TRY(prototype_parse(launch, prototype));
    } else {
        prototype_default(entry->signature, prototype);
    }
    return prototype_bind(prototype, entry->signature);
}

static tc_status describe(tc_entry *entry, const struct bytes *file, const char *launch)
{
    struct elf elf;
    struct prototype prototype;
    TRY(elf_parse(file, &elf));
    TRY(library_read_target(&elf, &entry->target));
    TRY(read_prototype(entry, launch, &prototype));
    TRY(require_function(&elf, prototype.name));
    bool is_named = prototype_is_named(&prototype);
    TRY(is_named ? describe_named(&elf, &prototype, &entry->target) : TC_OK);
    if (!target_is_host(&entry->target) && !prototype_has_stream(&prototype)) {
        return fail(TC_ERROR_ARGUMENT,
                    "prototype: a GPU kernel must take a cudaStream_t, or it would race with the "
                    "caller's work");
    }
    entry->info.abi = is_named ? function_abi.name : call_abi.name;
    entry->info.cpu = elf_cpu(&elf);
    entry->info.launch = prototype_print(&prototype, &entry->arena);
    return arena_status(&entry->arena);
}

/* All threads share the library's message, so it is copied at once and with a bound. */
__attribute__((cold)) static tc_status fail_kernel(const struct callable *callable,
                                                   const char *function, int result)
{
    const char *message = callable->get_last_error ? callable->get_last_error() : NULL;
    return fail(TC_ERROR_KERNEL, "%s() returned %d: %.1000s", function, result,
                message && message[0] ? message : "it gives no reason");
}

static tc_status bind_library(struct callable *callable, const struct prototype *prototype,
                              struct code *code, const struct load_request *request)
{
    callable->call = dlsym(code->library, callable->name);
    if (!callable->call) {
        return fail(TC_ERROR_CORRUPT, "the library does not export %s(); add it again",
                    callable->name);
    }
    if (prototype->uses_last_error) {
        void *get_last_error = library_own_symbol(code, request->binary, "get_last_error");
        memcpy(&callable->get_last_error, &get_last_error, sizeof get_last_error);
    }
    TRY(request->device ? library_load_kernels(code, request->binary) : TC_OK);
    if (!prototype->uses_init || code->here->is_initialised) {
        return TC_OK;
    }
    const void *init = library_own_symbol(code, request->binary, "init");
    if (init) {
        static const struct native_plan no_arguments;
        static const int64_t no_words[1];
        int result = native_call(init, &no_arguments, no_words);
        if (result != 0 && !prototype->init_returns_void) {
            return fail_kernel(callable, "init", result);
        }
    }
    code->here->is_initialised = true;
    return TC_OK;
}

static void plan_call(struct callable *callable, const struct prototype *prototype)
{
    callable->returns_void = prototype->returns_void;
    for (size_t i = 0; i < prototype->count; i++) {
        const struct c_argument *argument = &prototype->arguments[i];
        /* CUDA's 16-bit reals are structs around an integer, and travel as one. */
        bool is_real = argument->kind == C_REAL && argument->dtype.bits >= 32;
        native_plan_add(&callable->plan, (uint16_t)argument->slot, is_real);
    }
}

static tc_status load(const struct load_request *request, const void **state)
{
    struct callable *callable = arena_array(request->arena, 1, sizeof *callable);
    if (!callable) {
        return fail_no_memory();
    }
    struct prototype prototype;
    tc_status status = read_prototype(request->entry, request->entry->info.launch, &prototype);
    if (status != TC_OK) {
        return TC_ERROR_CORRUPT;
    }
    plan_call(callable, &prototype);
    callable->name =
        arena_substring(request->arena, prototype.name.text, (size_t)prototype.name.length);
    TRY(arena_status(request->arena));

    struct code *code;
    status = code_lock(request, BOUND_AS_LINKED, &code);
    if (status != TC_OK) {
        return status;
    }
    status = library_load(code, request, NULL);
    if (status == TC_OK) {
        status = bind_library(callable, &prototype, code, request);
    }
    code_unlock(code);
    *state = callable;
    return status;
}

HOT static tc_status launch(const void *state, const struct frame *frame)
{
    const struct callable *callable = state;
    int result = native_call(callable->call, &callable->plan, frame->words);
    return result == 0 || callable->returns_void ? TC_OK
                                                 : fail_kernel(callable, callable->name, result);
}

const struct abi call_abi = {
    .name = "call",
    .recognises = recognises,
    .describe = describe,
    .check_host_code = library_check_stack,
    .load = load,
    .launch = launch,
};

const struct abi function_abi = {
    .name = "function",
    .recognises = recognises,
    .describe = describe,
    .check_host_code = library_check_stack,
    .load = load,
    .launch = launch,
};
