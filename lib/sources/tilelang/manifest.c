#include "sources/tilelang/manifest.h"

#include <stdlib.h>
#include <string.h>

#include "abi/binary.h"

#define MANIFEST "manifest.json"
#define REPAIR "delete the entry and have TileLang compile it again"

/* Whether the file would have its recorded size, had its lines not been given CRLF. */
static bool has_gained_carriage_returns(const char *path, json_int_t recorded_size)
{
    struct bytes file;
    if (os_read_file(path, MAX_SOURCE_SIZE, &file) != TC_OK) {
        return false;
    }
    size_t size = file.size;
    for (const char *at = file.data; (at = strstr(at, "\r\n")) != NULL; at++) {
        size--;
    }
    free(file.data);
    return (json_int_t)size == recorded_size;
}

static tc_status fail_size(const char *path, const char *file, json_int_t actual,
                           json_int_t recorded)
{
    if (actual > recorded && has_gained_carriage_returns(path, recorded)) {
        return fail(TC_ERROR_CORRUPT,
                    "the line endings of %s have been changed to CRLF, as git and some transfers "
                    "do to text; copy the cache as binary files",
                    file);
    }
    return fail(TC_ERROR_CORRUPT,
                "%s is corrupt: it has %lld bytes, and " MANIFEST " says %lld; " REPAIR, file,
                actual, recorded);
}

static tc_status check_size(const struct folder *folder, const char *file, const json_t *record)
{
    const json_t *size = json_object_get(record, "size");
    if (!json_is_integer(size) || !json_get_string(record, "sha256")) {
        return fail(TC_ERROR_CORRUPT, MANIFEST " has no size or digest for %s; " REPAIR, file);
    }
    if (!folder_has(folder, file)) {
        return fail(TC_ERROR_NO_MATCH, "it has no %s, which " MANIFEST " lists; " REPAIR, file);
    }
    char path[PATH_MAX];
    struct stat info;
    tc_status status = os_path(path, "%s/%s", folder->path, file);
    if (status == TC_OK) {
        status = os_stat(path, &info);
    }
    if (status == TC_OK && info.st_size != json_integer_value(size)) {
        return fail_size(path, file, info.st_size, json_integer_value(size));
    }
    return folder_explain_if_missing(status, file);
}

/* If not, a file that seems to be gone may be a damaged name of one that is there. */
static bool lists_every_file(const struct folder *folder, const json_t *files)
{
    for (size_t i = 0; i < folder->files.count; i++) {
        const char *file = folder->files.names[i];
        if (!json_object_get(files, file) && !same_text(file, MANIFEST)) {
            return false;
        }
    }
    return true;
}

/* An entry may have been trimmed. A file that is needed is missed when it is read. */
static tc_status check_sizes(const struct folder *folder, const json_t *manifest)
{
    json_int_t version = json_integer_value(json_object_get(manifest, "version"));
    json_t *files = json_object_get(manifest, "files");
    if (version > 1) {
        return fail(TC_ERROR_UNSUPPORTED,
                    MANIFEST " has version %lld, and we know only 1; upgrade libtilecache",
                    version);
    }
    if (version < 1 || !json_is_object(files)) {
        return fail(TC_ERROR_CORRUPT, MANIFEST " has no version or no files; " REPAIR);
    }
    bool may_be_trimmed = lists_every_file(folder, files);
    void *item = json_object_iter(files);
    for (; item; item = json_object_iter_next(files, item)) {
        const char *file = json_object_iter_key(item);
        if (!may_be_trimmed || folder_has(folder, file)) {
            TRY(check_size(folder, file, json_object_iter_value(item)));
        }
    }
    return TC_OK;
}

tc_status manifest_read(const struct folder *folder, json_t **manifest)
{
    *manifest = NULL;
    if (!folder_has(folder, MANIFEST)) {
        return TC_OK;
    }
    TRY(folder_read_json(folder, MANIFEST, manifest));
    return check_sizes(folder, *manifest);
}

const char *manifest_digest(const json_t *manifest, const char *file)
{
    return json_get_string(json_object_get(json_object_get(manifest, "files"), file), "sha256");
}

tc_status manifest_read_file(const json_t *manifest, const struct folder *folder, const char *file,
                             size_t limit, struct bytes *bytes)
{
    const char *expected = manifest_digest(manifest, file);
    tc_status status = folder_read(folder, file, limit, bytes);
    if (status != TC_OK || !expected) {
        return status;
    }
    char digest[SHA256_TEXT_SIZE];
    sha256_format(bytes->data, bytes->size, digest);
    if (strcmp(digest, expected) != 0) {
        free(bytes->data);
        *bytes = (struct bytes){0};
        return fail(TC_ERROR_CORRUPT,
                    "%s is corrupt: its SHA-256 is not the one in " MANIFEST "; " REPAIR, file);
    }
    return TC_OK;
}
