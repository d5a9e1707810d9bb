/*
 * The name under which debuggers and backtraces find a loaded library.
 *
 * The loader records the path that it was given, which is that of a descriptor. Once that is closed
 * and reused, a debugger would read a pipe or a socket of the program, and hang. So the record is
 * changed to a name that lasts: the binary's own file, or else a descriptor that is kept open.
 */
#ifndef TC_ABI_DEBUG_NAME_H
#define TC_ABI_DEBUG_NAME_H

#include "abi/code.h"

/* Makes room for the name beforehand, since nothing may fail once the library is loaded. */
tc_status debug_name_reserve(const struct binary *binary, char **name);

/* Takes `name` over. `fd` is what the code's library was loaded from, and is still open. */
void debug_name_give(struct code *code, const struct binary *binary, int fd, char *name);

#endif
