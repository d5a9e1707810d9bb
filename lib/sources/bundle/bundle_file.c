#include "sources/bundle/bundle_file.h"

#include <stdlib.h>

enum { MAX_SIGNATURE_FILE_SIZE = 16 << 10 };

static tc_status check_signature(const char *bundle_path, const struct table *table,
                                 const struct keyring *trusted)
{
    char path[PATH_MAX];
    struct bytes signature = {0};
    tc_status status = os_path(path, "%s" SIGNATURE_SUFFIX, bundle_path);
    if (status == TC_OK) {
        status = os_read_file(path, MAX_SIGNATURE_FILE_SIZE, &signature);
    }
    if (os_is_absence(status)) {
        return fail(TC_ERROR_UNTRUSTED,
                    "%s is missing; put the bundle's signature there, or pack it with --sign",
                    path);
    }
    if (status != TC_OK) {
        return status == TC_ERROR_UNSUPPORTED ? TC_ERROR_UNTRUSTED : status;
    }
    char comment[TABLE_COMMENT_SIZE];
    table_comment(table, comment);
    status = keyring_check_comment(trusted, signature.data, comment);
    free(signature.data);
    if (status != TC_OK) {
        error_prefix("%s", path);
        error_append("; fetch the bundle and its signature again, or sign it with a trusted key");
    }
    return status;
}

static tc_status read_bundle_file(const char *path, const struct keyring *trusted,
                                  struct bundle_file *bundle_file)
{
    tc_status status = digest_setup();
    if (status == TC_OK) {
        status = os_open(path, &bundle_file->fd, &bundle_file->file);
    }
    if (status == TC_OK) {
        status = table_read(bundle_file->fd, path, (uint64_t)bundle_file->file.st_size,
                            &bundle_file->table);
    }
    if (!bundle_file->is_signed) {
        return status;
    }
    if (status == TC_ERROR_CORRUPT) {
        return TC_ERROR_UNTRUSTED;
    }
    return status == TC_OK ? check_signature(path, &bundle_file->table, trusted) : status;
}

tc_status bundle_file_open(const char *path, const struct keyring *trusted,
                           struct bundle_file **bundle_file)
{
    *bundle_file = malloc(sizeof **bundle_file);
    if (!*bundle_file) {
        return fail_no_memory();
    }
    **bundle_file = (struct bundle_file){.fd = -1, .is_signed = trusted->count > 0};
    tc_status status = read_bundle_file(path, trusted, *bundle_file);
    if (status != TC_OK) {
        bundle_file_close(*bundle_file);
        *bundle_file = NULL;
    }
    return status;
}

void bundle_file_close(struct bundle_file *bundle_file)
{
    while (bundle_file) {
        struct bundle_file *older = bundle_file->older;
        os_close(bundle_file->fd);
        free(bundle_file->table.header);
        free(bundle_file);
        bundle_file = older;
    }
}

bool bundle_file_equal(const struct bundle_file *a, const struct bundle_file *b)
{
    return a->file.st_dev == b->file.st_dev && a->file.st_ino == b->file.st_ino &&
           digest_equal(a->table.digest, b->table.digest);
}
