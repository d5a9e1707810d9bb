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

static bool has_gone(const struct collection *collection, const struct stored_file *file)
{
    return collection_is_dry(collection) ? file->will_be_deleted : file->is_gone;
}

static void report_unneeded(const struct collection *collection, struct stored_file *const *queue,
                            size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const struct stored_file *file = queue[i];
        size += has_gone(collection, file) ? file->size : 0;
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
    struct kept_error outcome;
    error_keep(&outcome, collection_is_dry(collection) ? TC_OK : inventory_sweep(inventory));
    report_unneeded(collection, queue, count);
    return error_restore(&outcome);
}

static int compare_live_entries(const void *a, const void *b)
{
    return moment_compare(&((const struct live_entry *)a)->created,
                          &((const struct live_entry *)b)->created);
}

enum { OBJECTS_PER_ENTRY = 3 };

static const struct hash *object_of(const struct live_entry *live_entry, size_t index)
{
    const struct hash *hashes[OBJECTS_PER_ENTRY] = {
        &live_entry->ref.record, &live_entry->references.binary, &live_entry->references.source};
    return hashes[index];
}

static void choose_live_entry(struct collection *collection,
                              const struct object_inventory *inventory,
                              struct live_entry *live_entry)
{
    live_entry->fate = ENTRY_IS_CHOSEN;
    for (size_t i = 0; i < OBJECTS_PER_ENTRY; i++) {
        const struct hash *hash = object_of(live_entry, i);
        for (struct stored_file *file = NULL; (file = inventory_find(inventory, hash, file));) {
            if (--file->users == 0 && !file->is_pinned && !file->is_gone) {
                file->last_user = live_entry;
                doom(collection, file);
            }
        }
    }
}

static void report_live_entry(const struct collection *collection,
                              const struct object_inventory *inventory,
                              const struct live_entry *live_entry)
{
    char id[HASH_TEXT_SIZE];
    hash_format(&live_entry->ref.id, id);
    tc_gc_item item = {
        .kind = "entry", .name = live_entry->name, .id = id, .time = live_entry->created.time};
    for (size_t i = 0; i < OBJECTS_PER_ENTRY; i++) {
        const struct hash *hash = object_of(live_entry, i);
        for (struct stored_file *file = NULL; (file = inventory_find(inventory, hash, file));) {
            item.size +=
                file->last_user == live_entry && has_gone(collection, file) ? file->size : 0;
        }
    }
    collection_report(collection, &item);
}

static bool is_chosen_from(const struct live_entry *live_entry, const char *name)
{
    return live_entry->fate == ENTRY_IS_CHOSEN && same_text(live_entry->name, name);
}

/* Removes the chosen entries of one name, as one revision. */
static tc_status evict_from(const struct object_inventory *inventory, const char *name)
{
    struct proposal proposal = {inventory->root, name, .mode = TC_WRITE_APPEND};
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < inventory->live_entry_count; i++) {
        struct proposed *item;
        if (is_chosen_from(&inventory->live_entries[i], name)) {
            status = proposal_item(&proposal, &inventory->live_entries[i].ref.id, &item);
            if (status == TC_OK) {
                item->is_removed = true;
            }
        }
    }
    int64_t revision;
    if (status == TC_OK) {
        status = proposal_commit(&proposal, &revision);
    }
    if (status == TC_ERROR_IO && (errno == ENOSPC || errno == EDQUOT)) {
        error_append("; removing an entry writes a revision, so free a few kilobytes first");
    }
    proposal_free(&proposal);
    for (size_t i = 0; i < inventory->live_entry_count; i++) {
        if (is_chosen_from(&inventory->live_entries[i], name)) {
            inventory->live_entries[i].fate = status == TC_OK ? ENTRY_IS_REMOVED : ENTRY_STAYS;
        }
    }
    /* If a writer has removed one first, the sweep keeps the rest. */
    return status == TC_ERROR_NO_MATCH ? TC_OK : status;
}

/* After a failure it still deletes the files of the entries that it has removed. */
static tc_status evict_chosen(struct object_inventory *inventory)
{
    struct kept_error failure = {0};
    for (size_t i = 0; failure.status == TC_OK && i < inventory->live_entry_count; i++) {
        if (inventory->live_entries[i].fate == ENTRY_IS_CHOSEN) {
            error_keep_first(&failure, evict_from(inventory, inventory->live_entries[i].name));
        }
    }
    error_keep_first(&failure, inventory_sweep(inventory));
    return error_restore(&failure);
}

static tc_status collect_live_entries(struct collection *collection,
                                      struct object_inventory *inventory)
{
    /* The sweep gives the inventory a new list. */
    struct live_entry *live_entries = inventory->live_entries;
    size_t count = inventory->live_entry_count;
    qsort(live_entries, count, sizeof *live_entries, compare_live_entries);

    /* No current entry goes to make room for what is held only for a while. */
    uint64_t held = collection->busy_bytes + collection->kept_bytes;
    collection_deduct(collection, held);
    for (size_t i = 0; i < count; i++) {
        if (collection_wants(collection, live_entries[i].created.time)) {
            choose_live_entry(collection, inventory, &live_entries[i]);
        }
    }
    collection->size += held;

    bool is_dry = collection_is_dry(collection);
    struct kept_error outcome;
    error_keep(&outcome, is_dry ? TC_OK : evict_chosen(inventory));
    for (size_t i = 0; i < count; i++) {
        if (live_entries[i].fate == (is_dry ? ENTRY_IS_CHOSEN : ENTRY_IS_REMOVED)) {
            report_live_entry(collection, inventory, &live_entries[i]);
        }
    }
    return error_restore(&outcome);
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
