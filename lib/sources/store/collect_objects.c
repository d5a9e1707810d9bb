/* Chooses the objects that go: unused ones, then old revisions', then current entries'. */
#include <stdlib.h>

#include "base/text.h"
#include "sources/store/collection.h"
#include "sources/store/proposal.h"

/* Files that are equal here go together, so that no revision is left with half of its own. */
static int compare_turns(const void *a_pointer, const void *b_pointer)
{
    const struct stored_file *a = *(struct stored_file *const *)a_pointer;
    const struct stored_file *b = *(struct stored_file *const *)b_pointer;
    if (!a->name != !b->name) {
        return a->name ? 1 : -1;
    }
    return moment_compare(&a->retired, &b->retired);
}

static void doom(struct collection *collection, struct stored_file *file)
{
    file->will_be_deleted = true;
    collection_deduct(collection, file->size);
}

static size_t list_unneeded(struct collection *collection, const struct object_inventory *inventory,
                            struct stored_file **queue)
{
    int64_t keep_age = collection->options.keep_age;
    size_t count = 0;
    for (size_t i = 0; i < inventory->file_count; i++) {
        struct stored_file *file = &inventory->files[i];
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
    qsort(queue, count, sizeof(struct stored_file *), compare_turns);
    return count;
}

static void report_unneeded(const struct collection *collection, struct stored_file *const *queue,
                            size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const struct stored_file *file = queue[i];
        size += file->will_be_deleted ? file->size : 0;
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

static tc_status collect_unneeded(struct collection *collection, struct object_inventory *inventory)
{
    struct stored_file **queue =
        arena_array(&inventory->arena, inventory->file_count + 1, sizeof(struct stored_file *));
    if (!queue) {
        return fail_no_memory();
    }
    size_t count = list_unneeded(collection, inventory, queue);
    bool is_wanted = false;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_turns(&queue[i - 1], &queue[i]) != 0) {
            is_wanted = collection_wants(collection, queue[i]->retired.time);
        }
        if (is_wanted) {
            doom(collection, queue[i]);
        }
    }
    TRY(collection_is_dry(collection) ? TC_OK : inventory_sweep(inventory));
    report_unneeded(collection, queue, count);
    return TC_OK;
}

static int compare_live_entries(const void *a, const void *b)
{
    return moment_compare(&((const struct live_entry *)a)->created,
                          &((const struct live_entry *)b)->created);
}

static void release(struct collection *collection, const struct object_inventory *inventory,
                    const struct hash *hash)
{
    for (struct stored_file *file = NULL; (file = inventory_find(inventory, hash, file));) {
        if (--file->users == 0 && !file->is_pinned && !file->is_gone) {
            doom(collection, file);
        }
    }
}

static void choose_live_entry(struct collection *collection,
                              const struct object_inventory *inventory,
                              struct live_entry *live_entry)
{
    uint64_t before = collection->size;
    live_entry->is_evicted = true;
    release(collection, inventory, &live_entry->ref.record);
    release(collection, inventory, &live_entry->references.binary);
    release(collection, inventory, &live_entry->references.source);

    char id[HASH_TEXT_SIZE];
    hash_format(&live_entry->ref.id, id);
    collection_report(collection, &(tc_gc_item){.kind = "entry",
                                                .name = live_entry->name,
                                                .id = id,
                                                .size = before - collection->size,
                                                .time = live_entry->created.time});
}

/* Removes the chosen entries of one name, as one revision. */
static tc_status evict_from(const struct object_inventory *inventory, const char *name)
{
    struct proposal proposal = {inventory->root, name, .mode = TC_WRITE_APPEND};
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < inventory->live_entry_count; i++) {
        struct live_entry *live_entry = &inventory->live_entries[i];
        struct proposed *item;
        if (live_entry->is_evicted && same_text(live_entry->name, name)) {
            live_entry->is_evicted = false;
            status = proposal_item(&proposal, &live_entry->ref.id, &item);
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

static tc_status collect_live_entries(struct collection *collection,
                                      struct object_inventory *inventory)
{
    qsort(inventory->live_entries, inventory->live_entry_count, sizeof *inventory->live_entries,
          compare_live_entries);

    /* No current entry goes to make room for what is held only for a while. */
    uint64_t held = collection->busy_bytes + collection->kept_bytes;
    collection_deduct(collection, held);
    for (size_t i = 0; i < inventory->live_entry_count; i++) {
        if (collection_wants(collection, inventory->live_entries[i].created.time)) {
            choose_live_entry(collection, inventory, &inventory->live_entries[i]);
        }
    }
    collection->size += held;
    if (collection_is_dry(collection)) {
        return TC_OK;
    }
    for (size_t i = 0; i < inventory->live_entry_count; i++) {
        if (inventory->live_entries[i].is_evicted) {
            TRY(evict_from(inventory, inventory->live_entries[i].name));
        }
    }
    return inventory_sweep(inventory);
}

tc_status collect_objects(struct collection *collection)
{
    struct object_inventory inventory = {.root = collection->root};
    tc_status status = inventory_list(&inventory);
    if (status == TC_OK) {
        status = inventory_mark(&inventory);
    }
    if (status == TC_OK) {
        status = inventory_date(&inventory);
    }
    if (status == TC_OK) {
        status = collect_unneeded(collection, &inventory);
    }
    if (status == TC_OK && (collection->options.flags & TC_GC_EVICT) &&
        inventory.live_entry_count > 0) {
        status = collect_live_entries(collection, &inventory);
    }
    arena_free(&inventory.arena);
    return status;
}
