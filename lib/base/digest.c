#include "base/digest.h"

#include <pthread.h>
#include <sodium.h>
#include <string.h>

#include "base/error.h"

tc_status digest_setup(void)
{
    /* It reads random bytes under a lock of its own, which a cancelled thread would leave held. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool is_ready = sodium_init() >= 0;
    pthread_setcancelstate(cancel_state, NULL);
    return is_ready ? TC_OK : fail(TC_ERROR_UNSUPPORTED, "cannot initialise libsodium");
}

struct digest digest_of(const void *data, size_t size)
{
    struct digest digest;
    crypto_generichash_blake2b(digest.bytes, DIGEST_SIZE, data, size, NULL, 0);
    return digest;
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
    return memcmp(a->bytes, b->bytes, DIGEST_SIZE) == 0;
}

void digest_format(const struct digest *digest, char text[DIGEST_TEXT_SIZE])
{
    sodium_bin2hex(text, DIGEST_TEXT_SIZE, digest->bytes, DIGEST_SIZE);
}

struct hash digest_shorten(const struct digest *digest)
{
    struct hash hash;
    memcpy(hash.bytes, digest->bytes, HASH_SIZE);
    return hash;
}
