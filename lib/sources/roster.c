#include "sources/roster.h"

#include <stdlib.h>
#include <string.h>

tc_status roster_reserve(struct roster *roster, size_t capacity)
{
    struct member *members = calloc(capacity + 1, sizeof *members);
    *roster = (struct roster){.members = members};
    return members ? TC_OK : fail_no_memory();
}

void roster_free(struct roster *roster)
{
    free(roster->members);
    *roster = (struct roster){0};
}

static int compare_id_to_member(const void *id, const void *member)
{
    return hash_compare(id, &((const struct member *)member)->id);
}

struct member *roster_find(const struct roster *roster, const struct hash *id)
{
    if (roster->count == 0) {
        return NULL;
    }
    return bsearch(id, roster->members, roster->count, sizeof(struct member), compare_id_to_member);
}

tc_status roster_fingerprint(const struct roster *roster, struct hash *fingerprint)
{
    size_t count = 0;
    struct hash *hashes = calloc(2 * roster->count + 1, sizeof *hashes);
    if (!hashes) {
        return fail_no_memory();
    }
    for (size_t i = 0; i < roster->count; i++) {
        hashes[count++] = roster->members[i].id;
        hashes[count++] = roster->members[i].record;
    }
    hashes[count++] = roster->default_id;
    *fingerprint = hash_of(hashes, count * sizeof *hashes);
    free(hashes);
    return TC_OK;
}

static int compare_edits(const void *a_pointer, const void *b_pointer)
{
    const struct roster_edit *a = a_pointer;
    const struct roster_edit *b = b_pointer;
    int order = hash_compare(&a->member.id, &b->member.id);
    return order != 0 ? order : (a->order > b->order) - (a->order < b->order);
}

tc_status roster_apply(const struct roster *before, struct roster_edit *edits, size_t edit_count,
                       struct roster *after)
{
    tc_status status = roster_reserve(after, before->count + edit_count);
    if (status != TC_OK) {
        return status;
    }
    if (edit_count > 1) {
        qsort(edits, edit_count, sizeof *edits, compare_edits);
    }
    size_t kept = 0;
    for (size_t i = 0; i < edit_count; i++) {
        const struct member *edited = &edits[i].member;
        if (i + 1 < edit_count && hash_equal(&edited->id, &edits[i + 1].member.id)) {
            continue;
        }
        while (kept < before->count && hash_compare(&before->members[kept].id, &edited->id) < 0) {
            after->members[after->count++] = before->members[kept++];
        }
        if (kept < before->count && hash_equal(&before->members[kept].id, &edited->id)) {
            kept++;
        }
        if (!hash_is_zero(&edited->record)) {
            after->members[after->count++] = *edited;
        }
    }
    while (kept < before->count) {
        after->members[after->count++] = before->members[kept++];
    }
    if (after->count > MAX_ROSTER_SIZE) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "a name holds at most %d entries, not %zu; spread them over several names",
                    MAX_ROSTER_SIZE, after->count);
    }
    return TC_OK;
}

void member_summarise(struct member *member, const tc_entry *entry)
{
    const char *key = entry->info.key ? entry->info.key : "";
    member->sieve = sieve_of(entry->signature);
    memset(member->key_start, 0, KEY_START_SIZE);
    memcpy(member->key_start, key, strnlen(key, KEY_START_SIZE));
    member->is_summarised = true;
}
