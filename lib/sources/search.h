/* What is asked of a source, and how it answers. */
#ifndef TC_SOURCES_SEARCH_H
#define TC_SOURCES_SEARCH_H

#include <jansson.h>

#include "sources/variant_set.h"

/* With neither a name nor a prefix, it asks for everything. */
struct search {
    const char *name;
    const char *prefix; /* of an id or a key; the variant sets hold only such entries */
    bool is_thorough;   /* trust no index */
    json_t *folders; /* NULL, or where a producer's source may note which folders bear which name */

    /* Takes the variant set over, whatever the result. It is never empty. Failure ends the search.
     */
    tc_status (*found)(struct search *search, struct variant_set *set);

    /* Something asked for is damaged, as the last error says. The search goes on. */
    void (*damaged)(struct search *search, const char *subject, tc_status status);
    void *context;
};

/* Takes over a name's whole variant set, and passes on what was asked for of it, if anything. */
tc_status search_offer(struct search *search, struct variant_set *set, const char *subject);

/* Reports a failure to read `subject`. Only running out of memory ends the search. */
tc_status search_pass_over(struct search *search, const char *subject, tc_status status);

#endif
