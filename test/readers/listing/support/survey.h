/* What the library makes of a cache, each time opened anew. */
#ifndef TEST_LISTING_SUPPORT_SURVEY_H
#define TEST_LISTING_SUPPORT_SURVEY_H

#include "support/test.h"

struct survey {
    const char *names;    /* of the entries in order, each followed by a space */
    const char *warnings; /* each followed by a newline */
    const char *remarks;  /* likewise, the rest of the log */
};

/* Lists the whole cache, which must succeed. */
struct survey survey_cache(const char *path);

/* The status of tc_list for a name, of tc_lookup with no arguments, and of tc_verify. */
tc_status try_listing(const char *path, const char *name);
tc_status try_lookup(const char *path, const char *name);
tc_status try_verifying(const char *path);

#endif
