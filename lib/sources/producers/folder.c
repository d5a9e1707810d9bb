#include "sources/producers/folder.h"

#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

enum { MIN_KEY_LENGTH = 32, BASE64_KEY_LENGTH = 43 };

bool folder_has(const struct folder *folder, const char *file)
{
    return directory_has(&folder->files, file);
}

const char *folder_first_of(const struct folder *folder, const char *const *files)
{
    while (*files && !folder_has(folder, *files)) {
        files++;
    }
    return *files;
}

bool looks_like_key(const char *name)
{
    size_t length = 0;
    while (is_word_character(name[length]) || name[length] == '-') {
        length++;
    }
    /* Only Triton's keys in base64 have punctuation. */
    bool is_long_enough =
        strpbrk(name, "-_") ? length == BASE64_KEY_LENGTH : length >= MIN_KEY_LENGTH;
    return name[length] == '\0' && is_long_enough;
}

tc_status folder_fail_missing(const char *file)
{
    return fail(TC_ERROR_NO_MATCH,
                "it has no %s, which is needed to call its kernel; copy that too, unless the entry "
                "is just being written or deleted",
                file);
}

tc_status folder_explain_if_missing(tc_status status, const char *file)
{
    if (os_is_absence(status)) {
        return folder_fail_missing(file);
    }
    return status;
}

tc_status folder_read(const struct folder *folder, const char *file, size_t limit,
                      struct bytes *bytes)
{
    char path[PATH_MAX];
    *bytes = (struct bytes){0};
    tc_status status = os_path(path, "%s/%s", folder->path, file);
    if (status == TC_OK) {
        status = os_read_file(path, limit, bytes);
    }
    if (status == TC_OK && has_utf16_mark(bytes->data, bytes->size)) {
        free(bytes->data);
        *bytes = (struct bytes){0};
        return fail(TC_ERROR_CORRUPT, "%s has been saved as UTF-16; restore the original", file);
    }
    return folder_explain_if_missing(status, file);
}

tc_status folder_read_json(const struct folder *folder, const char *file, json_t **object)
{
    struct bytes bytes;
    *object = NULL;
    TRY(folder_read(folder, file, MAX_METADATA_SIZE, &bytes));
    tc_status status = json_parse_object(bytes.data, bytes.size, object);
    free(bytes.data);
    return status == TC_OK ? TC_OK : fail_within(status, "%s", file);
}

static tc_status set_artifact(const struct folder *folder, const char *file,
                              const struct bytes *bytes, struct arena *arena,
                              struct artifact *artifact)
{
    artifact->path = arena_format(arena, "%s/%s", folder->path, file);
    artifact->size = bytes->size;
    artifact->hash = hash_of(bytes->data, bytes->size);
    return artifact->path ? TC_OK : fail_no_memory();
}

tc_status folder_set_binary(const struct folder *folder, const char *file,
                            const struct bytes *bytes, tc_entry *entry)
{
    struct stat info;
    tc_status status = set_artifact(folder, file, bytes, &entry->arena, &entry->binary);
    if (status == TC_OK) {
        status = os_stat(entry->binary.path, &info);
    }
    if (status == TC_OK) {
        entry->info.created = info.st_mtime;
    }
    return folder_explain_if_missing(status, file);
}

tc_status folder_set_source(const struct folder *folder, const char *file,
                            const struct bytes *bytes, tc_entry *entry)
{
    struct artifact *part = entry->source.path ? &entry->source_sequel : &entry->source;
    return set_artifact(folder, file, bytes, &entry->arena, part);
}
