#include "abi/ffi/exports.h"

#include <string.h>

#include "abi/ffi/names.h"
#include "base/text.h"

enum { MAX_LISTED_EXPORTS = 24 };

/* NULL if the symbol is something else, such as the data that tvm-ffi puts beside the functions. */
static const char *function_of(const struct elf *elf, const Elf64_Sym *symbol)
{
    const char *name = elf_symbol_name(elf, symbol);
    if (symbol->st_shndx == SHN_UNDEF || !starts_with(name, FFI_EXPORT_PREFIX)) {
        return NULL;
    }
    name += strlen(FFI_EXPORT_PREFIX);
    bool is_reserved = starts_with(name, "_library_") || starts_with(name, "_metadata_") ||
                       starts_with(name, "_doc_");
    return is_reserved ? NULL : name;
}

bool ffi_has_exports(const struct elf *elf)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        if (function_of(elf, &elf->symbols[i])) {
            return true;
        }
    }
    return false;
}

const char *ffi_find_export(const struct elf *elf, struct token function)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *name = function_of(elf, &elf->symbols[i]);
        if (name && token_is(function, name)) {
            return name - strlen(FFI_EXPORT_PREFIX);
        }
    }
    return NULL;
}

void ffi_list_exports(const struct elf *elf)
{
    size_t count = 0;
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *name = function_of(elf, &elf->symbols[i]);
        if (name && ++count <= MAX_LISTED_EXPORTS) {
            error_append("%s%.100s", count == 1 ? "; it exports " : ", ", name);
        }
    }
    if (count > MAX_LISTED_EXPORTS) {
        error_append(" and %zu more", count - MAX_LISTED_EXPORTS);
    }
}
