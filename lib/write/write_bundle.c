/* Packs entries, signs the result, and puts both files in place. */
#include <stdlib.h>
#include <string.h>

#include <tilecache/write.h>

#include "base/minisign.h"
#include "base/sized.h"
#include "sources/bundle/pack.h"
#include "sources/bundle/table.h"

_Static_assert(TC_BUNDLE_COMMENT_SIZE == TABLE_COMMENT_SIZE, "callers get the whole comment");

static tc_status check_replaceable(const char *path)
{
    struct stat file;
    tc_status status = os_stat(path, &file);
    if (status != TC_OK) {
        return os_was_missing() ? TC_OK : status;
    }
    bool is_bundle = false;
    status = S_ISREG(file.st_mode) ? bundle_recognise(path, &is_bundle) : TC_OK;
    bool is_empty = S_ISREG(file.st_mode) && file.st_size == 0;
    if (status == TC_OK && !is_empty && !is_bundle) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s exists and is not a bundle; remove it, or give another path", path);
    }
    return status;
}

/* Both are on disk before either is renamed, so that a full disk leaves the old pair. */
static tc_status put_files(const char *path, const struct bytes *bundle, const char *signature)
{
    char directory[PATH_MAX];
    char signature_path[PATH_MAX];
    char staged_bundle[PATH_MAX];
    char staged_signature[PATH_MAX];
    os_parent(path, directory);
    TRY(os_path(signature_path, "%s" SIGNATURE_SUFFIX, path));
    TRY(os_stage(directory, bundle->data, bundle->size, true, staged_bundle));
    tc_status status = TC_OK;
    if (signature) {
        status = os_stage(directory, signature, strlen(signature), true, staged_signature);
    }
    bool has_signature = signature && status == TC_OK;
    if (status == TC_OK) {
        status = os_rename(staged_bundle, path);
    }
    if (status == TC_OK && has_signature) {
        status = os_rename(staged_signature, signature_path);
    }
    if (status == TC_OK) {
        return os_sync_parent(path);
    }
    os_discard(staged_bundle);
    if (has_signature) {
        os_discard(staged_signature);
    }
    return status;
}

/* `key` may be NULL. */
static tc_status write_bundle(const char *path, const tc_entry *const *entries, size_t count,
                              const struct secret_key *key, char comment[TABLE_COMMENT_SIZE])
{
    struct bytes bundle;
    TRY(bundle_pack(entries, count, &bundle));
    struct arena arena = {0};
    const struct table table = table_at(bundle.data);
    table_comment(&table, comment);
    const char *signature = key ? secret_key_sign(key, &bundle, comment, &arena) : NULL;
    tc_status status = key && !signature ? fail_no_memory() : put_files(path, &bundle, signature);
    arena_free(&arena);
    free(bundle.data);
    return status;
}

tc_status tc_write_bundle(const char *path, const tc_entry *const *entries, size_t count,
                          const tc_signer *signer, char comment[TC_BUNDLE_COMMENT_SIZE])
{
    TRY(check_count("tc_write_bundle", "count", count, MAX_ARRAY_COUNT));
    bool has_null = !path || !entries;
    for (size_t i = 0; !has_null && i < count; i++) {
        has_null = !entries[i];
    }
    if (has_null) {
        return fail(TC_ERROR_ARGUMENT, "tc_write_bundle: the path or an entry is NULL");
    }
    tc_signer given = TC_SIGNER_INIT;
    tc_status status = signer ? sized_copy(&given, sizeof given, signer, "tc_signer") : TC_OK;
    if (status == TC_OK && signer && !given.secret_key) {
        return fail(TC_ERROR_ARGUMENT, "tc_signer has no secret_key; pass NULL to sign nothing");
    }
    if (status == TC_OK) {
        status = digest_setup();
    }
    if (status == TC_OK) {
        status = check_replaceable(path);
    }
    struct secret_key key;
    if (status == TC_OK && signer) {
        status = secret_key_parse(given.secret_key, given.passphrase, given.context, &key);
    }
    char unwanted[TABLE_COMMENT_SIZE];
    if (status == TC_OK) {
        status =
            write_bundle(path, entries, count, signer ? &key : NULL, comment ? comment : unwanted);
    }
    secret_key_wipe(&key);
    return status;
}
