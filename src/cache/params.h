/* Questions about an entry's parameters and symbols. */
#ifndef TOOL_CACHE_PARAMS_H
#define TOOL_CACHE_PARAMS_H

#include <stdbool.h>

#include <tilecache/inspect.h>

size_t count_params(const tc_entry *entry);
size_t count_symbols(const tc_entry *entry);

/* `index` may be NULL. */
const tc_param_info *find_param(const tc_entry *entry, const char *name, size_t *index);
const tc_symbol_info *find_symbol(const tc_entry *entry, const char *name, size_t *index);

bool takes_memory(const tc_param_info *param);

/* NULL for a number, which has no role. */
const char *role_name(const tc_param_info *param);

bool shape_mentions(const tc_param_info *param, const char *symbol);
bool is_in_a_shape(const tc_entry *entry, const char *symbol);
bool strides_mention(const tc_param_info *param, const char *symbol);

/* The length of the name or number at the start of an expression, or 0. */
size_t word_length(const char *expression);

#define DTYPE_INPUT "dtype"

/* The first that has a dtype, by which a list of shapes tells calls apart; or NULL. */
const tc_param_info *first_tensor(const tc_entry *entry);

/* Whether `name` asks for that dtype, and is not the entry's own name for something. */
bool names_the_dtype(const tc_entry *entry, const char *name);

#endif
