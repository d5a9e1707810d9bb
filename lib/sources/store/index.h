/* A name's state in one file, so that a reader need not replay its revisions. It is only a hint. */
#ifndef TC_SOURCES_STORE_INDEX_H
#define TC_SOURCES_STORE_INDEX_H

#include "sources/store/state.h"

/* False if there is no sound index, for whatever reason. It may be out of date. */
bool index_read(const char *directory, struct state *state);

/* Summarises the members that need it, and writes the index if it can. */
void index_write(const char *root, const char *directory, struct state *state);

#endif
