#include "abi/exports.h"

#include "abi/ffi/exports.h"

enum { MAX_EXPORTS_SHOWN = 8 };

bool is_shared_library(const struct bytes *file, struct elf *library)
{
    return elf_parse(file, library) == TC_OK && library->header->e_type == ET_DYN;
}

/* NULL unless the symbol is a function that the library defines. Assembly may give it no type. */
static const char *function_name(const struct elf *library, size_t index)
{
    const Elf64_Sym *symbol = &library->symbols[index];
    int type = ELF64_ST_TYPE(symbol->st_info);
    bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
    return is_code && symbol->st_shndx != SHN_UNDEF ? elf_symbol_name(library, symbol) : NULL;
}

bool exports_function(const struct elf *library, struct token name)
{
    for (size_t i = 0; i < library->symbol_count; i++) {
        const char *own = function_name(library, i);
        if (own && token_is(name, own)) {
            return true;
        }
    }
    return false;
}

static void append_functions(const struct elf *library)
{
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < library->symbol_count; i++) {
        const char *name = function_name(library, i);
        /* Names that start with an underscore are C++'s, the compiler's or tvm-ffi's. */
        if (name && name[0] != '_' && count++ < MAX_EXPORTS_SHOWN) {
            error_append("%s %.100s", first ? "," : ". It exports", name);
            first = first ? first : name;
        }
    }
    if (count > MAX_EXPORTS_SHOWN) {
        error_append(" and %zu more", count - MAX_EXPORTS_SHOWN);
    }
    if (first) {
        error_append("; to call one, give its prototype as the launch description, as in "
                     "'int %.100s(float *x, int n, cudaStream_t stream)'",
                     first);
    }
}

tc_status fail_missing_function(const struct elf *library, struct token name)
{
    error_set("the library does not export %.*s(), which C++ must declare extern \"C\"",
              name.length, name.text);
    append_functions(library);
    if (ffi_has_exports(library)) {
        error_append(". A function of tvm-ffi is called with no types, as in 'NAME(x, y)'");
        ffi_list_exports(library);
    }
    return TC_ERROR_UNSUPPORTED;
}
