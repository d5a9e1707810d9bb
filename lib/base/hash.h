/* XXH3-128, which detects accidents but not forgery, and SHA-256 for TileLang's manifests. */
#ifndef TC_BASE_HASH_H
#define TC_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>

enum { HASH_SIZE = 16, HASH_DIGITS = 32, HASH_TEXT_SIZE = 33, SHA256_TEXT_SIZE = 65 };

struct hash {
    unsigned char bytes[HASH_SIZE]; /* big-endian, as xxhsum prints it */
};

struct hash hash_of(const void *data, size_t size);
int hash_compare(const struct hash *a, const struct hash *b);
bool hash_equal(const struct hash *a, const struct hash *b);
bool hash_is_zero(const struct hash *hash);
void hash_format(const struct hash *hash, char text[HASH_TEXT_SIZE]);

/* Takes exactly 32 hex digits; NULL is refused. */
bool hash_parse(const char *text, struct hash *hash);

void sha256_format(const void *data, size_t size, char text[SHA256_TEXT_SIZE]);

#endif
