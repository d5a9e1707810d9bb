#include "sources/bundle/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "abi/binary.h"
#include "base/slow_lock.h"
#include "sources/bundle/bundle_file.h"
#include "sources/store/record.h"

/* Older bundle files stay open, since entries that were handed out may yet be loaded from them. */
struct bundle {
    const struct keyring *trusted;
    struct slow_lock renewal; /* so that an older file cannot overtake a newer one */
    _Atomic(struct bundle_file *) newest;
};

static tc_status offer_name(const struct source *source, const struct table *table,
                            const struct name_row *row, struct search *search)
{
    const char *name = table->text + row->text_offset;
    struct variant_list variants;
    TRY(variant_list_reserve(&variants, row->variant_count));
    variants.count = row->variant_count;
    variants.default_id = row->default_id;
    memcpy(variants.refs, table->refs + row->first_variant,
           variants.count * sizeof(struct variant_ref));
    struct variant_set *set;
    TRY(variant_set_new(source, name, &variants, &set));
    set->is_filed = true;
    return search_offer(search, set, name);
}

static tc_status search_bundle(const struct source *source, struct search *search)
{
    const struct table *table = &atomic_load(&source->bundle->newest)->table;
    if (search->name) {
        const struct name_row *row = table_find_name(table, search->name);
        return row ? offer_name(source, table, row, search) : TC_OK;
    }
    for (size_t i = 0; i < table->header->name_count; i++) {
        TRY(offer_name(source, table, &table->names[i], search));
    }
    return TC_OK;
}

/* Given an artifact with its hash, finds where it lies. */
static tc_status locate(const struct source *source, const struct bundle_file *bundle_file,
                        struct artifact *artifact)
{
    const struct object_row *row = table_find_object(&bundle_file->table, &artifact->hash);
    if (!row) {
        char digits[HASH_TEXT_SIZE];
        hash_format(&artifact->hash, digits);
        return fail(TC_ERROR_CORRUPT, "%s lacks the object %s; pack it again", source->path,
                    digits);
    }
    artifact->path = source->path;
    artifact->size = row->size;
    artifact->packed =
        (struct packing){&row->digest, row->offset, bundle_file->fd, bundle_file->is_signed};
    return TC_OK;
}

static tc_status locate_files(const struct source *source, const struct bundle_file *bundle_file,
                              tc_entry *entry)
{
    TRY(locate(source, bundle_file, &entry->binary));
    if (entry->source.path) {
        TRY(locate(source, bundle_file, &entry->source));
    }
    return entry_seal(entry);
}

static tc_status read_entry(const struct source *source, const struct variant_ref *ref,
                            tc_entry **entry)
{
    const struct bundle_file *bundle_file = atomic_load(&source->bundle->newest);
    while (bundle_file->older && !table_find_object(&bundle_file->table, &ref->record)) {
        bundle_file = bundle_file->older;
    }
    struct artifact record = {.hash = ref->record};
    struct bytes text = {0};
    *entry = NULL;
    tc_status status = locate(source, bundle_file, &record);
    if (status == TC_OK && record.size > MAX_RECORD_SIZE) {
        status = fail(TC_ERROR_CORRUPT,
                      "%s is corrupt: a record is over the limit of %d bytes; " BUNDLE_REPAIR,
                      source->path, MAX_RECORD_SIZE);
    }
    if (status == TC_OK) {
        status = artifact_read(&record, &text);
    }
    if (status == TC_OK) {
        status = record_parse(source->path, ref, &text, entry);
    }
    free(text.data);
    if (status == TC_OK) {
        status = locate_files(source, bundle_file, *entry);
    }
    if (status != TC_OK) {
        entry_free(*entry);
        *entry = NULL;
    }
    return status;
}

static void close_bundle(struct source *source)
{
    bundle_file_close(atomic_load(&source->bundle->newest));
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
    struct bundle_file *current = atomic_load(&bundle->newest);
    struct bundle_file *found;
    tc_status status = bundle_file_open(source->path, bundle->trusted, &found);
    if (status == TC_OK && current && bundle_file_equal(current, found)) {
        bundle_file_close(found);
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
