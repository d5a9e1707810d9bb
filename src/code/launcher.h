/* Writes a function that launches an entry, given its data pointers and the sizes that vary. */
#ifndef TOOL_CODE_LAUNCHER_H
#define TOOL_CODE_LAUNCHER_H

#include <tilecache.h>

/* The code is both C and C++. It finds the entry by `lookup_name`. */
const char *launcher_code(const tc_entry *entry, const char *lookup_name);

#endif
