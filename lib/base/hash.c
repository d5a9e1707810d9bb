#include "base/hash.h"

#include <sodium.h>
#include <string.h>
#include <xxhash.h>

/* Uses the widest vectors that the processor has. Only some builds of xxHash for x86 include it. */
__attribute__((weak)) XXH128_hash_t XXH3_128bits_dispatch(const void *data, size_t size);

/*
 * Some builds of xxHash leave the upper halves of the vector registers in use. On recent Intel
 * processors, ordinary code on that thread then runs several times slower, for good.
 */
static void release_wide_vectors(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx")) {
        __asm__ volatile("vzeroupper" ::: "memory");
    }
#endif
}

struct hash hash_of(const void *data, size_t size)
{
    XXH128_hash_t native =
        XXH3_128bits_dispatch ? XXH3_128bits_dispatch(data, size) : XXH3_128bits(data, size);
    release_wide_vectors();
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, native);
    struct hash hash;
    memcpy(hash.bytes, canonical.digest, HASH_SIZE);
    return hash;
}

int hash_compare(const struct hash *a, const struct hash *b)
{
    return memcmp(a->bytes, b->bytes, HASH_SIZE);
}

bool hash_equal(const struct hash *a, const struct hash *b)
{
    return hash_compare(a, b) == 0;
}

bool hash_is_zero(const struct hash *hash)
{
    static const struct hash zero;
    return hash_equal(hash, &zero);
}

void hash_format(const struct hash *hash, char text[HASH_TEXT_SIZE])
{
    sodium_bin2hex(text, HASH_TEXT_SIZE, hash->bytes, HASH_SIZE);
}

bool hash_parse(const char *text, struct hash *hash)
{
    return text && strlen(text) == HASH_DIGITS &&
           sodium_hex2bin(hash->bytes, HASH_SIZE, text, HASH_DIGITS, NULL, NULL, NULL) == 0;
}

void sha256_format(const void *data, size_t size, char text[SHA256_TEXT_SIZE])
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, data, size);
    sodium_bin2hex(text, SHA256_TEXT_SIZE, digest, sizeof digest);
}
