#include "sources/store/root.h"

#include <errno.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"

#define MARKER_TEXT                                                                                \
    "{\"format\": \"tilecache\", \"version\": 1, \"requires\": [], \"names_first\": true}\n"

enum { FORMAT_VERSION = 1, MAX_MARKER_SIZE = 64 * 1024 };

/* What file systems, file servers and desktops put in a directory without being asked. */
static const char *const clutter[] = {"lost+found", "@eaDir", "#recycle", "Thumbs.db",
                                      "desktop.ini"};

enum { CLUTTER_COUNT = sizeof clutter / sizeof clutter[0] };

static tc_status check_marker(const json_t *marker, const char *root)
{
    json_int_t version = json_integer_value(json_object_get(marker, "version"));
    const json_t *requires = json_object_get(marker, "requires");
    if (!same_text(json_get_string(marker, "format"), "tilecache") || version < 1) {
        return fail(TC_ERROR_CORRUPT, "%s/" MARKER " names no format and version", root);
    }
    if (version > FORMAT_VERSION) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "%s has format version %lld, and this libtilecache knows only up to %d; "
                    "upgrade the library",
                    root, version, FORMAT_VERSION);
    }
    if (requires && !json_is_array(requires)) {
        return fail(TC_ERROR_CORRUPT, "%s/" MARKER ": \"requires\" is not a list", root);
    }
    if (json_array_size(requires) > 0) {
        const char *feature = json_string_value(json_array_get(requires, 0));
        return fail(TC_ERROR_UNSUPPORTED,
                    "%s requires the feature '%s', which this libtilecache lacks; upgrade the "
                    "library",
                    root, feature ? feature : "?");
    }
    return TC_OK;
}

static tc_status parse_marker(const char *root, json_t **marker)
{
    char path[PATH_MAX];
    TRY(os_path(path, "%s/" MARKER, root));
    return json_read_object(path, MAX_MARKER_SIZE, marker);
}

static tc_status read_marker(const char *root, bool *exists)
{
    json_t *marker = NULL;
    tc_status status = parse_marker(root, &marker);
    *exists = !os_is_absence(status);
    if (status == TC_OK) {
        status = check_marker(marker, root);
    }
    json_decref(marker);
    if (status == TC_ERROR_CORRUPT) {
        error_append("; copy that file from another cache of the same version");
    }
    return *exists ? status : TC_OK;
}

tc_status root_has_child(const char *root, const char *name, bool *exists)
{
    char path[PATH_MAX];
    struct stat info;
    tc_status status = os_path(path, "%s/%s", root, name);
    if (status == TC_OK) {
        status = os_stat(path, &info);
    }
    *exists = status == TC_OK;
    return error_is_transient(status) ? status : TC_OK;
}

static tc_status judge_contents(const char *root, const struct directory *contents,
                                enum root_kind *kind)
{
    bool has_our_directories = false;
    tc_status status =
        contents->count > 0 ? root_has_child(root, "names", &has_our_directories) : TC_OK;
    if (has_our_directories) {
        status = root_has_child(root, "objects", &has_our_directories);
    }

    /* A writer may have made the cache since we looked. */
    bool has_marker = false;
    if (status == TC_OK && contents->count > 0) {
        status = read_marker(root, &has_marker);
    }
    if (status != TC_OK || has_marker) {
        *kind = ROOT_OURS;
        return status;
    }
    if (has_our_directories) {
        return fail(TC_ERROR_CORRUPT,
                    "%s/" MARKER " is missing; copy that file from another cache of the same "
                    "version",
                    root);
    }
    size_t harmless = 0;
    for (size_t i = 0; i < CLUTTER_COUNT; i++) {
        harmless += directory_has(contents, clutter[i]);
    }
    *kind = contents->count > harmless ? ROOT_FOREIGN : ROOT_VACANT;
    return TC_OK;
}

tc_status root_examine(const char *root, enum root_kind *kind)
{
    bool has_marker;
    *kind = ROOT_OURS;
    tc_status status = read_marker(root, &has_marker);
    if (status != TC_OK || has_marker) {
        return status;
    }
    struct arena arena = {0};
    struct directory contents;
    /* A few names show that it is not vacant, and a producer may keep thousands here. */
    status = os_list_some(root, CLUTTER_COUNT + 1, &arena, &contents);
    if (status == TC_OK || (status == TC_ERROR_IO && errno == ENOENT)) {
        status = judge_contents(root, &contents, kind);
    } else if (status == TC_ERROR_IO && errno == ENOTDIR) {
        error_append("; only a directory can be changed, so import a bundle into one first");
    }
    arena_free(&arena);
    return status;
}

static tc_status examine_for_writing(const char *root, enum root_kind *kind)
{
    TRY(root_examine(root, kind));
    if (*kind == ROOT_FOREIGN) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s holds other files, and only a cache of ours can be written; choose a new "
                    "or empty directory",
                    root);
    }
    /* A writer would make `names` anew, and so hide its loss. */
    return *kind == ROOT_OURS ? root_check_names(root) : TC_OK;
}

tc_status root_find_marker(const char *root, struct stat *marker)
{
    char path[PATH_MAX];
    TRY(os_path(path, "%s/" MARKER, root));
    tc_status status = os_stat(path, marker);
    if (os_is_absence(status)) {
        return fail(TC_ERROR_IO,
                    "the layer %s has gone, or is now empty; mount it, or put a cache there", root);
    }
    return status;
}

tc_status root_check_names(const char *root)
{
    /* In this order, since a writer may be making them. */
    bool has_objects;
    bool has_names;
    TRY(root_has_child(root, "objects", &has_objects));
    TRY(root_has_child(root, "names", &has_names));
    if (has_names || !has_objects) {
        return TC_OK;
    }
    /* Release 0.1 left a cache so if its first change failed. */
    json_t *marker = NULL;
    TRY(parse_marker(root, &marker));
    bool is_lost = json_is_true(json_object_get(marker, "names_first"));
    json_decref(marker);
    return is_lost ? fail(TC_ERROR_CORRUPT,
                          "%s/names is missing; put it back, or make an empty directory there to "
                          "accept the loss of every name",
                          root)
                   : TC_OK;
}

tc_status root_check_writable(const char *root)
{
    enum root_kind kind;
    return examine_for_writing(root, &kind);
}

static tc_status make_marker(const char *root)
{
    enum root_kind kind;
    tc_status status = examine_for_writing(root, &kind);
    if (status != TC_OK || kind == ROOT_OURS) {
        return status;
    }
    char path[PATH_MAX];
    bool taken = false;
    status = os_path(path, "%s/" MARKER, root);
    if (status == TC_OK) {
        status = root_claim(root, path, MARKER_TEXT, &taken);
    }
    return status == TC_OK && taken ? root_check_writable(root) : status;
}

tc_status root_create(const char *root)
{
    bool has_objects;
    TRY(make_marker(root));
    TRY(root_has_child(root, "objects", &has_objects));
    if (has_objects) {
        return TC_OK;
    }
    char names[PATH_MAX];
    TRY(os_path(names, "%s/names", root));
    TRY(os_make_directories(names));
    return os_sync_parent(names);
}

static tc_status make_staging(const char *root, char staging[PATH_MAX])
{
    TRY(os_path(staging, "%s/" STAGING_DIRECTORY, root));
    return os_make_directories(staging);
}

tc_status root_replace(const char *root, const char *path, const void *data, size_t size,
                       bool durable)
{
    char staging[PATH_MAX];
    TRY(make_staging(root, staging));
    return os_replace(staging, path, data, size, durable);
}

tc_status root_claim(const char *root, const char *path, const char *text, bool *taken)
{
    char staging[PATH_MAX];
    char staged[PATH_MAX];
    *taken = false;
    TRY(make_staging(root, staging));
    TRY(os_stage(staging, text, strlen(text), true, staged));
    tc_status status = os_link(staged, path, taken);
    os_discard(staged);
    return status == TC_OK && !*taken ? os_sync_parent(path) : status;
}
