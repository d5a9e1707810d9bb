/* One run of the collector. docs/format.md, "Collecting", says why it is safe. */
#ifndef TC_SOURCES_STORE_COLLECTION_H
#define TC_SOURCES_STORE_COLLECTION_H

#include <tilecache/write.h>

#include "sources/store/inventory.h"

struct collection {
    const char *root;
    tc_gc_options options;
    int64_t now;
    uint64_t size;       /* of the cache, less what has been chosen to go */
    uint64_t busy_bytes; /* kept for a writer or a tune */
    uint64_t kept_bytes; /* of old revisions that are too recent */
};

tc_status collection_run(struct collection *collection, tc_gc_result *result);

/* Whether something that was last needed at `time` is to go, by the budget or by its age. */
bool collection_wants(const struct collection *collection, int64_t time);

bool collection_is_dry(const struct collection *collection);
void collection_deduct(struct collection *collection, uint64_t bytes);
void collection_report(const struct collection *collection, const tc_gc_item *item);

/* The steps, in the order in which things go. */
tc_status collect_leftovers(struct collection *collection);
tc_status collect_builds(struct collection *collection);
tc_status collect_objects(struct collection *collection);

#endif
