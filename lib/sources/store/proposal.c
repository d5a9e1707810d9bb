#include "sources/store/proposal.h"

#include <search.h>

#include "sources/store/commit.h"
#include "sources/store/record.h"
#include "sources/triton/variants.h"

/* How many of a name's variants a new one is held against. They agree among themselves. */
enum { MAX_PEERS = 16 };

struct peers {
    tc_entry *stored[MAX_PEERS];
    const tc_entry *entries[MAX_PEERS];
    size_t count;
};

static int compare_items(const void *a, const void *b)
{
    return hash_compare(&((const struct proposed *)a)->id, &((const struct proposed *)b)->id);
}

static struct proposed *find_item(const struct proposal *proposal, const struct hash *id)
{
    const struct proposed wanted = {.id = *id};
    struct proposed **found = tfind(&wanted, &proposal->tree, compare_items);
    return found ? *found : NULL;
}

tc_status proposal_item(struct proposal *proposal, const struct hash *id, struct proposed **item)
{
    *item = find_item(proposal, id);
    if (*item) {
        return TC_OK;
    }
    struct arena *arena = &proposal->arena;
    *item = arena_copy(arena, &(struct proposed){.id = *id}, 1, sizeof **item);
    struct proposed **items =
        arena_grow(arena, proposal->items, proposal->count, sizeof(struct proposed *));
    if (!*item || !items || !tsearch(*item, &proposal->tree, compare_items)) {
        return fail_no_memory();
    }
    items[proposal->count++] = *item;
    proposal->items = items;
    return TC_OK;
}

static void free_item(void *pointer)
{
    struct proposed *item = pointer;
    entry_free(item->added);
    entry_free(item->notes);
}

void proposal_free(struct proposal *proposal)
{
    pins_release(&proposal->pins);
    tdestroy(proposal->tree, free_item);
    arena_free(&proposal->arena);
}

static bool survives(const struct proposal *proposal, const struct hash *id)
{
    const struct proposed *item = find_item(proposal, id);
    if (item && (item->added || item->is_removed)) {
        return !item->is_removed;
    }
    return proposal->mode != TC_WRITE_REPLACE;
}

static tc_status fail_absent(const struct proposal *proposal, const struct hash *id)
{
    char digits[HASH_TEXT_SIZE];
    hash_format(id, digits);
    return fail(TC_ERROR_NO_MATCH, "'%s' in %s holds no entry @%s; list the name for its ids",
                proposal->name, proposal->root, digits);
}

static tc_status check_ids_exist(const struct proposal *proposal,
                                 const struct variant_list *current)
{
    for (size_t i = 0; i < proposal->count; i++) {
        const struct proposed *item = proposal->items[i];
        bool is_there = item->added || variant_list_find(current, &item->id);
        bool must_stay = item->notes || hash_equal(&item->id, &proposal->default_id);
        if ((item->is_removed && !is_there) ||
            (must_stay && !(is_there && survives(proposal, &item->id)))) {
            return fail_absent(proposal, &item->id);
        }
    }
    return TC_OK;
}

static bool is_new(const struct proposed *item, const struct variant_list *current)
{
    return item->added && !item->is_removed && !variant_list_find(current, &item->id);
}

static tc_status check_name_is_free(const struct proposal *proposal,
                                    const struct variant_list *current)
{
    bool adds_code = false;
    for (size_t i = 0; i < proposal->count; i++) {
        adds_code |= is_new(proposal->items[i], current);
    }
    for (size_t i = 0; adds_code && i < current->count; i++) {
        const struct hash *id = &current->refs[i].id;
        const struct proposed *item = find_item(proposal, id);
        if (!item || !(item->added || item->is_removed)) {
            return fail(TC_ERROR_NAME_IN_USE,
                        "'%s' already holds other code in %s; use --append if both compute the "
                        "same, or --replace to drop the old (TC_WRITE_APPEND, TC_WRITE_REPLACE)",
                        proposal->name, proposal->root);
        }
    }
    return TC_OK;
}

static tc_status read_peers(const struct proposal *proposal, const struct variant_list *current,
                            struct peers *peers)
{
    for (size_t i = 0; i < current->count && peers->count < MAX_PEERS; i++) {
        const struct variant_ref *ref = &current->refs[i];
        if (!survives(proposal, &ref->id)) {
            continue;
        }
        tc_status status = record_read(proposal->root, ref, &peers->stored[peers->count]);
        if (status == TC_OK) {
            peers->entries[peers->count] = peers->stored[peers->count];
            peers->count++;
        } else if (status != TC_ERROR_CORRUPT) {
            return status;
        }
    }
    return TC_OK;
}

static tc_status join_peers(const char *name, const tc_entry *entry, struct peers *peers)
{
    for (size_t i = 0; i < peers->count; i++) {
        const tc_entry *peer = peers->entries[i];
        if (!signature_same_interface(entry->signature, peer->signature)) {
            return fail(TC_ERROR_ARGUMENT,
                        "the variants of '%s' must agree in the order, kinds and roles of their "
                        "parameters; refine one, or use another name\n  @%.12s (%s)\n  @%.12s (%s)",
                        name, entry->info.id, entry->info.signature, peer->info.id,
                        peer->info.signature);
        }
    }
    if (peers->count < MAX_PEERS) {
        peers->entries[peers->count++] = entry;
    }
    return TC_OK;
}

static tc_status check_interfaces(const struct proposal *proposal,
                                  const struct variant_list *current)
{
    struct peers peers = {0};
    tc_status status = read_peers(proposal, current, &peers);
    for (size_t i = 0; status == TC_OK && i < proposal->count; i++) {
        if (is_new(proposal->items[i], current)) {
            status = join_peers(proposal->name, proposal->items[i]->added, &peers);
        }
    }
    for (size_t i = 0; i < MAX_PEERS; i++) {
        entry_free(peers.stored[i]);
    }
    return status;
}

/* Sets `*found` to NULL if none of Triton's entries is to stay. */
static tc_status read_triton_peer(const struct proposal *proposal,
                                  const struct variant_list *current, tc_entry **found)
{
    *found = NULL;
    for (size_t i = 0; !*found && i < current->count; i++) {
        const struct variant_ref *ref = &current->refs[i];
        tc_entry *entry = NULL;
        tc_status status =
            survives(proposal, &ref->id) ? record_read(proposal->root, ref, &entry) : TC_OK;
        if (status != TC_OK && status != TC_ERROR_CORRUPT) {
            return status;
        }
        if (entry && is_triton_entry(entry)) {
            *found = entry;
        } else {
            entry_free(entry);
        }
    }
    return TC_OK;
}

/* Those that a name holds agree among themselves, so one stands for all. */
static tc_status check_triton_entries(const struct proposal *proposal,
                                      const struct variant_list *current)
{
    tc_entry *stored = NULL;
    const tc_entry *peer = NULL;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < proposal->count; i++) {
        const tc_entry *entry = proposal->items[i]->added;
        if (!is_new(proposal->items[i], current) || !is_triton_entry(entry)) {
            continue;
        }
        if (!peer) {
            status = read_triton_peer(proposal, current, &stored);
            peer = stored ? stored : entry;
        }
        if (status == TC_OK) {
            status = triton_check_variants(proposal->name, entry, peer);
        }
    }
    entry_free(stored);
    return status;
}

/* What is known of an id stays known when it is filed again. */
static tc_status merge_entries(const tc_entry *stored, const struct proposed *item,
                               tc_entry *merged)
{
    const tc_entry *newest = item->added ? item->added : stored;
    const tc_entry *oldest = stored ? stored : item->added;
    merged->info = newest->info;
    merged->id = newest->id;
    merged->signature = newest->signature;
    merged->binary = newest->binary;
    merged->source = newest->source.path ? newest->source : oldest->source;
    merged->info.config = newest->info.config ? newest->info.config : oldest->info.config;
    merged->info.created = oldest->info.created;
    if (oldest->info.producer) {
        merged->info.producer = oldest->info.producer;
        merged->info.key = oldest->info.key;
        merged->info.assumed = oldest->info.assumed;
    }
    const tc_entry *measured[] = {stored, item->added, item->notes};
    for (size_t i = 0; i < sizeof measured / sizeof measured[0]; i++) {
        TRY(measured[i] ? entry_copy_measurements(merged, measured[i]) : TC_OK);
    }
    return TC_OK;
}

/* A library with no device code has one id whatever it is filed for, and so only one record. */
static tc_status join_targets(const tc_entry *stored, const tc_entry *added, tc_entry *merged)
{
    if (target_is_host(&stored->target) != target_is_host(&added->target)) {
        return fail(TC_ERROR_ARGUMENT,
                    "@%.12s already has the target %s; use --replace to change it to %s",
                    stored->info.id, stored->info.target, added->info.target);
    }
    merged->target = stored->target;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < added->target.image_count; i++) {
        status = target_add_image(added->target.images[i], &merged->target);
    }
    merged->info.target = target_print(&merged->target, &merged->arena);
    return status == TC_OK ? arena_status(&merged->arena) : status;
}

static tc_status write_ref(struct proposal *proposal, const struct proposed *item,
                           const struct variant_ref *current, struct variant_ref *ref)
{
    tc_entry *stored = NULL;
    tc_status status = current ? record_read(proposal->root, current, &stored) : TC_OK;
    if (status == TC_ERROR_CORRUPT && item->added) {
        status = TC_OK;
    }
    tc_entry *merged = status == TC_OK ? entry_new() : NULL;
    if (status == TC_OK) {
        status = merged && (stored || item->added) ? merge_entries(stored, item, merged)
                                                   : fail_no_memory();
    }
    if (status == TC_OK && stored && item->added && proposal->mode != TC_WRITE_REPLACE) {
        status = join_targets(stored, item->added, merged);
    }
    if (status == TC_OK) {
        status = record_write(proposal->root, &proposal->pins, merged, ref);
    }
    entry_free(merged);
    entry_free(stored);
    return status;
}

static tc_status make_variant_list(struct proposal *proposal, const struct variant_list *current,
                                   struct variant_list *next)
{
    static const struct variant_list empty;
    struct arena arena = {0};
    struct variant_edit *edits = arena_array(&arena, proposal->count, sizeof *edits);
    tc_status status = edits ? TC_OK : fail_no_memory();
    size_t count = 0;
    for (size_t i = 0; status == TC_OK && i < proposal->count; i++) {
        const struct proposed *item = proposal->items[i];
        if (item->is_removed) {
            edits[count++].ref.id = item->id;
        } else if (item->added || item->notes) {
            status = write_ref(proposal, item, variant_list_find(current, &item->id),
                               &edits[count++].ref);
        }
    }
    if (status == TC_OK) {
        status = variant_list_apply(proposal->mode == TC_WRITE_REPLACE ? &empty : current, edits,
                                    count, next);
    }
    if (!hash_is_zero(&proposal->default_id)) {
        next->default_id = proposal->default_id;
    } else if (variant_list_find(next, &current->default_id)) {
        next->default_id = current->default_id;
    }
    arena_free(&arena);
    return status;
}

static const char *name_action(const struct variant_list *current, const struct variant_list *next)
{
    size_t kept = 0;
    for (size_t i = 0; i < next->count; i++) {
        kept += variant_list_find(current, &next->refs[i].id) != NULL;
    }
    bool adds = kept < next->count;
    if (kept < current->count || next->count == 0) {
        return adds ? "replace" : "remove";
    }
    if (adds) {
        return current->count == 0 ? "add" : "append";
    }
    return "update";
}

static tc_status draft_proposal(struct draft *draft, void *context)
{
    struct proposal *proposal = context;
    const struct variant_list *current = &draft->current->variants;
    tc_status status = check_ids_exist(proposal, current);
    if (status == TC_OK && proposal->mode == TC_WRITE_NEW) {
        status = check_name_is_free(proposal, current);
    }
    if (status == TC_OK) {
        status = check_triton_entries(proposal, current);
    }
    if (status == TC_OK) {
        status = check_interfaces(proposal, current);
    }
    if (status == TC_OK) {
        status = make_variant_list(proposal, current, &draft->next);
    }
    draft->action = name_action(current, &draft->next);
    if (proposal->mode == TC_WRITE_REPLACE) {
        draft->from = 0;
    }
    return status;
}

tc_status proposal_commit(struct proposal *proposal, int64_t *number)
{
    const struct drafter drafter = {draft_proposal, proposal,
                                    .repairs = proposal->mode == TC_WRITE_REPLACE};
    TRY(commit_revision(proposal->root, proposal->name, &drafter, number));
    pins_release(&proposal->pins);
    return TC_OK;
}
