#ifndef TC_PRELOAD_H
#define TC_PRELOAD_H

#include "sources/family.h"

/* Does nothing if the variant runs neither on `device` nor on the host. */
tc_status preload_variant(struct family *family, size_t index, int device);

#endif
