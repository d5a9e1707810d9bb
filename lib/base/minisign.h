/* Ed25519 keys and signatures, in the text formats of minisign. No I/O. */
#ifndef TC_BASE_MINISIGN_H
#define TC_BASE_MINISIGN_H

#include "base/os.h"

enum { KEY_ID_SIZE = 8, PUBLIC_KEY_SIZE = 32, SECRET_KEY_SIZE = 64 };

struct public_key {
    unsigned char algorithm[2];
    unsigned char id[KEY_ID_SIZE];
    unsigned char key[PUBLIC_KEY_SIZE];
};

struct keyring {
    struct public_key *keys;
    size_t count;
};

/* Takes public key files, one after another, or bare keys. Text with none is TC_ERROR_ARGUMENT. */
tc_status keyring_parse(const char *text, struct arena *arena, struct keyring *keyring);

/*
 * Checks that one of the keys signed `comment` as the trusted comment of this signature file, else
 * TC_ERROR_UNTRUSTED. The signed file itself is not examined: the comment must vouch for it.
 */
tc_status keyring_check_comment(const struct keyring *keyring, const char *signature_file,
                                const char *comment);

struct secret_key {
    unsigned char id[KEY_ID_SIZE];
    unsigned char key[SECRET_KEY_SIZE];
};

/* Called only for an encrypted key. May return NULL. */
typedef const char *(*passphrase_source)(void *context);

/* A bad key or passphrase is TC_ERROR_ARGUMENT. Wipe the key whatever the result. */
tc_status secret_key_parse(const char *text, passphrase_source ask, void *context,
                           struct secret_key *key);
void secret_key_wipe(struct secret_key *key);

/* The text of a signature file, which is the same each time. NULL if memory runs out. */
const char *secret_key_sign(const struct secret_key *key, const struct bytes *file,
                            const char *comment, struct arena *arena);

#endif
