#include "sources/store/commit_pins.h"

#include <inttypes.h>

#include "sources/store/objects.h"
#include "sources/store/record.h"

static tc_status note(struct commit_pins *needed, const struct hash *hash)
{
    struct hash *hashes = arena_grow(&needed->arena, needed->hashes, needed->count, HASH_SIZE);
    if (!hashes) {
        return fail_no_memory();
    }
    hashes[needed->count++] = *hash;
    needed->hashes = hashes;
    return TC_OK;
}

static tc_status note_ref(struct commit_pins *needed, const char *root,
                          const struct variant_ref *ref, const struct variant_ref *old)
{
    struct references had = {0};
    struct references needs;
    tc_status status = old ? record_read_references(root, &old->record, &had) : TC_OK;
    if (status == TC_OK || status == TC_ERROR_CORRUPT) {
        status = record_read_references(root, &ref->record, &needs);
    }
    if (status == TC_OK) {
        status = note(needed, &ref->record);
    }
    if (status == TC_OK && !hash_equal(&needs.binary, &had.binary)) {
        status = note(needed, &needs.binary);
    }
    if (status == TC_OK && !hash_is_zero(&needs.source) &&
        !hash_equal(&needs.source, &had.source)) {
        status = note(needed, &needs.source);
    }
    return status;
}

static tc_status secure_all(const struct commit_pins *needed, const char *root)
{
    for (size_t i = 0; i < needed->count; i++) {
        TRY(object_secure(root, &needed->hashes[i]));
    }
    return TC_OK;
}

tc_status commit_pins_take(struct commit_pins *needed, const struct draft *draft)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < draft->next.count; i++) {
        const struct variant_ref *ref = &draft->next.refs[i];
        const struct variant_ref *old = variant_list_find(&draft->current->variants, &ref->id);
        if (!old || !hash_equal(&old->record, &ref->record)) {
            status = note_ref(needed, draft->root, ref, old);
        }
    }
    if (status == TC_OK && needed->count > 0) {
        status = pins_add(&needed->pins, draft->root, needed->hashes, needed->count);
    }
    if (status == TC_OK) {
        status = secure_all(needed, draft->root);
    }
    if (status == TC_ERROR_CORRUPT && draft->restores) {
        return fail_within(TC_ERROR_NO_MATCH,
                           "'%s' cannot go back to revision %" PRId64
                           ", whose files were collected by gc or are damaged",
                           draft->name, draft->from);
    }
    return status;
}

tc_status commit_pins_confirm(const struct commit_pins *needed, const struct draft *draft)
{
    tc_status status = secure_all(needed, draft->root);
    if (status == TC_OK) {
        return TC_OK;
    }
    return fail_within(status == TC_ERROR_NO_MEMORY ? status : TC_ERROR_IO,
                       "'%s' was changed, but its files could not be checked", draft->name);
}

void commit_pins_release(struct commit_pins *needed)
{
    pins_release(&needed->pins);
    arena_free(&needed->arena);
}
