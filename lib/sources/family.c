#include "sources/family.h"

#include <string.h>

#include "sources/source.h"

tc_status family_new(const struct source *source, const char *name, struct roster *roster,
                     struct family **family)
{
    struct arena arena = {0};
    struct family made = {
        .name = arena_string(&arena, name),
        .source = source,
        .roster = *roster,
        .entries = arena_array(&arena, roster->count, sizeof *made.entries),
        .holder_count = 1,
    };
    *roster = (struct roster){0};
    *family = arena_copy(&arena, &made, 1, sizeof made);
    if (arena.failed || !*family) {
        roster_free(&made.roster);
        arena_free(&arena);
        *family = NULL;
        return fail_no_memory();
    }
    (*family)->arena = arena;
    return TC_OK;
}

void family_free(struct family *family)
{
    if (!family) {
        return;
    }
    for (size_t i = 0; i < family->roster.count; i++) {
        tc_entry *entry = family->entries[i];
        if (entry && !entry->original) {
            entry_free(entry);
        }
    }
    roster_free(&family->roster);
    arena_free(&family->arena);
}

struct family *family_hold(struct family *family)
{
    if (family) {
        atomic_fetch_add(&family->holder_count, 1);
    }
    return family;
}

void family_release(struct family *family)
{
    if (family && atomic_fetch_sub(&family->holder_count, 1) == 1) {
        family_free(family);
    }
}

static bool same_member(const struct family *a, const struct family *b, size_t index)
{
    const struct member *of_a = &a->roster.members[index];
    const struct member *of_b = &b->roster.members[index];
    if (!hash_equal(&of_a->id, &of_b->id) || !hash_equal(&of_a->record, &of_b->record)) {
        return false;
    }
    /* A producer's entry has no record, and may have moved to another folder. */
    return a->is_filed || same_text(a->entries[index]->binary.path, b->entries[index]->binary.path);
}

bool family_equal(const struct family *a, const struct family *b)
{
    if (!a || !b) {
        return a == b;
    }
    bool is_equal = a->source == b->source && a->is_filed == b->is_filed &&
                    a->roster.count == b->roster.count &&
                    hash_equal(&a->roster.default_id, &b->roster.default_id) &&
                    same_text(a->name, b->name) && same_text(a->unreadable, b->unreadable);
    for (size_t i = 0; is_equal && i < a->roster.count; i++) {
        is_equal = same_member(a, b, i);
    }
    return is_equal;
}

tc_status family_entry(struct family *family, size_t index, tc_entry **entry)
{
    *entry = atomic_load_explicit(&family->entries[index], memory_order_acquire);
    if (*entry) {
        return TC_OK;
    }
    const struct source *source = family->source;
    const struct member *member = &family->roster.members[index];
    tc_entry *read;
    tc_status status = source->type->read_entry(source, member, &read);
    if (status != TC_OK) {
        return status;
    }
    read->info.name = arena_string(&read->arena, family->name);
    if (!read->info.name) {
        entry_free(read);
        return fail_no_memory();
    }
    read->cache = source->cache;
    read->layer = source;
    read->record = member->record;
    read->info.is_filed = family->is_filed;
    read->info.is_default = hash_equal(&member->id, &family->roster.default_id);
    if (atomic_compare_exchange_strong(&family->entries[index], entry, read)) {
        *entry = read;
    } else {
        entry_free(read);
    }
    return TC_OK;
}

bool entry_answers_to(const tc_entry *entry, const char *prefix)
{
    return starts_with(entry->info.id, prefix) ||
           (entry->info.key && starts_with(entry->info.key, prefix));
}

static tc_status member_answers_to(struct family *family, size_t index, const char *prefix,
                                   bool *answers)
{
    const struct member *member = &family->roster.members[index];
    char id[HASH_TEXT_SIZE];
    hash_format(&member->id, id);
    *answers = starts_with(id, prefix);
    bool key_could = !member->is_summarised ||
                     strncmp(member->key_start, prefix, strnlen(prefix, KEY_START_SIZE)) == 0;
    if (*answers || !key_could) {
        return TC_OK;
    }
    tc_entry *entry;
    tc_status status = family_entry(family, index, &entry);
    *answers = status == TC_OK && entry_answers_to(entry, prefix);
    return status;
}

tc_status family_narrow(struct family *family, const char *prefix)
{
    struct roster *roster = &family->roster;
    size_t kept = 0;
    for (size_t i = 0; i < roster->count; i++) {
        bool answers;
        tc_status status = member_answers_to(family, i, prefix, &answers);
        if (status != TC_OK) {
            return status;
        }
        tc_entry *entry = atomic_exchange(&family->entries[i], NULL);
        if (answers) {
            roster->members[kept] = roster->members[i];
            family->entries[kept++] = entry;
        } else {
            entry_free(entry);
        }
    }
    roster->count = kept;
    return TC_OK;
}
