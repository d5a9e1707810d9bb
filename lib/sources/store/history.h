/* A name's past: listing it, and going back to it. */
#ifndef TC_SOURCES_STORE_HISTORY_H
#define TC_SOURCES_STORE_HISTORY_H

#include <stdbool.h>

#include <tilecache/inspect.h>

/* Newest first. Sets `found` if the name has any revision. */
tc_status history_visit(const char *root, const char *name, tc_revision_visitor visit,
                        void *context, bool *found);

/* `to` is as for tc_rollback. */
tc_status history_roll_back(const char *root, const char *name, int64_t to, int64_t *number);

#endif
