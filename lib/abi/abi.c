#include "abi/abi.h"

#include <string.h>

#include "abi/call/prototype.h"
#include "abi/exports.h"
#include "abi/hip.h"

static const struct abi *const abis[] = {&call_abi,     &ffi_abi,    &cubin_abi,       &program_abi,
                                         &function_abi, &module_abi, &ffi_function_abi};

enum { ABI_COUNT = sizeof abis / sizeof abis[0] };

tc_status abi_find(const char *name, const struct abi **abi)
{
    for (size_t i = 0; i < ABI_COUNT; i++) {
        if (strcmp(abis[i]->name, name) == 0) {
            *abi = abis[i];
            return TC_OK;
        }
    }
    return fail(TC_ERROR_UNSUPPORTED, "this libtilecache does not know the ABI '%s'; upgrade it",
                name);
}

const struct abi *abi_choose(const struct bytes *file, const char *launch)
{
    struct elf elf;
    if (launch && is_shared_library(file, &elf)) {
        if (is_prototype(launch)) {
            return &call_abi;
        }
        if (ffi_abi.recognises(file)) {
            return &ffi_abi;
        }
    }
    for (size_t i = 0; i < ABI_COUNT; i++) {
        if (abis[i]->recognises(file)) {
            return abis[i];
        }
    }
    return NULL;
}

/* `was_kernel` says that a producer or a record took the file for one, so that it is damaged. */
static tc_status explain_unrecognised(const struct bytes *file, bool was_kernel)
{
    if (!elf_has_magic(file)) {
        return was_kernel ? fail(TC_ERROR_CORRUPT,
                                 "it is not an ELF file; expected a kernel library or a cubin")
                          : fail(TC_ERROR_UNSUPPORTED,
                                 "it is no shared library, cubin, fat binary or PTX; if it is "
                                 "source, compile it first, as with nvcc -cubin");
    }
    struct elf elf;
    tc_status status = elf_parse(file, &elf);
    if (status != TC_OK) {
        return fail(status, "%s; expected a kernel library or a cubin", tc_last_error());
    }
    if (!is_shared_library(file, &elf)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it is not a shared library that exports call(); build it with -shared -fPIC");
    }
    return fail_missing_function(&elf, token_of("call"));
}

/* The canonical form may be the longer one, and is what readers will see. */
static tc_status describe_by(const struct abi *abi, tc_entry *entry, const struct bytes *file,
                             const char *launch)
{
    entry->info.abi = abi->name;
    TRY(entry_check_launch(launch));
    TRY(abi->describe(entry, file, launch));
    TRY(hip_check_target(file, &entry->target));
    return entry_check_launch(entry->info.launch);
}

tc_status abi_describe(tc_entry *entry, const struct bytes *file, const char *launch)
{
    const struct abi *abi = abi_choose(file, launch);
    return abi ? describe_by(abi, entry, file, launch)
               : explain_unrecognised(file, entry->info.producer != NULL);
}

static tc_status check_stored(const struct abi *abi, const tc_entry *entry,
                              const struct bytes *file)
{
    const struct abi *chosen = abi_choose(file, entry->info.launch);
    if (!chosen || chosen->load != abi->load) {
        return explain_unrecognised(file, true);
    }
    if (abi->check_stored) {
        return abi->check_stored(entry, file);
    }
    tc_entry again = {.signature = entry->signature, .target = entry->target};
    tc_status status = abi->describe(&again, file, entry->info.launch);
    arena_free(&again.arena);
    return status;
}

tc_status abi_describe_copy(tc_entry *copy, const tc_entry *stored, const struct bytes *file)
{
    const struct abi *abi;
    TRY(abi_find(stored->info.abi, &abi));
    TRY(check_stored(abi, stored, file));
    copy->info.abi = abi->name;
    copy->info.launch = arena_string(&copy->arena, stored->info.launch);
    copy->info.cpu = arena_string(&copy->arena, stored->info.cpu);
    return arena_status(&copy->arena);
}

tc_status abi_check(const struct abi *abi, const tc_entry *entry, const struct binary *binary)
{
    tc_status status = check_stored(abi, entry, &binary->bytes);
    if (status == TC_OK && abi->check_host_code) {
        status = abi->check_host_code(&binary->bytes);
    }
    status = status == TC_ERROR_ARGUMENT ? TC_ERROR_CORRUPT : status;
    return status == TC_OK ? TC_OK : fail_within(status, "%s", binary->artifact->path);
}
