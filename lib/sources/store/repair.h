/* Takes damaged entries out of their names, and keeps the evidence. */
#ifndef TC_SOURCES_STORE_REPAIR_H
#define TC_SOURCES_STORE_REPAIR_H

#include <tilecache/write.h>

#define DAMAGED_DIRECTORY ".damaged"

/* As tc_repair. */
tc_status repair_cache(const char *root, tc_repair_visitor visit, void *context);

#endif
