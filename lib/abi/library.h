/* Loads a verified shared library so that it runs its own code and nobody else's. */
#ifndef TC_ABI_LIBRARY_H
#define TC_ABI_LIBRARY_H

#include "abi/code.h"

/* Whether the file is a shared library that defines `symbol`. */
bool library_exports(const struct bytes *file, const char *symbol);

/* Sets `code->library`, unless it is set already. The code must be locked. */
tc_status library_load(struct code *code, const struct load_request *request);

/* NULL unless the loaded library itself defines the symbol; dlsym also searches what it needs. */
void *library_own_symbol(const struct code *code, const char *name);

#endif
