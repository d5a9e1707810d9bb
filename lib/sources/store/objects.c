#include "sources/store/objects.h"

#include <stdlib.h>
#include <string.h>

#include "base/aside.h"
#include "sources/store/root.h"

#define REPAIR "add or import the kernel again to restore it"

tc_status object_path(const char *root, const struct hash *hash, char path[PATH_MAX])
{
    char digits[HASH_TEXT_SIZE];
    hash_format(hash, digits);
    return os_path(path, "%s/objects/%.2s/%s", root, digits, digits);
}

struct reading {
    size_t limit;
    struct bytes *bytes;
};

static tc_status read_file(const char *path, void *context)
{
    const struct reading *reading = context;
    return os_read_file(path, reading->limit, reading->bytes);
}

tc_status object_read(const char *root, const struct hash *hash, size_t limit, struct bytes *bytes)
{
    char path[PATH_MAX];
    *bytes = (struct bytes){0};
    tc_status status = object_path(root, hash, path);
    if (status == TC_OK) {
        status = aside_follow(path, read_file, &(struct reading){limit, bytes});
    }
    if (os_is_absence(status)) {
        return fail(TC_ERROR_CORRUPT, "%s is missing; " REPAIR, path);
    }
    if (status == TC_ERROR_UNSUPPORTED) {
        return fail(TC_ERROR_CORRUPT, "%s is corrupt: it is over the limit of %zu bytes; " REPAIR,
                    path, limit);
    }
    if (status != TC_OK) {
        return status;
    }
    struct hash actual = hash_of(bytes->data, bytes->size);
    if (!hash_equal(&actual, hash)) {
        free(bytes->data);
        *bytes = (struct bytes){0};
        return fail(TC_ERROR_CORRUPT,
                    "%s is corrupt: its contents do not match their hash; " REPAIR, path);
    }
    return TC_OK;
}

static tc_status put(const char *root, const char *path, const void *data, size_t size)
{
    char directory[PATH_MAX];
    os_parent(path, directory);
    TRY(os_make_directories(directory));
    return root_replace(root, path, data, size, true);
}

/* A copy that is aside does not count, since it may be about to go. */
static bool holds(const char *path, const void *data, size_t size)
{
    struct bytes stored;
    bool is_same = os_read_file(path, size, &stored) == TC_OK && stored.size == size &&
                   memcmp(stored.data, data, size) == 0;
    free(stored.data);
    return is_same;
}

tc_status object_write(const char *root, struct pins *pins, const void *data, size_t size,
                       struct hash *hash)
{
    char path[PATH_MAX];
    *hash = hash_of(data, size);
    TRY(object_path(root, hash, path));
    TRY(pins_add(pins, root, hash, 1));
    if (!holds(path, data, size)) {
        TRY(put(root, path, data, size));
    }
    /* Even if it was there: its writer may not have got as far as this. */
    return os_sync_parent(path);
}

static tc_status bring_home(const char *path, void *home)
{
    struct stat info;
    if (strcmp(path, home) == 0) {
        return os_stat(path, &info);
    }
    TRY(os_rename(path, home));
    return os_sync_parent(home);
}

tc_status object_secure(const char *root, const struct hash *hash)
{
    char path[PATH_MAX];
    tc_status status = object_path(root, hash, path);
    if (status == TC_OK) {
        status = aside_follow(path, bring_home, path);
    }
    return os_is_absence(status) ? fail(TC_ERROR_CORRUPT, "%s is missing; " REPAIR, path) : status;
}
