#include "sources/bundle/edition.h"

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

static tc_status read_edition(const char *path, const struct keyring *trusted,
                              struct edition *edition)
{
    tc_status status = digest_setup();
    if (status == TC_OK) {
        status = os_open(path, &edition->fd, &edition->file);
    }
    if (status == TC_OK) {
        status = table_read(edition->fd, path, (uint64_t)edition->file.st_size, &edition->table);
    }
    if (!edition->is_signed) {
        return status;
    }
    if (status == TC_ERROR_CORRUPT) {
        return TC_ERROR_UNTRUSTED;
    }
    return status == TC_OK ? check_signature(path, &edition->table, trusted) : status;
}

tc_status edition_open(const char *path, const struct keyring *trusted, struct edition **edition)
{
    *edition = malloc(sizeof **edition);
    if (!*edition) {
        return fail_no_memory();
    }
    **edition = (struct edition){.fd = -1, .is_signed = trusted->count > 0};
    tc_status status = read_edition(path, trusted, *edition);
    if (status != TC_OK) {
        edition_close(*edition);
        *edition = NULL;
    }
    return status;
}

void edition_close(struct edition *edition)
{
    while (edition) {
        struct edition *older = edition->older;
        os_close(edition->fd);
        free(edition->table.header);
        free(edition);
        edition = older;
    }
}

bool edition_equal(const struct edition *a, const struct edition *b)
{
    return a->file.st_dev == b->file.st_dev && a->file.st_ino == b->file.st_ino &&
           digest_equal(a->table.digest, b->table.digest);
}
