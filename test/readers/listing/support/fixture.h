/* Copies of TileLang's caches, for tests to damage. */
#ifndef TEST_LISTING_SUPPORT_FIXTURE_H
#define TEST_LISTING_SUPPORT_FIXTURE_H

#include "support/test.h"

/* A copy of the cache in test/fixtures/NAME, with a stand-in for each binary. */
const char *copy_fixture(const char *name);

/* The same, but of the entries only the directories of `saxpy` and `affine` are kept. */
const char *copy_two_entries(const char *name);

/* The fixtures of the cython backend, one for each layout, with NULL after the last. */
extern const char *const layouts[];

/* The directory of an entry, or of the only one that bears a name. */
const char *directory_of(const tc_entry *entry);
const char *directory_named(const char *cache, const char *name);

/* Makes the directory's manifest, if it has one, agree with its files again. */
void renew_manifest(const char *directory);

/* A copy of an entry's directory beside it, under a key made of one repeated digit. */
const char *copy_entry(const char *directory, char digit);

#endif
