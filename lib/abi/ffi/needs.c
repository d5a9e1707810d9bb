#include "abi/ffi/needs.h"

#include <string.h>

#include "abi/cuda_imports.h"
#include "abi/ffi/names.h"
#include "abi/ffi/runtime.h"
#include "abi/hip.h"

#define C_HANDLE_SUFFIX "_packed"
#define LLVM_HANDLE_PREFIX ".tvm_func."

/* Each costs a walk over the symbols. */
enum { MAX_HANDLES = 2 * MAX_BLOB_KERNELS };

static tc_status fail_need(const char *name, size_t length)
{
    return fail(TC_ERROR_UNSUPPORTED,
                "its host code needs %.*s, which only TVM's runtime has; build it without "
                "the code that calls that, or in TileLang with execution_backend=\"cython\"",
                (int)(length < 200 ? length : 200), name);
}

static bool is_writable_pointer(const struct elf *elf, const Elf64_Sym *symbol)
{
    return symbol->st_size == sizeof(any_function) && symbol->st_shndx < elf->header->e_shnum &&
           (elf->sections[symbol->st_shndx].sh_flags & SHF_WRITE);
}

static bool is_of_tvm(const char *name)
{
    return starts_with(name, "TVM") || (starts_with(name, "_Z") && strstr(name, "3tvm"));
}

static tc_status note_import(const char *name, struct ffi_needs *needs, bool *finds_functions)
{
    if (is_of_tvm(name) && !library_find_import(ffi_runtime.imports, name)) {
        return fail_need(name, strlen(name));
    }
    needs->allocates_results |= same_text(name, FFI_ALLOCATES_RESULTS);
    needs->allocates_scratch |= same_text(name, FFI_ALLOCATES_SCRATCH);
    needs->is_cxx |= same_text(name, FFI_RAISES_OBJECT);
    needs->gets_stream |= same_text(name, FFI_GETS_STREAM);
    *finds_functions |=
        same_text(name, FFI_FINDS_FUNCTION) || same_text(name, FFI_FINDS_FUNCTION_FORMERLY);
    return TC_OK;
}

static tc_status check_symbols(const struct elf *elf, struct ffi_needs *needs,
                               bool *finds_functions)
{
    bool uses_cute = false;
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        const char *name = elf_symbol_name(elf, symbol);
        if (symbol->st_shndx == SHN_UNDEF) {
            uses_cute |= same_text(name, CUTE_RUNTIME_IMPORT);
            TRY(note_import(name, needs, finds_functions));
        } else if (starts_with(name, FFI_SLOT_PREFIX "TVM")) {
            TRY(is_writable_pointer(elf, symbol)
                    ? note_import(name + strlen(FFI_SLOT_PREFIX), needs, finds_functions)
                    : fail_need(name, strlen(name)));
        }
    }
    if (uses_cute && !library_needs(elf, CUTE_RUNTIME)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it calls CuTe DSL's runtime, but is not linked with " CUTE_RUNTIME
                    "; give `tilecache add` the object file, or link it with that library");
    }
    return TC_OK;
}

/* The variable is called after the function, but C has '_' for each '.'. */
static bool is_handle_of(const char *variable, size_t length, const char *function)
{
    size_t i = 0;
    while (i < length &&
           (variable[i] == function[i] || (variable[i] == '_' && function[i] == '.'))) {
        i++;
    }
    return i == length && function[i] == '\0';
}

static bool is_supplied(const char *variable, size_t length, const struct blob *blob)
{
    for (size_t i = 0; i < blob->kernel_count; i++) {
        if (is_handle_of(variable, length, blob->kernels[i].launch.name)) {
            return true;
        }
    }
    for (const struct ffi_function *builtin = ffi_builtins; builtin->name; builtin++) {
        if (is_handle_of(variable, length, builtin->name)) {
            return true;
        }
    }
    return false;
}

/*
 * The host code keeps each function that it asks for in a static, NAME_packed or .tvm_func.NAME. If
 * the library has been stripped of those names, an unknown function comes to light only when it is
 * called.
 */
static tc_status check_handles(const struct elf *elf, const struct blob *blob)
{
    struct elf_section names = elf_find_section(elf, ".strtab");
    if (names.size == 0 || names.data[names.size - 1] != '\0') {
        return TC_OK;
    }
    int count = 0;
    for (const char *name = names.data; name < names.data + names.size; name += strlen(name) + 1) {
        bool is_from_llvm = starts_with(name, LLVM_HANDLE_PREFIX);
        if (!is_from_llvm && !ends_with(name, C_HANDLE_SUFFIX)) {
            continue;
        }
        if (++count > MAX_HANDLES) {
            return fail(TC_ERROR_UNSUPPORTED, "its host code calls more than %d functions by name",
                        MAX_HANDLES);
        }
        if (elf_find_export(elf, name)) {
            continue;
        }
        const char *variable = is_from_llvm ? name + strlen(LLVM_HANDLE_PREFIX) : name;
        if (starts_with(variable, "_ZL")) { /* as C++ spells a static */
            variable += strlen("_ZL") + strspn(variable + strlen("_ZL"), "0123456789");
        }
        size_t length = strlen(variable) - (is_from_llvm ? 0 : strlen(C_HANDLE_SUFFIX));
        if (!is_supplied(variable, length, blob)) {
            return fail_need(variable, length);
        }
    }
    return TC_OK;
}

tc_status ffi_read_needs(const struct elf *elf, const struct blob *blob, struct ffi_needs *needs)
{
    *needs = (struct ffi_needs){0};
    bool finds_functions = blob->image.data != NULL;
    TRY(check_symbols(elf, needs, &finds_functions));
    needs->calls_gpu = cuda_is_imported(elf) || hip_is_imported(elf);
    needs->launches_for_itself =
        needs->gets_stream || needs->calls_gpu || elf_find_section(elf, ".nv_fatbin").data;
    /* In C++, it may be another of the library's functions that allocates. */
    needs->allocates_results &= !needs->is_cxx;
    return finds_functions ? check_handles(elf, blob) : TC_OK;
}

static bool is_first_releases_import(const char *name)
{
    static const char *const names[] = {
        FFI_FINDS_FUNCTION_FORMERLY, "TVMFFIFunctionCall", "TVMFFIErrorSetRaisedFromCStr",
        FFI_ALLOCATES_RESULTS,       "TVMFFIObjectDecRef", FFI_ALLOCATES_SCRATCH,
        "TVMBackendFreeWorkspace",
    };
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (same_text(name, names[i])) {
            return true;
        }
    }
    return false;
}

/* Even a stripped library spells out each function that it asks for. */
static bool asks_for(const struct elf *elf, const char *function)
{
    struct elf_section constants = elf_find_section(elf, ".rodata");
    return constants.data && memmem(constants.data, constants.size, function, strlen(function) + 1);
}

bool ffi_needs_suit_first_release(const struct elf *elf, const struct blob *blob)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *name = elf_symbol_name(elf, &elf->symbols[i]);
        bool is_new = elf->symbols[i].st_shndx == SHN_UNDEF
                          ? is_of_tvm(name) && !is_first_releases_import(name)
                          : starts_with(name, FFI_SLOT_PREFIX "TVM");
        if (is_new) {
            return false;
        }
    }
    /* That release checked the handles even of a library that finds no function by name. */
    return !asks_for(elf, FFI_GETS_DEVICE) && !asks_for(elf, FFI_GETS_MAPPED_ADDRESS) &&
           check_handles(elf, blob) == TC_OK;
}
