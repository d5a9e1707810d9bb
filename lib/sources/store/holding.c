#include "sources/store/holding.h"

#include <inttypes.h>

#include "sources/store/objects.h"
#include "sources/store/record.h"

static tc_status note(struct holding *holding, const struct hash *hash)
{
    struct hash *hashes = arena_grow(&holding->arena, holding->hashes, holding->count, HASH_SIZE);
    if (!hashes) {
        return fail_no_memory();
    }
    hashes[holding->count++] = *hash;
    holding->hashes = hashes;
    return TC_OK;
}

static tc_status note_member(struct holding *holding, const char *root, const struct member *member,
                             const struct member *old)
{
    struct references had = {0};
    struct references needs;
    tc_status status = old ? record_read_references(root, &old->record, &had) : TC_OK;
    if (status == TC_OK || status == TC_ERROR_CORRUPT) {
        status = record_read_references(root, &member->record, &needs);
    }
    if (status == TC_OK) {
        status = note(holding, &member->record);
    }
    if (status == TC_OK && !hash_equal(&needs.binary, &had.binary)) {
        status = note(holding, &needs.binary);
    }
    if (status == TC_OK && !hash_is_zero(&needs.source) &&
        !hash_equal(&needs.source, &had.source)) {
        status = note(holding, &needs.source);
    }
    return status;
}

static tc_status secure_all(const struct holding *holding, const char *root)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < holding->count; i++) {
        status = object_secure(root, &holding->hashes[i]);
    }
    return status;
}

tc_status holding_take(struct holding *holding, const struct draft *draft)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < draft->next.count; i++) {
        const struct member *member = &draft->next.members[i];
        const struct member *old = roster_find(&draft->current->roster, &member->id);
        if (!old || !hash_equal(&old->record, &member->record)) {
            status = note_member(holding, draft->root, member, old);
        }
    }
    if (status == TC_OK && holding->count > 0) {
        status = pins_add(&holding->pins, draft->root, holding->hashes, holding->count);
    }
    if (status == TC_OK) {
        status = secure_all(holding, draft->root);
    }
    if (status == TC_ERROR_CORRUPT && draft->restores) {
        return fail_within(TC_ERROR_NO_MATCH,
                           "'%s' cannot go back to revision %" PRId64
                           ", whose files were collected by gc or are damaged",
                           draft->name, draft->from);
    }
    return status;
}

tc_status holding_confirm(const struct holding *holding, const struct draft *draft)
{
    tc_status status = secure_all(holding, draft->root);
    if (status == TC_OK) {
        return TC_OK;
    }
    return fail_within(status == TC_ERROR_NO_MEMORY ? status : TC_ERROR_IO,
                       "'%s' was changed, but its files cannot be confirmed", draft->name);
}

void holding_release(struct holding *holding)
{
    pins_release(&holding->pins);
    arena_free(&holding->arena);
}
