/*
 * Keeps gc from deleting the objects that a commit is about to refer to. docs/format.md,
 * "Collecting", explains why this is enough.
 */
#ifndef TC_SOURCES_STORE_COMMIT_PINS_H
#define TC_SOURCES_STORE_COMMIT_PINS_H

#include "sources/store/commit.h"
#include "sources/store/pins.h"

/* The objects that a draft needs and the current state does not. It starts zeroed. */
struct commit_pins {
    struct pins pins;
    struct arena arena;
    struct hash *hashes;
    size_t count;
};

/* Before the commit: pins them, and fails unless all are in place. */
tc_status commit_pins_take(struct commit_pins *needed, const struct draft *draft);

/* After it, in case we stalled for so long that the pins lapsed. */
tc_status commit_pins_confirm(const struct commit_pins *needed, const struct draft *draft);

void commit_pins_release(struct commit_pins *needed);

#endif
