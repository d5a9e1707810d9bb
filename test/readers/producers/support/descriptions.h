/* Tests of how a cache's entries are described. They run no code, so fixtures pass them too. */
#ifndef TEST_PRODUCERS_SUPPORT_DESCRIPTIONS_H
#define TEST_PRODUCERS_SUPPORT_DESCRIPTIONS_H

#include "readers/producers/support/written_cache.h"

/* Returns how many failed. */
int run_description_tests(struct written_cache *written);

#endif
