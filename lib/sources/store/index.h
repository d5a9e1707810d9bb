/* A name's state in one file, so that a reader need not replay its revisions. It is only a hint. */
#ifndef TC_SOURCES_STORE_INDEX_H
#define TC_SOURCES_STORE_INDEX_H

#include "sources/store/state.h"

/* An index that is missing or unsound gives the empty state. Only a transient error fails. */
tc_status index_read(const char *directory, struct state *state);

/* Summarises the variants that need it, and writes the index if it can. */
void index_write(const char *root, const char *directory, struct state *state);

/* Durably. */
tc_status index_remove(const char *directory);

#endif
