#include "abi/ffi/needs.h"

#include <string.h>

#include "abi/ffi/runtime.h"

#define HANDLE_SUFFIX "_packed"

/* Each costs a walk over the symbols. */
enum { MAX_HANDLES = 2 * MAX_BLOB_KERNELS };

static tc_status fail_need(const char *name, size_t length)
{
    return fail(TC_ERROR_UNSUPPORTED,
                "its host code needs %.*s, which only TVM's runtime has; compile it with "
                "execution_backend=\"cython\"",
                (int)(length < 200 ? length : 200), name);
}

/* Host code from LLVM defines slots called __TVM..., which TVM's loader would fill. */
static bool is_left_to_tvm(const Elf64_Sym *symbol, const char *name)
{
    if (symbol->st_shndx != SHN_UNDEF) {
        return starts_with(name, "__TVM");
    }
    return starts_with(name, "TVM") || (starts_with(name, "_Z") && strstr(name, "3tvm"));
}

static tc_status check_symbols(const struct elf *elf, struct ffi_needs *needs)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *name = elf_symbol_name(elf, &elf->symbols[i]);
        if (is_left_to_tvm(&elf->symbols[i], name) && !library_find_import(ffi_imports, name)) {
            return fail_need(name, strlen(name));
        }
        needs->allocates_results |= same_text(name, FFI_ALLOCATES_RESULTS);
        needs->allocates_scratch |= same_text(name, FFI_ALLOCATES_SCRATCH);
    }
    return TC_OK;
}

/* The variable is called after the function, with '_' for each '.'. */
static bool is_handle_of(const char *variable, size_t length, const char *function)
{
    size_t i = 0;
    while (i < length && variable[i] == (function[i] == '.' ? '_' : function[i])) {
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
 * The host code keeps each function that it asks for in a static, NAME_packed. If the library has
 * been stripped of those names, an unknown function comes to light only when it is called.
 */
static tc_status check_handles(const struct elf *elf, const struct blob *blob)
{
    struct elf_section names = elf_find_section(elf, ".strtab");
    if (names.size == 0 || names.data[names.size - 1] != '\0') {
        return TC_OK;
    }
    int count = 0;
    for (const char *name = names.data; name < names.data + names.size; name += strlen(name) + 1) {
        if (!ends_with(name, HANDLE_SUFFIX)) {
            continue;
        }
        if (++count > MAX_HANDLES) {
            return fail(TC_ERROR_UNSUPPORTED, "its host code calls more than %d functions by name",
                        MAX_HANDLES);
        }
        if (elf_find_export(elf, name)) {
            continue;
        }
        const char *variable = name;
        if (starts_with(variable, "_ZL")) { /* as C++ spells a static */
            variable += strlen("_ZL") + strspn(variable + strlen("_ZL"), "0123456789");
        }
        size_t length = strlen(variable) - strlen(HANDLE_SUFFIX);
        if (!is_supplied(variable, length, blob)) {
            return fail_need(variable, length);
        }
    }
    return TC_OK;
}

tc_status ffi_read_needs(const struct elf *elf, const struct blob *blob, struct ffi_needs *needs)
{
    *needs = (struct ffi_needs){0};
    TRY(check_symbols(elf, needs));
    return check_handles(elf, blob);
}
