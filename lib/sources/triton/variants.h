/*
 * Triton drops the arguments that were None or 1. So two entries of one function can take the same
 * kinds of argument, and yet mean different ones by them.
 */
#ifndef TC_SOURCES_TRITON_VARIANTS_H
#define TC_SOURCES_TRITON_VARIANTS_H

#include "model/entry.h"

bool is_triton_entry(const tc_entry *entry);

/* Fails with TC_ERROR_ARGUMENT unless two of its entries are known to take the same arguments. */
tc_status triton_check_variants(const char *name, const tc_entry *a, const tc_entry *b);

#endif
