/* Signed bundles, with the keys "release" and "stranger" that the real minisign made. */
#ifndef TEST_SUPPORT_BUNDLES_H
#define TEST_SUPPORT_BUNDLES_H

#include <tilecache/write.h>

#define KEY_FIXTURES "test/fixtures/bundle"

const char *public_key(const char *name);
tc_signer release_signer(void);

/* Packs every entry, signs with the release key, and returns the bundle's path. */
const char *pack_signed(tc_cache *cache);

tc_status open_trusting(const char *path, const char *keys, tc_cache **cache);

#endif
