/*
 * A copy of the query that a step was set with. Most steps are set the same for every launch, and
 * to compare costs far less than to choose and check again.
 */
#ifndef TC_SEQUENCE_KEPT_QUERY_H
#define TC_SEQUENCE_KEPT_QUERY_H

#include "dispatch/memo.h"

struct kept_query {
    struct memo_slot choice; /* with a serial of 0 if nothing is kept */
    struct kept_argument *arguments;
    size_t count;
    size_t capacity;
};

tc_status kept_query_reserve(struct kept_query *kept, size_t capacity);
void kept_query_free(struct kept_query *kept);

/* Keeps nothing unless the query fits, and the memo has this kernel as its lasting answer. */
void kept_query_set(struct kept_query *kept, const struct query *query, const tc_kernel *kernel);

static inline void kept_query_clear(struct kept_query *kept)
{
    kept->choice.serial = 0;
}

/* Whether the query is the kept one in every detail, and would still get the same kernel. */
bool kept_query_matches(const struct kept_query *kept, const struct query *query);

#endif
