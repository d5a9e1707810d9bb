/* What the library gives, as text, so that two results can be compared. Times are left out. */
#ifndef TEST_FAULTS_SUPPORT_OUTLINE_H
#define TEST_FAULTS_SUPPORT_OUTLINE_H

#include <tilecache.h>

/* One line. */
const char *outline_entry(const tc_entry *entry);

/* A line for each entry, or for what is wrong with it or the name. Empty if there is no such name.
 */
const char *outline_name(tc_cache *cache, const char *name);

#endif
