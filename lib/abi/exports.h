/* The functions that a library offers by name. */
#ifndef TC_ABI_EXPORTS_H
#define TC_ABI_EXPORTS_H

#include "base/elf.h"
#include "model/lexer.h"

/* If it is, `library` then describes it. */
bool is_shared_library(const struct bytes *file, struct elf *library);

bool exports_function(const struct elf *library, struct token name);

/* Fails with TC_ERROR_UNSUPPORTED, and says what it exports and how to call that. */
tc_status fail_missing_function(const struct elf *library, struct token name);

#endif
