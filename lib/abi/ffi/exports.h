/* The functions that a library offers through tvm-ffi. */
#ifndef TC_ABI_FFI_EXPORTS_H
#define TC_ABI_FFI_EXPORTS_H

#include "base/elf.h"
#include "model/lexer.h"

bool ffi_has_exports(const struct elf *elf);

/* The symbol's whole name, which lies in the file, or NULL if there is no such function. */
const char *ffi_find_export(const struct elf *elf, struct token function);

/* Adds the functions' names to the last error. */
void ffi_list_exports(const struct elf *elf);

#endif
