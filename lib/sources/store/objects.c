#include "sources/store/objects.h"

#include <stdlib.h>

#include "sources/store/root.h"

#define REPAIR "add or import the kernel again to restore it"

tc_status object_path(const char *root, const struct hash *hash, char path[PATH_MAX])
{
    char digits[HASH_TEXT_SIZE];
    hash_format(hash, digits);
    return os_path(path, "%s/objects/%.2s/%s", root, digits, digits);
}

tc_status object_read(const char *root, const struct hash *hash, size_t limit, struct bytes *bytes)
{
    char path[PATH_MAX];
    *bytes = (struct bytes){0};
    tc_status status = object_path(root, hash, path);
    if (status == TC_OK) {
        status = os_read_file(path, limit, bytes);
    }
    if (status == TC_ERROR_IO && os_was_missing()) {
        return fail(TC_ERROR_CORRUPT, "%s is missing; " REPAIR, path);
    }
    if (status == TC_ERROR_UNSUPPORTED) {
        return fail(TC_ERROR_CORRUPT, "%s is corrupt: it is too large; " REPAIR, path);
    }
    if (status != TC_OK) {
        return status;
    }
    struct hash actual = hash_of(bytes->data, bytes->size);
    if (!hash_equal(&actual, hash)) {
        free(bytes->data);
        *bytes = (struct bytes){0};
        return fail(TC_ERROR_CORRUPT, "%s is corrupt: its hash is not its name; " REPAIR, path);
    }
    return TC_OK;
}

static tc_status put(const char *root, const char *path, const void *data, size_t size)
{
    char directory[PATH_MAX];
    char staged[PATH_MAX];
    os_parent(path, directory);
    tc_status status = os_make_directories(directory);
    if (status == TC_OK) {
        status = root_stage(root, data, size, true, staged);
    }
    if (status != TC_OK) {
        return status;
    }
    status = os_rename(staged, path);
    if (status != TC_OK) {
        os_discard(staged);
    }
    return status;
}

tc_status object_write(const char *root, const void *data, size_t size, struct hash *hash)
{
    char path[PATH_MAX];
    *hash = hash_of(data, size);
    tc_status status = object_path(root, hash, path);
    if (status != TC_OK) {
        return status;
    }
    struct bytes stored;
    if (object_read(root, hash, size, &stored) != TC_OK) {
        status = put(root, path, data, size);
    }
    free(stored.data);
    /* Even if it was there: its writer may not have got as far as this. */
    return status == TC_OK ? os_sync_parent(path) : status;
}
