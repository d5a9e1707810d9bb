/* Makes the next revision of a name, however many others are doing the same. */
#ifndef TC_SOURCES_STORE_COMMIT_H
#define TC_SOURCES_STORE_COMMIT_H

#include "sources/store/revision.h"
#include "sources/store/state.h"

/* One attempt at a commit. Another writer's success makes it start over. */
struct draft {
    const char *root;
    const char *directory;
    const char *name;
    const struct state *current;
    bool is_damaged; /* the current state could not be read, and looks empty */

    /* What a drafter fills in. */
    struct variant_list next;
    const char *action;
    int64_t from; /* the current number or 0, unless `next` is just what that revision held */
    int64_t undo;
    bool restores; /* `next` is what revision `from` held */
};

struct drafter {
    tc_status (*fill)(struct draft *draft, void *context);
    void *context;
    bool repairs; /* it can work on a name whose revisions are damaged */
};

/* `number` gets the new revision's, or 0 if the draft changes nothing. */
tc_status commit_revision(const char *root, const char *name, const struct drafter *drafter,
                          int64_t *number);

#endif
