/* Writes a function that launches an entry, given its data pointers and the sizes that vary. */
#ifndef TOOL_CODE_LAUNCHER_H
#define TOOL_CODE_LAUNCHER_H

#include "../cache/entries.h"

/* The code is both C and C++, and dispatches `lookup_name`. NULL if no one function serves all. */
const char *launcher_code(const struct entries *variants, const char *lookup_name);

#endif
