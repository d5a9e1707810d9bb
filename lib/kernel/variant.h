/* Loads a variant by its place in a set, as preloading and refreshing do. */
#ifndef TC_KERNEL_VARIANT_H
#define TC_KERNEL_VARIANT_H

#include "sources/variant_set.h"

/* Sets `found` to the variant, retained, if it runs on `device` or on the host; else to NULL. */
tc_status variant_for_device(struct variant_set *set, size_t index, int device, tc_entry **found);

/* Does nothing if the variant runs neither on `device` nor on the host. */
tc_status variant_load(struct variant_set *set, size_t index, int device);

#endif
