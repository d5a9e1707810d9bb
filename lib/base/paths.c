#include "base/paths.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MAX_LAYERS = 64 };

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && value[0] != '\0' ? value : NULL;
}

static tc_status path_in_home(char path[PATH_MAX])
{
    const char *xdg = variable("XDG_CACHE_HOME");
    const char *home = variable("HOME");
    if (xdg && xdg[0] == '/') {
        return os_path(path, "%s/tilecache", xdg);
    }
    if (home) {
        return os_path(path, "%s/.cache/tilecache", home);
    }
    return fail(TC_ERROR_ARGUMENT,
                "no cache was named and HOME is not set; give a path, or set TILECACHE_DIR");
}

/* Takes the next layer off a list, passing over empty ones. Gives "" at the end. */
static tc_status take_layer(const char **list, char path[PATH_MAX])
{
    const char *start = *list + strspn(*list, ":");
    size_t length = strcspn(start, ":");
    *list = start + length;
    return os_path(path, "%.*s", length < PATH_MAX ? (int)length : PATH_MAX, start);
}

static tc_status fail_empty(void)
{
    return fail(TC_ERROR_ARGUMENT, "the cache's path is empty; leave it out for the default");
}

/* Follows no link. */
static tc_status make_absolute(const char *path, char absolute[PATH_MAX])
{
    char directory[PATH_MAX] = "";
    TRY(path[0] == '/' ? TC_OK : os_resolve(".", directory));
    return os_path(absolute, "%s%s%s", directory,
                   ends_with(directory, "/") || path[0] == '/' ? "" : "/", path);
}

/* Follows the links, if the path exists. */
static tc_status resolve_if_there(const char *path, char resolved[PATH_MAX])
{
    tc_status status = os_resolve(path, resolved);
    return os_is_absence(status) ? make_absolute(path, resolved) : status;
}

static tc_status add_layer(const char *given, const char *resolved, struct arena *arena,
                           struct layer_paths *paths)
{
    if (paths->count == MAX_LAYERS) {
        return fail(TC_ERROR_ARGUMENT, "the cache's path has more than %d layers", MAX_LAYERS);
    }
    char absolute[PATH_MAX];
    TRY(make_absolute(given, absolute));
    const char **items = arena_grow(arena, paths->items, paths->count, sizeof *items);
    if (!items) {
        return fail_no_memory();
    }
    items[paths->count++] = arena_string(arena, absolute);
    paths->items = items;
    paths->joined = paths->joined ? arena_format(arena, "%s:%s", paths->joined, resolved)
                                  : arena_string(arena, resolved);
    return arena_status(arena);
}

static tc_status resolve_layer(const char *list, const char *layer, char resolved[PATH_MAX])
{
    tc_status status = os_resolve(layer, resolved);
    if (os_is_absence(status) && strchr(list, ':')) {
        error_append("; ':' separates layers, and each must exist");
    }
    return status;
}

tc_status paths_for_reading(const char *path, struct arena *arena, struct layer_paths *paths)
{
    char layer[PATH_MAX];
    char resolved[PATH_MAX];
    *paths = (struct layer_paths){0};
    const char *list = path ? path : variable("TILECACHE_DIR");
    if (!list) {
        TRY(path_in_home(layer));
        TRY(resolve_if_there(layer, resolved));
        return add_layer(layer, resolved, arena, paths);
    }
    const char *whole = list;
    TRY(take_layer(&list, layer));
    while (layer[0] != '\0') {
        TRY(resolve_layer(whole, layer, resolved));
        TRY(add_layer(layer, resolved, arena, paths));
        TRY(take_layer(&list, layer));
    }
    return paths->count == 0 ? fail_empty() : TC_OK;
}

/* A colon may have been meant as part of a name, and then the first layer is another cache. */
static tc_status check_is_list(const char *list)
{
    char layer[PATH_MAX];
    struct stat info;
    const char *rest = list;
    TRY(take_layer(&rest, layer));
    if (!strchr(list, ':')) {
        return TC_OK;
    }
    if (list[0] == ':' && layer[0] != '\0') {
        return fail(TC_ERROR_ARGUMENT,
                    "the first layer of %s is empty, as when a variable is not set; name the cache "
                    "to change",
                    list);
    }
    if (strlen(list) < PATH_MAX && os_stat(list, &info) == TC_OK) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s exists, but ':' separates layers; rename it, or reach it through a link",
                    list);
    }
    tc_status status = take_layer(&rest, layer);
    for (; status == TC_OK && layer[0] != '\0'; status = take_layer(&rest, layer)) {
        if (os_is_absence(os_stat(layer, &info))) {
            return fail(TC_ERROR_ARGUMENT,
                        "':' separates layers, and in %s the layer %s does not exist; create it, "
                        "or use a path with no ':'",
                        list, layer);
        }
    }
    return status;
}

tc_status path_for_writing(const char *path, char root[PATH_MAX])
{
    char layer[PATH_MAX];
    const char *list = path ? path : variable("TILECACHE_DIR");
    TRY(list ? check_is_list(list) : TC_OK);
    TRY(list ? take_layer(&list, layer) : path_in_home(layer));
    return layer[0] == '\0' ? fail_empty() : resolve_if_there(layer, root);
}
