/*
 * Searches that share what they learn, so that a refresh takes time in proportion to what is in
 * use.
 *
 * Alone, a search for an id reads every name, and a search in a producer's cache reads every
 * folder. Here an id is sought under the name that had it, and everything else is read at most a
 * few times.
 */
#ifndef TC_CATALOG_SURVEY_H
#define TC_CATALOG_SURVEY_H

#include "state/cache.h"

/* It starts zeroed, but for its cache. */
struct survey {
    tc_cache *cache;
    json_t *folders;        /* see struct search */
    int whole_search_count; /* for ids that were not where they had been */

    /* By how an id or key starts: the name that has it, or null if several do. Made on demand. */
    json_t *names;
    struct kept_error damage; /* that was met in making it */
    bool is_in_own_cache;     /* while it is made */
};

void survey_free(struct survey *survey);

/* As cache_search. `old` is what the text stood for until now, or NULL. */
tc_status survey_search(struct survey *survey, const char *text, const struct variant_set *old,
                        struct variant_set **set);

#endif
