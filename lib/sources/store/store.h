/* A cache of ours as a source of entries. */
#ifndef TC_SOURCES_STORE_STORE_H
#define TC_SOURCES_STORE_STORE_H

#include "sources/source.h"

/* Close the source whatever the result. */
tc_status store_open(struct source *source);

tc_status store_has_revision(const struct source *source, const char *name, bool *has_one);
tc_status store_has_any_name(const struct source *source, bool *has_one);

#endif
