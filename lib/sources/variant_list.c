#include "sources/variant_list.h"

#include <stdlib.h>
#include <string.h>

tc_status variant_list_reserve(struct variant_list *variants, size_t capacity)
{
    struct variant_ref *refs = calloc(capacity + 1, sizeof *refs);
    *variants = (struct variant_list){.refs = refs};
    return refs ? TC_OK : fail_no_memory();
}

void variant_list_free(struct variant_list *variants)
{
    free(variants->refs);
    *variants = (struct variant_list){0};
}

static int compare_id_to_ref(const void *id, const void *ref)
{
    return hash_compare(id, &((const struct variant_ref *)ref)->id);
}

struct variant_ref *variant_list_find(const struct variant_list *variants, const struct hash *id)
{
    if (variants->count == 0) {
        return NULL;
    }
    return bsearch(id, variants->refs, variants->count, sizeof(struct variant_ref),
                   compare_id_to_ref);
}

tc_status variant_list_fingerprint(const struct variant_list *variants, struct hash *fingerprint)
{
    size_t count = 0;
    struct hash *hashes = calloc(2 * variants->count + 1, sizeof *hashes);
    if (!hashes) {
        return fail_no_memory();
    }
    for (size_t i = 0; i < variants->count; i++) {
        hashes[count++] = variants->refs[i].id;
        hashes[count++] = variants->refs[i].record;
    }
    hashes[count++] = variants->default_id;
    *fingerprint = hash_of(hashes, count * sizeof *hashes);
    free(hashes);
    return TC_OK;
}

static int compare_edits(const void *a_pointer, const void *b_pointer)
{
    const struct variant_edit *a = a_pointer;
    const struct variant_edit *b = b_pointer;
    int order = hash_compare(&a->ref.id, &b->ref.id);
    return order != 0 ? order : (a->order > b->order) - (a->order < b->order);
}

tc_status variant_list_apply(const struct variant_list *before, struct variant_edit *edits,
                             size_t edit_count, struct variant_list *after)
{
    TRY(variant_list_reserve(after, before->count + edit_count));
    if (edit_count > 1) {
        qsort(edits, edit_count, sizeof *edits, compare_edits);
    }
    size_t kept = 0;
    for (size_t i = 0; i < edit_count; i++) {
        const struct variant_ref *edited = &edits[i].ref;
        if (i + 1 < edit_count && hash_equal(&edited->id, &edits[i + 1].ref.id)) {
            continue;
        }
        while (kept < before->count && hash_compare(&before->refs[kept].id, &edited->id) < 0) {
            after->refs[after->count++] = before->refs[kept++];
        }
        if (kept < before->count && hash_equal(&before->refs[kept].id, &edited->id)) {
            kept++;
        }
        if (!hash_is_zero(&edited->record)) {
            after->refs[after->count++] = *edited;
        }
    }
    while (kept < before->count) {
        after->refs[after->count++] = before->refs[kept++];
    }
    if (after->count > MAX_VARIANTS) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "a name holds at most %d entries, not %zu; spread them over several names",
                    MAX_VARIANTS, after->count);
    }
    return TC_OK;
}

void variant_ref_summarise(struct variant_ref *ref, const tc_entry *entry)
{
    const char *key = entry->info.key ? entry->info.key : "";
    ref->sieve = sieve_of(entry->signature);
    memset(ref->key_start, 0, KEY_START_SIZE);
    memcpy(ref->key_start, key, strnlen(key, KEY_START_SIZE));
    ref->is_summarised = true;
}
