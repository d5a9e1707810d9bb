#include "sources/variant_set.h"

#include <string.h>

#include "sources/implications.h"
#include "sources/layer.h"

tc_status variant_set_new(struct source *source, const char *name, struct variant_list *variants,
                          struct variant_set **set)
{
    struct arena arena = {0};
    struct variant_set made = {
        .name = arena_string(&arena, name),
        .source = source,
        .variants = *variants,
        .entries = arena_array(&arena, variants->count, sizeof *made.entries),
        .holder_count = 1,
    };
    *variants = (struct variant_list){0};
    *set = arena_copy(&arena, &made, 1, sizeof made);
    if (arena.failed || !*set) {
        variant_list_free(&made.variants);
        arena_free(&arena);
        *set = NULL;
        return fail_no_memory();
    }
    (*set)->arena = arena;
    source_hold(source);
    return TC_OK;
}

void variant_set_free(struct variant_set *set)
{
    if (!set) {
        return;
    }
    for (size_t i = 0; i < set->variants.count; i++) {
        tc_entry *entry = set->entries[i];
        if (entry && !entry->original) {
            entry_free(entry);
        }
    }
    variant_list_free(&set->variants);
    source_release(set->source);
    arena_free(&set->arena);
}

struct variant_set *variant_set_hold(struct variant_set *set)
{
    if (set) {
        atomic_fetch_add(&set->holder_count, 1);
    }
    return set;
}

void variant_set_release(struct variant_set *set)
{
    if (set && atomic_fetch_sub(&set->holder_count, 1) == 1) {
        variant_set_free(set);
    }
}

static bool same_ref(const struct variant_set *a, const struct variant_set *b, size_t index)
{
    const struct variant_ref *of_a = &a->variants.refs[index];
    const struct variant_ref *of_b = &b->variants.refs[index];
    if (!hash_equal(&of_a->id, &of_b->id) || !hash_equal(&of_a->record, &of_b->record)) {
        return false;
    }
    /* A producer's entry has no record, and may have moved to another folder. */
    return a->is_filed || same_text(a->entries[index]->binary.path, b->entries[index]->binary.path);
}

bool variant_set_equal(const struct variant_set *a, const struct variant_set *b)
{
    if (!a || !b) {
        return a == b;
    }
    bool is_equal = a->source->layer == b->source->layer && a->is_filed == b->is_filed &&
                    a->variants.count == b->variants.count &&
                    hash_equal(&a->variants.default_id, &b->variants.default_id) &&
                    same_text(a->name, b->name) && same_text(a->unreadable, b->unreadable);
    for (size_t i = 0; is_equal && i < a->variants.count; i++) {
        is_equal = same_ref(a, b, i);
    }
    return is_equal;
}

void variant_set_adopt(const struct variant_set *set, tc_entry *entry)
{
    entry->origin = set->source;
    entry->layer = set->source->layer;
    entry->cache = entry->layer->cache;
}

tc_status variant_set_entry(struct variant_set *set, size_t index, tc_entry **entry)
{
    *entry = atomic_load_explicit(&set->entries[index], memory_order_acquire);
    if (*entry) {
        return TC_OK;
    }
    struct source *source = set->source;
    const struct variant_ref *ref = &set->variants.refs[index];
    tc_entry *read;
    TRY(source_note_outcome(source, source->type->read_entry(source, ref, &read)));
    read->info.name = arena_string(&read->arena, set->name);
    tc_status status = read->info.name ? implications_supply(read) : fail_no_memory();
    if (status != TC_OK) {
        entry_free(read);
        return status;
    }
    variant_set_adopt(set, read);
    read->record = ref->record;
    read->info.is_filed = set->is_filed;
    read->info.is_default = hash_equal(&ref->id, &set->variants.default_id);
    if (atomic_compare_exchange_strong(&set->entries[index], entry, read)) {
        *entry = read;
    } else {
        entry_free(read);
    }
    return TC_OK;
}

bool entry_answers_to(const tc_entry *entry, const char *prefix)
{
    return starts_with(entry->info.id, prefix) ||
           (entry->former_id && starts_with(entry->former_id, prefix)) ||
           (entry->info.key && starts_with(entry->info.key, prefix));
}

static tc_status ref_answers_to(struct variant_set *set, size_t index, const char *prefix,
                                bool *answers)
{
    const struct variant_ref *ref = &set->variants.refs[index];
    char id[HASH_TEXT_SIZE];
    hash_format(&ref->id, id);
    *answers = starts_with(id, prefix);
    bool key_could = !ref->is_summarised ||
                     strncmp(ref->key_start, prefix, strnlen(prefix, KEY_START_SIZE)) == 0;
    if (*answers || !key_could) {
        return TC_OK;
    }
    tc_entry *entry;
    tc_status status = variant_set_entry(set, index, &entry);
    *answers = status == TC_OK && entry_answers_to(entry, prefix);
    return status;
}

tc_status variant_set_narrow(struct variant_set *set, const char *prefix)
{
    struct variant_list *variants = &set->variants;
    size_t kept = 0;
    for (size_t i = 0; i < variants->count; i++) {
        bool answers;
        TRY(ref_answers_to(set, i, prefix, &answers));
        tc_entry *entry = atomic_exchange(&set->entries[i], NULL);
        if (answers) {
            variants->refs[kept] = variants->refs[i];
            set->entries[kept++] = entry;
        } else {
            entry_free(entry);
        }
    }
    variants->count = kept;
    return TC_OK;
}
