#include "base/aside.h"

#include <string.h>

#include "base/text.h"

/* The file may move back while we look for it, and then aside again. */
enum { MAX_SEARCHES = 4 };

tc_status aside_move(const char *path, char moved[PATH_MAX])
{
    char prefix[PATH_MAX];
    TRY(os_path(prefix, "%s" ASIDE_MARK, path));
    TRY(os_unique_path(prefix, moved));
    return os_rename(path, moved);
}

/* Leaves `found` empty if there is no such file. */
static tc_status find(const char *path, char found[PATH_MAX])
{
    char parent[PATH_MAX];
    char prefix[PATH_MAX];
    struct arena arena = {0};
    struct directory files = {0};
    found[0] = '\0';
    os_parent(path, parent);
    tc_status status = os_path(prefix, "%s" ASIDE_MARK, basename(path));
    if (status == TC_OK) {
        status = os_list(parent, &arena, &files);
    }
    for (size_t i = 0; status == TC_OK && !found[0] && i < files.count; i++) {
        if (starts_with(files.names[i], prefix)) {
            status = os_path(found, "%s/%s", parent, files.names[i]);
        }
    }
    arena_free(&arena);
    return status;
}

tc_status aside_follow(const char *path, tc_status (*use)(const char *path, void *context),
                       void *context)
{
    tc_status status = use(path, context);
    for (int i = 0; i < MAX_SEARCHES && os_is_absence(status); i++) {
        char found[PATH_MAX];
        status = find(path, found);
        if (error_is_transient(status)) {
            return status;
        }
        bool is_found = status == TC_OK && found[0];
        if (is_found) {
            status = use(found, context);
        }
        if (!is_found || os_is_absence(status)) {
            status = use(path, context);
        }
    }
    return status;
}
