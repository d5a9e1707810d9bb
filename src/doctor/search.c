#include "search.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "../cli/memory.h"
#include "base/os.h"

#define INDEX_PATH "/etc/ld.so.cache"
#define INDEX_MAGIC "glibc-ld.so.cache1.1"

/* What ldconfig writes. Offsets count from the header, which an older table may precede. */
struct index_header {
    char magic[sizeof INDEX_MAGIC - 1];
    uint32_t count;
    uint32_t unused[6];
};

struct index_item {
    uint32_t flags;
    uint32_t name;
    uint32_t path;
    uint32_t unused[3];
};

static const struct linkage *search_index(const char *name)
{
    static struct bytes file;
    if (!file.data && os_read_file(INDEX_PATH, SSIZE_MAX, &file) != TC_OK) {
        return NULL;
    }
    const char *start = memmem(file.data, file.size, INDEX_MAGIC, strlen(INDEX_MAGIC));
    size_t size = start ? file.size - (size_t)(start - file.data) : 0;
    struct index_header header;
    struct index_item item;
    if (size < sizeof header) {
        return NULL;
    }
    memcpy(&header, start, sizeof header);
    size_t room = (size - sizeof header) / sizeof item;
    const struct linkage *found = NULL;
    for (size_t i = 0; !found && i < header.count && i < room; i++) {
        memcpy(&item, start + sizeof header + i * sizeof item, sizeof item);
        if (item.name < size && item.path < size && same_text(start + item.name, name)) {
            found = linkage_read(start + item.path);
        }
    }
    return found;
}

/* NULL if the directory is relative to an origin, and there is none. */
static const char *expand_origin(const char *directory, const char *origin)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (starts_with(directory, spellings[i])) {
            return origin ? format("%s%s", origin, directory + strlen(spellings[i])) : NULL;
        }
    }
    return *directory ? directory : ".";
}

static const struct linkage *search_list(const char *list, const char *origin, const char *name)
{
    const struct linkage *found = NULL;
    for (char *rest = list && *list ? format("%s", list) : NULL; rest && !found;) {
        const char *directory = expand_origin(strsep(&rest, ":"), origin);
        char path[PATH_MAX];
        if (directory && os_path(path, "%s/%s", directory, name) == TC_OK) {
            found = linkage_read(path);
        }
    }
    return found;
}

/* The loader's list for this program ends with the directories that are built into it. */
static const char *system_directories(void)
{
    struct text list = {0};
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo sizes;
    if (program && dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes) == 0) {
        Dl_serinfo *search = allocate(1, sizes.dls_size);
        *search = sizes;
        const Dl_serpath *paths = search->dls_serpath;
        size_t count = dlinfo(program, RTLD_DI_SERINFO, search) == 0 ? search->dls_cnt : 0;
        for (size_t i = 0; i < count; i++) {
            text_separate(&list, ":");
            text_add(&list, "%s", paths[i].dls_name);
        }
    }
    return finish(&list);
}

/* A kernel is loaded through a descriptor, so nothing lies beside it. */
static const char *origin_of(const struct dependent *dependent)
{
    char directory[PATH_MAX];
    os_parent(dependent->linkage->path, directory);
    return dependent->parent ? format("%s", directory) : NULL;
}

static const struct linkage *search_rpaths(const struct dependent *dependent, const char *name)
{
    const struct linkage *found = NULL;
    for (; dependent && !found; dependent = dependent->parent) {
        if (dependent->linkage->rpath && !dependent->linkage->runpath) {
            found = search_list(dependent->linkage->rpath, origin_of(dependent), name);
        }
    }
    return found;
}

const struct linkage *search_library(const struct dependent *dependent, const char *name)
{
    if (strchr(name, '/')) {
        const char *path = expand_origin(name, origin_of(dependent));
        return path ? linkage_read(path) : NULL;
    }
    const char *runpath = dependent->linkage->runpath;
    const struct linkage *found = runpath ? NULL : search_rpaths(dependent, name);
    if (!found) {
        found = search_list(getenv("LD_LIBRARY_PATH"), NULL, name);
    }
    if (!found && runpath) {
        found = search_list(runpath, origin_of(dependent), name);
    }
    if (!found) {
        found = search_index(name);
    }
    return found ? found : search_list(system_directories(), NULL, name);
}
