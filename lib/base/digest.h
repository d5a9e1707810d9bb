/* BLAKE2b-256, which resists forgery, for what signatures vouch for. */
#ifndef TC_BASE_DIGEST_H
#define TC_BASE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>

#include <tilecache.h>

#include "base/hash.h"

enum { DIGEST_SIZE = 32, DIGEST_TEXT_SIZE = 65 };

struct digest {
    unsigned char bytes[DIGEST_SIZE];
};

/* Call it before any digest or signature is made. Repeats are harmless. */
tc_status digest_setup(void);

struct digest digest_of(const void *data, size_t size);
bool digest_equal(const struct digest *a, const struct digest *b);
void digest_format(const struct digest *digest, char text[DIGEST_TEXT_SIZE]);

/* Its first half, which still takes 2^128 tries to match. */
struct hash digest_shorten(const struct digest *digest);

#endif
