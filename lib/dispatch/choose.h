/* From a name and arguments to an entry. */
#ifndef TC_DISPATCH_CHOOSE_H
#define TC_DISPATCH_CHOOSE_H

#include "dispatch/placement.h"

/* A lookup's arguments. */
struct query {
    tc_cache *cache;
    const char *name;
    const tc_arg *args;
    size_t nargs;
    enum match_purpose purpose;
};

struct answer {
    struct known_name *name;
    uint64_t serial; /* of the names, from before the choice was made */
    tc_entry *entry;
    int device;                    /* on which to load it */
    struct current_device current; /* if the thread's context mattered */
    bool is_lasting;               /* hit or miss, the same query would give it again */
    /* Any call in its size range that it can launch would give it, with nothing to log or record.
     */
    bool is_only_choice;
};

static inline bool query_is_usable(const struct query *query)
{
    return query->cache && query->name &&
           (query->args ? query->nargs <= MAX_CALL_ARGUMENTS : query->nargs == 0);
}

/* The same, with the reason. */
tc_status query_check(const struct query *query, const char *function);

/* The entry lasts as long as the cache. If `query` is for a launch, only its code is current. */
tc_status choose_entry(const struct query *query, struct answer *answer);

/* As if the thread had a context on `device`. With TC_NO_GPU, as if there were no driver. */
tc_status choose_entry_for(const struct query *query, int device, struct answer *answer);

tc_status choose_max_workspace(const struct query *query, size_t *bytes);

/* The first variant that can be read and is not refused, whatever the arguments and the device. */
tc_status choose_any_entry(const struct query *query, struct answer *answer);

#endif
