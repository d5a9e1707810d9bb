#include "sources/store/index.h"

#include <stdlib.h>
#include <string.h>

#include "sources/store/record.h"
#include "sources/store/root.h"

#define MAGIC "tcindex1"

enum { MAGIC_SIZE = 8, NAME_FIELD_SIZE = 208 };

/* The variants follow it. */
struct header {
    char magic[MAGIC_SIZE];
    struct hash checksum; /* of all that follows it */
    int64_t number;
    struct hash revision_checksum;
    struct hash default_id;
    char name[NAME_FIELD_SIZE];
};

#define MAX_INDEX_SIZE (sizeof(struct header) + MAX_VARIANTS * sizeof(struct variant_ref))

_Static_assert(sizeof(struct header) == 272 && sizeof(struct variant_ref) == 56, "as specified");

static struct hash checksum_of(const char *file, size_t size)
{
    size_t start = offsetof(struct header, number);
    return hash_of(file + start, size - start);
}

static bool is_sound(const struct bytes *file)
{
    const struct header *header = (const struct header *)file->data;
    if (file->size < sizeof *header ||
        (file->size - sizeof *header) % sizeof(struct variant_ref) != 0) {
        return false;
    }
    struct hash checksum = checksum_of(file->data, file->size);
    return memcmp(header->magic, MAGIC, MAGIC_SIZE) == 0 &&
           hash_equal(&checksum, &header->checksum) && header->number > 0 &&
           header->number < INT64_MAX && header->name[MAX_NAME_LENGTH] == '\0';
}

tc_status index_read(const char *directory, struct state *state)
{
    char path[PATH_MAX];
    struct bytes file = {0};
    *state = (struct state){0};
    tc_status status = os_path(path, "%s/index", directory);
    if (status == TC_OK) {
        status = os_read_file(path, MAX_INDEX_SIZE, &file);
    }
    if (status != TC_OK || !is_sound(&file)) {
        free(file.data);
        return error_is_transient(status) ? status : TC_OK;
    }
    struct header *header = (struct header *)file.data;
    state->number = header->number;
    state->checksum = header->revision_checksum;
    memcpy(state->name, header->name, sizeof state->name);
    size_t size = file.size - sizeof *header;
    state->variants = (struct variant_list){
        .count = size / sizeof(struct variant_ref),
        .default_id = header->default_id,
    };

    /* The variants last as long as the cache, and are often smaller than the header. */
    memmove(file.data, header + 1, size);
    void *refs = realloc(file.data, size + 1);
    state->variants.refs = refs ? refs : (void *)file.data;
    return TC_OK;
}

static void summarise_refs(const char *root, const struct variant_list *variants)
{
    for (size_t i = 0; i < variants->count; i++) {
        struct variant_ref *ref = &variants->refs[i];
        tc_entry *entry;
        if (!ref->is_summarised && record_read(root, ref, &entry) == TC_OK) {
            variant_ref_summarise(ref, entry);
            entry_free(entry);
        }
    }
}

void index_write(const char *root, const char *directory, struct state *state)
{
    const struct variant_list *variants = &state->variants;
    size_t refs_size = variants->count * sizeof(struct variant_ref);
    size_t size = sizeof(struct header) + refs_size;
    struct header *header = calloc(1, size);
    if (!header) {
        return;
    }
    summarise_refs(root, variants);
    memcpy(header->magic, MAGIC, MAGIC_SIZE);
    header->number = state->number;
    header->revision_checksum = state->checksum;
    header->default_id = variants->default_id;
    memcpy(header->name, state->name, strlen(state->name) + 1);
    if (refs_size > 0) {
        memcpy(header + 1, variants->refs, refs_size);
    }
    header->checksum = checksum_of((const char *)header, size);

    /* Not synced: an index that a crash tears fails its checksum. */
    char path[PATH_MAX];
    if (os_path(path, "%s/index", directory) == TC_OK) {
        (void)root_replace(root, path, header, size, false);
    }
    free(header);
}

tc_status index_remove(const char *directory)
{
    char path[PATH_MAX];
    TRY(os_path(path, "%s/index", directory));
    TRY(os_remove(path));
    return os_sync_directory(directory);
}
