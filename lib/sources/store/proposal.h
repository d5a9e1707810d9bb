/* The edits that one change would make to a name, and what they come to when committed. */
#ifndef TC_SOURCES_STORE_PROPOSAL_H
#define TC_SOURCES_STORE_PROPOSAL_H

#include <tilecache/write.h>

#include "model/entry.h"
#include "sources/store/pins.h"

/* All that is proposed for one id. */
struct proposed {
    struct hash id;
    tc_entry *added; /* with its binary and source stored already; or NULL */
    tc_entry *notes; /* holds nothing but new measurements; or NULL */
    bool is_removed;
};

struct proposal {
    const char *root;
    const char *name;
    tc_write_mode mode;
    void *tree; /* of struct proposed, for tsearch */
    struct proposed **items;
    size_t count;
    struct hash default_id; /* all zero to leave the default alone */
    struct pins pins;       /* on all that it has stored */
    struct arena arena;
};

/* Finds or makes the item for an id. */
tc_status proposal_item(struct proposal *proposal, const struct hash *id, struct proposed **item);

tc_status proposal_commit(struct proposal *proposal, int64_t *number);

/* The proposal may itself lie in its arena. */
void proposal_free(struct proposal *proposal);

#endif
