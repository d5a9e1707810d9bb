/* A bundle as a source of entries. Its file stays open, so it may be replaced by a rename. */
#ifndef TC_SOURCES_BUNDLE_BUNDLE_H
#define TC_SOURCES_BUNDLE_BUNDLE_H

#include "sources/source.h"

/* If its layer has trusted keys, one must have signed it. Close the source whatever the result. */
tc_status bundle_open(struct source *source);

#endif
