/* Structs that callers fill, which start with their size and grow between releases. */
#ifndef TC_BASE_SIZED_H
#define TC_BASE_SIZED_H

#include <tilecache.h>

/* Copies `theirs` over `ours`. What an older caller lacks is zero; so must a newer one's rest be.
 */
tc_status sized_copy(void *ours, size_t our_size, const void *theirs, const char *type_name);

/* The other way. It keeps their size, writes nothing past it, and zeroes a newer caller's rest. */
tc_status sized_fill(void *theirs, const void *ours, size_t our_size, const char *type_name);

#endif
