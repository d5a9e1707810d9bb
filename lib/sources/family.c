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
        entry_free(family->entries[i]);
    }
    roster_free(&family->roster);
    arena_free(&family->arena);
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
    read->cache = source->cache;
    read->info.name = family->name;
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
