#include "sources/bundle/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "abi/binary.h"
#include "base/slow_lock.h"
#include "sources/bundle/edition.h"
#include "sources/store/record.h"

/* Older editions stay open, since entries that were handed out may yet be loaded from them. */
struct bundle {
    const struct keyring *trusted;
    struct slow_lock renewal; /* so that an older file cannot overtake a newer one */
    _Atomic(struct edition *) newest;
};

static tc_status offer_name(const struct source *source, const struct table *table,
                            const struct name_row *row, struct search *search)
{
    const char *name = table->text + row->text_offset;
    struct roster roster;
    tc_status status = roster_reserve(&roster, row->member_count);
    if (status != TC_OK) {
        return status;
    }
    roster.count = row->member_count;
    roster.default_id = row->default_id;
    memcpy(roster.members, table->members + row->first_member,
           roster.count * sizeof(struct member));
    struct family *family;
    status = family_new(source, name, &roster, &family);
    if (status != TC_OK) {
        return status;
    }
    family->is_filed = true;
    return search_offer(search, family, name);
}

static tc_status search_bundle(const struct source *source, struct search *search)
{
    const struct table *table = &atomic_load(&source->bundle->newest)->table;
    if (search->name) {
        const struct name_row *row = table_find_name(table, search->name);
        return row ? offer_name(source, table, row, search) : TC_OK;
    }
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < table->header->name_count; i++) {
        status = offer_name(source, table, &table->names[i], search);
    }
    return status;
}

/* Given an artifact with its hash, finds where it lies. */
static tc_status locate(const struct source *source, const struct edition *edition,
                        struct artifact *artifact)
{
    const struct object_row *row = table_find_object(&edition->table, &artifact->hash);
    if (!row) {
        char digits[HASH_TEXT_SIZE];
        hash_format(&artifact->hash, digits);
        return fail(TC_ERROR_CORRUPT, "%s lacks the object %s; pack it again", source->path,
                    digits);
    }
    artifact->path = source->path;
    artifact->size = row->size;
    artifact->packed = (struct packing){&row->digest, row->offset, edition->fd, edition->is_signed};
    return TC_OK;
}

static tc_status locate_files(const struct source *source, const struct edition *edition,
                              tc_entry *entry)
{
    tc_status status = locate(source, edition, &entry->binary);
    if (status == TC_OK && entry->source.path) {
        status = locate(source, edition, &entry->source);
    }
    return status == TC_OK ? entry_seal(entry) : status;
}

static tc_status read_entry(const struct source *source, const struct member *member,
                            tc_entry **entry)
{
    const struct edition *edition = atomic_load(&source->bundle->newest);
    while (edition->older && !table_find_object(&edition->table, &member->record)) {
        edition = edition->older;
    }
    struct artifact record = {.hash = member->record};
    struct bytes text = {0};
    *entry = NULL;
    tc_status status = locate(source, edition, &record);
    if (status == TC_OK && record.size > MAX_RECORD_SIZE) {
        status = fail(TC_ERROR_CORRUPT,
                      "%s is corrupt: a record is over the limit of %d bytes; " BUNDLE_REPAIR,
                      source->path, MAX_RECORD_SIZE);
    }
    if (status == TC_OK) {
        status = artifact_read(&record, &text);
    }
    if (status == TC_OK) {
        status = record_parse(source->path, member, &text, entry);
    }
    free(text.data);
    if (status == TC_OK) {
        status = locate_files(source, edition, *entry);
    }
    if (status != TC_OK) {
        entry_free(*entry);
        *entry = NULL;
    }
    return status;
}

static void close_bundle(struct source *source)
{
    edition_close(atomic_load(&source->bundle->newest));
    free(source->bundle);
}

static const struct source_type bundle_source = {
    .is_ours = true,
    .search = search_bundle,
    .read_entry = read_entry,
    .close = close_bundle,
};

tc_status bundle_renew(struct source *source)
{
    struct bundle *bundle = source->bundle;
    slow_lock_take(&bundle->renewal);
    struct edition *current = atomic_load(&bundle->newest);
    struct edition *found;
    tc_status status = edition_open(source->path, bundle->trusted, &found);
    if (status == TC_OK && current && edition_equal(current, found)) {
        edition_close(found);
    } else if (status == TC_OK) {
        found->older = current;
        atomic_store(&bundle->newest, found);
    }
    slow_lock_release(&bundle->renewal);
    return status;
}

tc_status bundle_open(struct source *source, const struct keyring *trusted)
{
    struct bundle *bundle = malloc(sizeof *bundle);
    if (!bundle) {
        return fail_no_memory();
    }
    *bundle = (struct bundle){trusted, .renewal.mutex = PTHREAD_MUTEX_INITIALIZER};
    source->type = &bundle_source;
    source->bundle = bundle;
    return bundle_renew(source);
}
