#include "base/aside.h"

#include <string.h>

#include "base/text.h"

/* The file may move back while we look for it, and then aside again. */
enum { MAX_SEARCHES = 4 };

tc_status aside_move(const char *path, char moved[PATH_MAX])
{
    char prefix[PATH_MAX];
    tc_status status = os_path(prefix, "%s" ASIDE_MARK, path);
    if (status == TC_OK) {
        status = os_unique_path(prefix, moved);
    }
    return status == TC_OK ? os_rename(path, moved) : status;
}

static bool find(const char *path, char found[PATH_MAX])
{
    char parent[PATH_MAX];
    char prefix[PATH_MAX];
    struct arena arena = {0};
    struct directory files = {0};
    bool is_found = false;
    os_parent(path, parent);
    if (os_path(prefix, "%s" ASIDE_MARK, basename(path)) == TC_OK &&
        os_list(parent, &arena, &files) == TC_OK) {
        for (size_t i = 0; !is_found && i < files.count; i++) {
            is_found = starts_with(files.names[i], prefix) &&
                       os_path(found, "%s/%s", parent, files.names[i]) == TC_OK;
        }
    }
    arena_free(&arena);
    return is_found;
}

tc_status aside_follow(const char *path, tc_status (*use)(const char *path, void *context),
                       void *context)
{
    tc_status status = use(path, context);
    for (int i = 0; i < MAX_SEARCHES && os_is_absence(status); i++) {
        char found[PATH_MAX];
        bool is_found = find(path, found);
        if (is_found) {
            status = use(found, context);
        }
        if (!is_found || os_is_absence(status)) {
            status = use(path, context);
        }
    }
    return status;
}
