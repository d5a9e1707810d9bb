#include "base/minisign.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "base/digest.h"
#include "base/text.h"
#include "base/utf8.h"

#define UNTRUSTED_PREFIX "untrusted comment: "
#define TRUSTED_PREFIX "trusted comment: "

enum { MAX_COMMENT_SIZE = 8192, MAX_KEYS = 1024 };

/* These are what the lines of base64 hold. They have only bytes, and so no padding. */
struct file_signature {
    unsigned char algorithm[2];
    unsigned char key_id[KEY_ID_SIZE];
    unsigned char signature[crypto_sign_BYTES];
};

struct key_secrets {
    struct secret_key key;
    struct digest checksum;
};

struct secret_key_file {
    unsigned char algorithm[2];
    unsigned char encryption[2];
    unsigned char checksum_algorithm[2];
    unsigned char salt[crypto_pwhash_scryptsalsa208sha256_SALTBYTES];
    unsigned char operations[8];
    unsigned char memory[8];
    struct key_secrets secrets;
};

/* What the last line of a signature file signs, as far as the comment goes. */
struct statement {
    unsigned char signature[crypto_sign_BYTES];
    char comment[MAX_COMMENT_SIZE];
};

struct line {
    const char *start;
    size_t length;
};

/* Leaves out what editors add: a byte order mark, even in joined files, and blanks at the end. */
static struct line take_line(const char **text)
{
    *text += utf8_mark_size(*text, strnlen(*text, 4));
    struct line line = {*text, strcspn(*text, "\r\n")};
    *text += line.length;
    *text += **text == '\r';
    *text += **text == '\n';
    while (line.length > 0 && strchr(" \t", line.start[line.length - 1])) {
        line.length--;
    }
    return line;
}

static bool decode(struct line line, void *data, size_t size)
{
    size_t decoded;
    return sodium_base642bin(data, size, line.start, line.length, " \t", &decoded, NULL,
                             sodium_base64_VARIANT_ORIGINAL) == 0 &&
           decoded == size;
}

static const char *encode(const void *data, size_t size, struct arena *arena)
{
    size_t capacity = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    char *text = arena_array(arena, capacity, 1);
    return text ? sodium_bin2base64(text, capacity, data, size, sodium_base64_VARIANT_ORIGINAL)
                : NULL;
}

static uint64_t little_endian(const unsigned char bytes[8])
{
    uint64_t value = 0;
    for (int i = 7; i >= 0; i--) {
        value = value << 8 | bytes[i];
    }
    return value;
}

tc_status keyring_parse(const char *text, struct arena *arena, struct keyring *keyring)
{
    *keyring = (struct keyring){0};
    if (has_utf16_mark(text, strlen(text))) {
        return fail(TC_ERROR_ARGUMENT, "the text is in UTF-16, and must be in UTF-8");
    }
    for (size_t number = 1; *text != '\0'; number++) {
        struct line line = take_line(&text);
        if (line.length == 0 || starts_with(line.start, UNTRUSTED_PREFIX)) {
            continue;
        }
        struct public_key key;
        if (!decode(line, &key, sizeof key) || memcmp(key.algorithm, "Ed", 2) != 0) {
            return fail(TC_ERROR_ARGUMENT,
                        "line %zu is not a minisign public key; give the text of a .pub file",
                        number);
        }
        if (keyring->count == MAX_KEYS) {
            return fail(TC_ERROR_ARGUMENT, "there are more than %d keys", MAX_KEYS);
        }
        keyring->keys = arena_grow(arena, keyring->keys, keyring->count, sizeof key);
        if (!keyring->keys) {
            return fail_no_memory();
        }
        keyring->keys[keyring->count++] = key;
    }
    if (keyring->count == 0) {
        return fail(TC_ERROR_ARGUMENT, "there is no key; give the text of a minisign .pub file");
    }
    return TC_OK;
}

/* Returns how many of its bytes count. The comment must fit. */
static size_t make_statement(const struct file_signature *signature, struct line comment,
                             struct statement *statement)
{
    memcpy(statement->signature, signature->signature, crypto_sign_BYTES);
    memcpy(statement->comment, comment.start, comment.length);
    return crypto_sign_BYTES + comment.length;
}

static tc_status check_signer(const struct keyring *keyring, const struct file_signature *signature,
                              struct line comment, const unsigned char seal[crypto_sign_BYTES])
{
    struct statement statement;
    size_t size = make_statement(signature, comment, &statement);
    bool is_known = false;
    for (size_t i = 0; i < keyring->count; i++) {
        const struct public_key *key = &keyring->keys[i];
        if (memcmp(key->id, signature->key_id, KEY_ID_SIZE) != 0) {
            continue;
        }
        is_known = true;
        if (crypto_sign_verify_detached(seal, (unsigned char *)&statement, size, key->key) == 0) {
            return TC_OK;
        }
    }
    return fail(TC_ERROR_UNTRUSTED, "it names the key %" PRIX64 ", which %s",
                little_endian(signature->key_id), is_known ? "did not make it" : "is not trusted");
}

tc_status keyring_check_comment(const struct keyring *keyring, const char *signature_file,
                                const char *comment)
{
    if (has_utf16_mark(signature_file, strlen(signature_file))) {
        return fail(TC_ERROR_UNTRUSTED, "it has been saved as UTF-16, and must be in UTF-8");
    }
    const char *rest = signature_file;
    struct line untrusted = take_line(&rest);
    struct line signature_line = take_line(&rest);
    struct line trusted = take_line(&rest);
    struct line seal_line = take_line(&rest);
    struct file_signature signature;
    unsigned char seal[crypto_sign_BYTES];
    if (!starts_with(untrusted.start, UNTRUSTED_PREFIX) ||
        !decode(signature_line, &signature, sizeof signature) ||
        memcmp(signature.algorithm, "ED", 2) != 0 || !starts_with(trusted.start, TRUSTED_PREFIX) ||
        trusted.length > MAX_COMMENT_SIZE || !decode(seal_line, seal, sizeof seal)) {
        return fail(TC_ERROR_UNTRUSTED, "it is not a signature in minisign's prehashed format");
    }
    trusted.start += strlen(TRUSTED_PREFIX);
    trusted.length -= strlen(TRUSTED_PREFIX);
    TRY(check_signer(keyring, &signature, trusted, seal));
    if ((trusted.length != strlen(comment) || !starts_with(trusted.start, comment))) {
        return fail(TC_ERROR_UNTRUSTED,
                    "it was made for other content: its trusted comment is '%.*s', expected '%s'",
                    (int)trusted.length, trusted.start, comment);
    }
    return TC_OK;
}

static bool checksum_holds(const struct secret_key_file *file)
{
    unsigned char covered[sizeof file->algorithm + sizeof(struct secret_key)];
    memcpy(covered, file->algorithm, sizeof file->algorithm);
    memcpy(covered + sizeof file->algorithm, &file->secrets.key, sizeof(struct secret_key));
    struct digest checksum = digest_of(covered, sizeof covered);
    sodium_memzero(covered, sizeof covered);
    return digest_equal(&checksum, &file->secrets.checksum);
}

static tc_status decrypt(struct secret_key_file *file, const char *passphrase)
{
    uint64_t operations = little_endian(file->operations);
    uint64_t memory = little_endian(file->memory);
    if (!passphrase) {
        return fail(TC_ERROR_ARGUMENT, "the secret key is encrypted; give its passphrase");
    }
    if (operations > crypto_pwhash_scryptsalsa208sha256_OPSLIMIT_SENSITIVE ||
        memory > crypto_pwhash_scryptsalsa208sha256_MEMLIMIT_SENSITIVE) {
        return fail(TC_ERROR_ARGUMENT, "the secret key asks for more work than minisign's keys do, "
                                       "so it is damaged; restore it");
    }
    unsigned char stream[sizeof file->secrets];
    if (crypto_pwhash_scryptsalsa208sha256(stream, sizeof stream, passphrase, strlen(passphrase),
                                           file->salt, operations, memory) != 0) {
        return fail(TC_ERROR_NO_MEMORY, "decrypting the secret key needs %" PRIu64 " MiB of memory",
                    memory >> 20);
    }
    unsigned char *secrets = (unsigned char *)&file->secrets;
    for (size_t i = 0; i < sizeof stream; i++) {
        secrets[i] ^= stream[i];
    }
    sodium_memzero(stream, sizeof stream);
    if (!checksum_holds(file)) {
        return fail(TC_ERROR_ARGUMENT, "the passphrase is not that of the secret key");
    }
    return TC_OK;
}

/* An unencrypted key may have no checksum, but its second half follows from its first. */
static tc_status check_halves(const struct secret_key *key)
{
    unsigned char public_half[PUBLIC_KEY_SIZE];
    unsigned char whole[SECRET_KEY_SIZE];
    crypto_sign_seed_keypair(public_half, whole, key->key);
    bool agree = sodium_memcmp(whole, key->key, sizeof whole) == 0;
    sodium_memzero(whole, sizeof whole);
    return agree ? TC_OK : fail(TC_ERROR_ARGUMENT, "the secret key is damaged; restore it");
}

tc_status secret_key_parse(const char *text, passphrase_source ask, void *context,
                           struct secret_key *key)
{
    struct secret_key_file file = {0};
    struct line line = take_line(&text);
    if (starts_with(line.start, UNTRUSTED_PREFIX)) {
        line = take_line(&text);
    }
    tc_status status = TC_OK;
    if (!decode(line, &file, sizeof file) || memcmp(file.algorithm, "Ed", 2) != 0) {
        status = fail(TC_ERROR_ARGUMENT,
                      "the key is not a minisign secret key; make one with minisign -G");
    } else if (memcmp(file.encryption, "Sc", 2) == 0) {
        status = decrypt(&file, ask ? ask(context) : NULL);
    }
    *key = file.secrets.key;
    sodium_memzero(&file, sizeof file);
    return status == TC_OK ? check_halves(key) : status;
}

void secret_key_wipe(struct secret_key *key)
{
    sodium_memzero(key, sizeof *key);
}

const char *secret_key_sign(const struct secret_key *key, const struct bytes *file,
                            const char *comment, struct arena *arena)
{
    unsigned char prehash[crypto_generichash_blake2b_BYTES_MAX];
    crypto_generichash_blake2b(prehash, sizeof prehash, (const unsigned char *)file->data,
                               file->size, NULL, 0);
    struct file_signature signature = {.algorithm = {'E', 'D'}};
    memcpy(signature.key_id, key->id, KEY_ID_SIZE);
    crypto_sign_detached(signature.signature, NULL, prehash, sizeof prehash, key->key);

    struct statement statement;
    const struct line trusted = {comment, strnlen(comment, MAX_COMMENT_SIZE)};
    size_t size = make_statement(&signature, trusted, &statement);
    unsigned char seal[crypto_sign_BYTES];
    crypto_sign_detached(seal, NULL, (unsigned char *)&statement, size, key->key);

    const char *signature_line = encode(&signature, sizeof signature, arena);
    const char *seal_line = encode(seal, sizeof seal, arena);
    if (!signature_line || !seal_line) {
        return NULL;
    }
    return arena_format(arena,
                        UNTRUSTED_PREFIX "signed by tilecache\n%s\n" TRUSTED_PREFIX "%s\n%s\n",
                        signature_line, comment, seal_line);
}
