/* Loads a verified shared library so that it runs its own code and nobody else's. */
#ifndef TC_ABI_LIBRARY_H
#define TC_ABI_LIBRARY_H

#include "abi/code.h"
#include "base/elf.h"

/* Whether the file is a shared library that defines `symbol`. */
bool library_exports(const struct bytes *file, const char *symbol);

/* Whether the loader would load a library of that name along with this one. */
bool library_needs(const struct elf *elf, const char *name);

/* Reads what the library's own CUDA code is built for. The target stays as it is if it has none. */
tc_status library_read_target(const struct elf *elf, struct target *target);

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

/* A library that we stand in for, so that it need not be installed. */
struct library_runtime {
    const char *name;
    const struct library_import *imports; /* the last has no name */
};

const struct library_import *library_find_import(const struct library_import *imports,
                                                 const char *name);

/* Sets `code->library`, unless it is set already. The code must be locked. `runtime` may be NULL.
 */
tc_status library_load(struct code *code, const struct load_request *request,
                       const struct library_runtime *runtime);

/* NULL unless the loaded library itself defines the symbol; dlsym also searches what it needs. */
void *library_own_symbol(const struct code *code, const struct binary *binary, const char *name);

/* Spares the first launch what it can of the CUDA runtime's lazy loading, once a device. */
tc_status library_load_kernels(struct code *code, const struct binary *binary);

#endif
