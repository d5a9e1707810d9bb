/* Loads a verified shared library so that it runs its own code and nobody else's. */
#ifndef TC_ABI_LIBRARY_H
#define TC_ABI_LIBRARY_H

#include "abi/code.h"

/* Whether the file is a shared library that defines `symbol`. */
bool library_exports(const struct bytes *file, const char *symbol);

/* Refuses a file on a noexec mount, unless it may be copied. */
tc_status library_check_mount(const struct binary *binary, bool copy_if_noexec, bool *is_noexec);

/* Refuses a library that needs an executable stack. */
tc_status library_check_stack(const struct bytes *file);

typedef void (*any_function)(void);

/* A function of ours that stands in for one that a library leaves undefined. */
struct library_import {
    const char *name;
    any_function function;
};

/* `imports` is NULL, or ends with an item that has no name. */
const struct library_import *library_find_import(const struct library_import *imports,
                                                 const char *name);

/* Sets `code->library`, unless it is set already. The code must be locked. */
tc_status library_load(struct code *code, const struct load_request *request,
                       const struct library_import *imports);

/* NULL unless the loaded library itself defines the symbol; dlsym also searches what it needs. */
void *library_own_symbol(const struct code *code, const struct binary *binary, const char *name);

/* Spares the first launch what it can of the CUDA runtime's lazy loading. */
tc_status library_load_kernels(const struct code *code, const struct binary *binary);

#endif
