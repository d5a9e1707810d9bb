/* Chooses the objects that go: unused ones, then old revisions', then current entries'. */
#include <stdlib.h>

#include "base/text.h"
#include "sources/store/collection.h"
#include "sources/store/proposal.h"

/* Files that are equal here go together, so that no revision is left with half of its own. */
static int compare_turns(const void *a_pointer, const void *b_pointer)
{
    const struct stored *a = *(struct stored *const *)a_pointer;
    const struct stored *b = *(struct stored *const *)b_pointer;
    if (!a->name != !b->name) {
        return a->name ? 1 : -1;
    }
    return moment_compare(&a->retired, &b->retired);
}

static void doom(struct collection *collection, struct stored *file)
{
    file->is_doomed = true;
    collection_deduct(collection, file->size);
}

static size_t list_unneeded(struct collection *collection, const struct census *census,
                            struct stored **queue)
{
    int64_t keep_age = collection->options.keep_age;
    size_t count = 0;
    for (size_t i = 0; i < census->file_count; i++) {
        struct stored *file = &census->files[i];
        if (file->users > 0) {
            continue;
        }
        if (file->is_pinned) {
            collection->busy_bytes += file->size;
        } else if (keep_age > 0 && file->retired.time >= collection->now - keep_age) {
            collection->kept_bytes += file->size;
        } else {
            queue[count++] = file;
        }
    }
    qsort(queue, count, sizeof(struct stored *), compare_turns);
    return count;
}

static void report_unneeded(const struct collection *collection, struct stored *const *queue,
                            size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const struct stored *file = queue[i];
        size += file->is_doomed ? file->size : 0;
        if (size > 0 && (i + 1 == count || compare_turns(&queue[i], &queue[i + 1]) != 0)) {
            collection_report(collection, &(tc_gc_item){.kind = file->name ? "revision" : "unused",
                                                        .name = file->name,
                                                        .revision = file->revision,
                                                        .size = size,
                                                        .time = file->retired.time});
            size = 0;
        }
    }
}

static tc_status collect_unneeded(struct collection *collection, struct census *census)
{
    struct stored **queue =
        arena_array(&census->arena, census->file_count + 1, sizeof(struct stored *));
    if (!queue) {
        return fail_no_memory();
    }
    size_t count = list_unneeded(collection, census, queue);
    bool is_wanted = false;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_turns(&queue[i - 1], &queue[i]) != 0) {
            is_wanted = collection_wants(collection, queue[i]->retired.time);
        }
        if (is_wanted) {
            doom(collection, queue[i]);
        }
    }
    tc_status status = collection_is_dry(collection) ? TC_OK : census_sweep(census);
    if (status == TC_OK) {
        report_unneeded(collection, queue, count);
    }
    return status;
}

static int compare_residents(const void *a, const void *b)
{
    return moment_compare(&((const struct resident *)a)->created,
                          &((const struct resident *)b)->created);
}

static void release(struct collection *collection, const struct census *census,
                    const struct hash *hash)
{
    for (struct stored *file = NULL; (file = census_find(census, hash, file));) {
        if (--file->users == 0 && !file->is_pinned && !file->is_gone) {
            doom(collection, file);
        }
    }
}

static void choose_resident(struct collection *collection, const struct census *census,
                            struct resident *resident)
{
    uint64_t before = collection->size;
    resident->is_evicted = true;
    release(collection, census, &resident->member.record);
    release(collection, census, &resident->references.binary);
    release(collection, census, &resident->references.source);

    char id[HASH_TEXT_SIZE];
    hash_format(&resident->member.id, id);
    collection_report(collection, &(tc_gc_item){.kind = "entry",
                                                .name = resident->name,
                                                .id = id,
                                                .size = before - collection->size,
                                                .time = resident->created.time});
}

/* Removes the chosen entries of one name, as one revision. */
static tc_status evict_from(const struct census *census, const char *name)
{
    struct proposal proposal = {census->root, name, .mode = TC_WRITE_APPEND};
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < census->resident_count; i++) {
        struct resident *resident = &census->residents[i];
        struct proposed *item;
        if (resident->is_evicted && same_text(resident->name, name)) {
            resident->is_evicted = false;
            status = proposal_item(&proposal, &resident->member.id, &item);
            if (status == TC_OK) {
                item->is_removed = true;
            }
        }
    }
    int64_t revision;
    if (status == TC_OK) {
        status = proposal_commit(&proposal, &revision);
    }
    proposal_free(&proposal);
    /* If a writer has removed one first, the sweep keeps the rest. */
    return status == TC_ERROR_NO_MATCH ? TC_OK : status;
}

static tc_status collect_residents(struct collection *collection, struct census *census)
{
    qsort(census->residents, census->resident_count, sizeof *census->residents, compare_residents);

    /* No current entry goes to make room for what is held only for a while. */
    uint64_t held = collection->busy_bytes + collection->kept_bytes;
    collection_deduct(collection, held);
    for (size_t i = 0; i < census->resident_count; i++) {
        if (collection_wants(collection, census->residents[i].created.time)) {
            choose_resident(collection, census, &census->residents[i]);
        }
    }
    collection->size += held;
    if (collection_is_dry(collection)) {
        return TC_OK;
    }
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < census->resident_count; i++) {
        if (census->residents[i].is_evicted) {
            status = evict_from(census, census->residents[i].name);
        }
    }
    return status == TC_OK ? census_sweep(census) : status;
}

tc_status collect_objects(struct collection *collection)
{
    struct census census = {.root = collection->root};
    tc_status status = census_list(&census);
    if (status == TC_OK) {
        status = census_mark(&census);
    }
    if (status == TC_OK) {
        status = census_date(&census);
    }
    if (status == TC_OK) {
        status = collect_unneeded(collection, &census);
    }
    if (status == TC_OK && (collection->options.flags & TC_GC_EVICT) && census.resident_count > 0) {
        status = collect_residents(collection, &census);
    }
    arena_free(&census.arena);
    return status;
}
