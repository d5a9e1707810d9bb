/* Bundles, and minisign's keys and signatures. */
#include <sodium.h>

#include "base/minisign.h"
#include "robustness/fuzz/support/store.h"
#include "robustness/fuzz/support/target.h"
#include "sources/bundle/table.h"

#define FIXTURES "test/fixtures/bundle"

int __wrap_crypto_pwhash_scryptsalsa208sha256(unsigned char *stream, unsigned long long size);

/* The real one takes a gigabyte and seconds. */
int __wrap_crypto_pwhash_scryptsalsa208sha256(unsigned char *stream, unsigned long long size)
{
    memset(stream, 0, size);
    return 0;
}

static const char *passphrase(void *context)
{
    (void)context;
    return "open sesame";
}

static void check_secret_key(const char *text)
{
    struct secret_key secret;
    if (!accepted(secret_key_parse(text, passphrase, NULL, &secret), BAD_TEXT)) {
        return;
    }
    struct public_key public = {.algorithm = {'E', 'd'}};
    memcpy(public.id, secret.id, KEY_ID_SIZE);
    crypto_sign_ed25519_sk_to_pk(public.key, secret.key);
    const struct bytes file = copy_bytes("file", strlen("file"));
    const char *signature = secret_key_sign(&secret, &file, "comment", &input_arena);
    assert_ok(keyring_check_comment(&(struct keyring){&public, 1}, signature, "comment"));
}

static void repair_digests(const struct bytes *bundle)
{
    struct bundle_header *header = (void *)bundle->data;
    if (bundle->size < sizeof *header || table_size(header) > bundle->size) {
        return;
    }
    header->file_size = bundle->size;
    const struct table table = table_at(header);
    for (size_t i = 0; i < header->object_count; i++) {
        struct object_row *row = &table.objects[i];
        if (row->offset <= bundle->size && row->size <= bundle->size - row->offset) {
            row->digest = digest_of(bundle->data + row->offset, row->size);
        }
    }
    *table.digest = table_work_out_digest(&table);
}

/* What the bundle holds, or NULL if it does not verify. */
static const char *read_bundle(const char *path, const char *keys, int refusals)
{
    tc_cache *cache = open_for_hopper(path, keys, refusals);
    if (!cache) {
        return NULL;
    }
    const char *listing = check_cache(cache, refusals);
    bool is_sound = accepted(tc_verify(cache, NULL, NULL), refusals);
    tc_close_cache(cache);
    return is_sound ? listing : NULL;
}

/* The release key has signed one bundle, so nothing else may verify under it. */
static bool check_forgery(const char *path)
{
    static struct bytes key;
    static char *truth;
    if (!truth) {
        assert_ok(os_read_file(FIXTURES "/release.pub", SIZE_MAX, &key));
        truth = strdup(read_bundle(FIXTURES "/saved.tcb", key.data, 0));
    }
    const char *listing = read_bundle(path, key.data, UNTRUSTED | UNSUPPORTED);
    assert_true(!listing || same_text(listing, truth));
    return listing != NULL;
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    const struct bytes *bundle = find_part(&parts, "");
    const struct bytes *signature = find_part(&parts, "signature");
    assert_ok(digest_setup());
    if (part_text(&parts, "secret")) {
        check_secret_key(part_text(&parts, "secret"));
    }
    if (!one_in(8)) {
        repair_digests(bundle);
    }
    const char *path = disk_write(disk_root(), "kernels.tcb", bundle);
    if (!signature) {
        return read_bundle(path, NULL, BAD_FILE) != NULL;
    }
    disk_write(disk_root(), "kernels.tcb.minisig", signature);
    const char *keys = part_text(&parts, "keys");
    return keys ? read_bundle(path, keys, BAD_TEXT | BAD_FILE | UNTRUSTED) != NULL
                : check_forgery(path);
}
