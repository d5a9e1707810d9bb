/* What the parameters of an nvrtc launcher's call() are in the signature. */
#ifndef TC_SOURCES_TILELANG_LAUNCHER_NAMES_H
#define TC_SOURCES_TILELANG_LAUNCHER_NAMES_H

#include "sources/tilelang/backend.h"
#include "sources/tilelang/launcher.h"

/*
 * Names the entry's parameters, and adds a variable for each stride. `names` gets an item for each
 * parameter of call(). Fails with TC_ERROR_UNSUPPORTED unless all the files agree.
 */
tc_status launcher_name_params(const struct launcher *launcher, struct tilelang_files *files,
                               const char ***names);

/* The place of the word among the parameters of call(), or their count. */
size_t launcher_find_param(const struct launcher *launcher, struct token word);

/* The text of a field such as "_boxDim" of a tensor map, or "". */
const char *launcher_map_field(const struct launcher *launcher, const char *map, const char *field,
                               struct arena *arena);

/* What TileLang calls the type that ctypes calls so, or NULL. */
const char *launcher_dtype(const char *type);

#endif
