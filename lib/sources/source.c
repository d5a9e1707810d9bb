#include "sources/source.h"

#include <stdlib.h>
#include <string.h>

#include "sources/bundle/bundle.h"
#include "sources/layer.h"
#include "sources/store/root.h"
#include "sources/store/store.h"

static tc_status find_nothing(struct source *source, struct search *search)
{
    (void)source;
    (void)search;
    return TC_OK;
}

const struct source_type vacant_source = {.search = find_nothing};

/* Of a path, and of a file that would differ if something else were put there. */
static struct hash identify(const char *path, const struct stat *file, struct timespec written)
{
    const struct {
        struct hash path;
        int64_t facts[4];
    } identity = {hash_of(path, strlen(path)),
                  {(int64_t)file->st_dev, (int64_t)file->st_ino, written.tv_sec, written.tv_nsec}};
    return hash_of(&identity, sizeof identity);
}

static tc_status open_directory(struct source *source, const struct stat *directory)
{
    enum root_kind kind;
    TRY(root_examine(source->path, &kind));
    if (kind != ROOT_OURS) {
        source->type = kind == ROOT_FOREIGN ? &producer_source : &vacant_source;
        source->identity = identify(source->path, directory, (struct timespec){0});
        return TC_OK;
    }
    struct stat marker;
    TRY(root_find_marker(source->path, &marker));
    source->identity = identify(source->path, &marker, marker.st_mtim);
    return store_open(source);
}

static tc_status open_by_kind(struct source *source)
{
    struct stat file = {0};
    tc_status status = os_stat(source->path, &file);
    if (error_is_transient(status)) {
        return status;
    }
    if (status == TC_OK && S_ISREG(file.st_mode)) {
        source->file_identity = identify(source->path, &file, (struct timespec){0});
        return bundle_open(source);
    }
    if (source->layer->trusted->count > 0) {
        return fail(TC_ERROR_UNTRUSTED,
                    "%s is not a bundle, so no trusted key covers it; pack it with --sign, or "
                    "leave it out of the layers",
                    source->path);
    }
    return open_directory(source, &file);
}

tc_status source_open(struct layer *layer, bool may_be_missing, struct source **source)
{
    char resolved[PATH_MAX];
    *source = NULL;
    tc_status status = os_resolve(layer->path, resolved);
    bool is_missing = may_be_missing && os_is_absence(status);
    if (status != TC_OK && !is_missing) {
        return status;
    }
    const char *path = is_missing ? layer->path : resolved;
    size_t size = strlen(path) + 1;
    struct source *opened = malloc(sizeof *opened + size);
    if (!opened) {
        return fail_no_memory();
    }
    *opened = (struct source){.layer = layer,
                              .path = memcpy(opened + 1, path, size),
                              .is_missing = is_missing,
                              .holder_count = 1};
    status = open_by_kind(opened);
    if (status == TC_OK) {
        *source = opened;
    } else {
        source_close(opened);
    }
    return status;
}

void source_close(struct source *source)
{
    if (source && source->type && source->type->close) {
        source->type->close(source);
    }
    free(source);
}

tc_status source_note_outcome(struct source *source, tc_status status)
{
    if (source->bundle && status != TC_OK && status != TC_ERROR_UNSUPPORTED) {
        source->has_failed = true;
    }
    return status;
}
