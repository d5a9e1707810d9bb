/*
 * A new shape needs no choice if only one variant could fit it: because the name has no other, or
 * because the others are for other sizes, as those of an exported operator are. Each thread's memo
 * lists such kernels under their name, as choices come across them.
 */
#ifndef TC_DISPATCH_ONLY_KERNELS_H
#define TC_DISPATCH_ONLY_KERNELS_H

#include "dispatch/memo.h"

/* For an answer that is the only choice. Does nothing if memory runs out. */
void only_kernels_add(const struct query *query, struct answer answer, tc_kernel *kernel);

/* The slot of the only kernel that could fit, or NULL. Its launch has yet to check the arguments.
 */
const struct memo_slot *only_kernels_find(const struct query *query);

#endif
