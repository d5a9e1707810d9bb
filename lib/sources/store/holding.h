/* A commit's defence against collectors: docs/format.md, "Collecting", gives the reasoning. */
#ifndef TC_SOURCES_STORE_HOLDING_H
#define TC_SOURCES_STORE_HOLDING_H

#include "sources/store/commit.h"
#include "sources/store/pins.h"

/* The objects that a draft needs and the current state does not. It starts zeroed. */
struct holding {
    struct pins pins;
    struct arena arena;
    struct hash *hashes;
    size_t count;
};

/* Before the commit: pins them, and fails unless all are in place. */
tc_status holding_take(struct holding *holding, const struct draft *draft);

/* After it, in case we stalled for so long that the pins lapsed. */
tc_status holding_confirm(const struct holding *holding, const struct draft *draft);

void holding_release(struct holding *holding);

#endif
