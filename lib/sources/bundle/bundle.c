#include "sources/bundle/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "abi/binary.h"
#include "sources/bundle/table.h"
#include "sources/layer.h"
#include "sources/store/record.h"

enum { MAX_SIGNATURE_FILE_SIZE = 16 << 10 };

struct bundle {
    int fd;
    bool is_signed; /* by a trusted key */
    struct table table;
};

static tc_status offer_name(struct source *source, const struct table *table,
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

static tc_status search_bundle(struct source *source, struct search *search)
{
    const struct table *table = &source->bundle->table;
    if (search->name) {
        const struct name_row *row = table_find_name(table, search->name);
        return row ? offer_name(source, table, row, search) : TC_OK;
    }
    for (size_t i = 0; i < table->header->name_count; i++) {
        TRY(offer_name(source, table, &table->names[i], search));
    }
    return TC_OK;
}

static tc_status find_object(const struct source *source, struct artifact *artifact)
{
    const struct bundle *bundle = source->bundle;
    const struct object_row *row = table_find_object(&bundle->table, &artifact->hash);
    if (!row) {
        char digits[HASH_TEXT_SIZE];
        hash_format(&artifact->hash, digits);
        return fail(TC_ERROR_CORRUPT, "%s lacks the object %s; pack it again", source->path,
                    digits);
    }
    artifact->path = source->path;
    artifact->size = row->size;
    artifact->packed = (struct packing){&row->digest, row->offset, bundle->fd, bundle->is_signed};
    return TC_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): a directory writes to it. */
static tc_status locate(const struct source *source, struct artifact *artifact, char path[PATH_MAX])
{
    (void)path;
    return find_object(source, artifact);
}

static tc_status locate_files(const struct source *source, tc_entry *entry)
{
    TRY(find_object(source, &entry->binary));
    if (entry->source.path) {
        TRY(find_object(source, &entry->source));
    }
    /* An entry that has been loaded may outlast the source, and is then still named in messages. */
    entry->binary.path = arena_string(&entry->arena, source->path);
    TRY(arena_status(&entry->arena));
    return entry_seal(entry);
}

static tc_status read_entry(const struct source *source, const struct variant_ref *ref,
                            tc_entry **entry)
{
    struct artifact record = {.hash = ref->record};
    struct bytes text = {0};
    *entry = NULL;
    tc_status status = find_object(source, &record);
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
        status = locate_files(source, *entry);
    }
    if (status != TC_OK) {
        entry_free(*entry);
        *entry = NULL;
    }
    return status;
}

static void close_bundle(struct source *source)
{
    os_close(source->bundle->fd);
    free(source->bundle->table.header);
    free(source->bundle);
}

static const struct source_type bundle_source = {
    .is_ours = true,
    .search = search_bundle,
    .read_entry = read_entry,
    .locate = locate,
    .close = close_bundle,
};

static tc_status check_signature(const char *bundle_path, const struct table *table,
                                 const struct keyring *trusted)
{
    char path[PATH_MAX];
    struct bytes signature = {0};
    tc_status status = os_path(path, "%s" SIGNATURE_SUFFIX, bundle_path);
    if (status == TC_OK) {
        status = os_read_file(path, MAX_SIGNATURE_FILE_SIZE, &signature);
    }
    if (os_is_absence(status)) {
        return fail(TC_ERROR_UNTRUSTED,
                    "%s is missing; put the bundle's signature there, or pack it with --sign",
                    path);
    }
    if (status != TC_OK) {
        return status == TC_ERROR_UNSUPPORTED ? TC_ERROR_UNTRUSTED : status;
    }
    char comment[TABLE_COMMENT_SIZE];
    table_comment(table, comment);
    status = keyring_check_comment(trusted, signature.data, comment);
    free(signature.data);
    if (status != TC_OK) {
        error_prefix("%s", path);
        error_append("; fetch the bundle and its signature again, or sign it with a trusted key");
    }
    return status;
}

tc_status bundle_open(struct source *source)
{
    const struct keyring *trusted = source->layer->trusted;
    struct bundle *bundle = malloc(sizeof *bundle);
    if (!bundle) {
        return fail_no_memory();
    }
    *bundle = (struct bundle){.fd = -1, .is_signed = trusted->count > 0};
    source->type = &bundle_source;
    source->bundle = bundle;

    struct stat file;
    TRY(digest_setup());
    TRY(os_open(source->path, &bundle->fd, &file));
    tc_status status = table_read(bundle->fd, source->path, (uint64_t)file.st_size, &bundle->table);
    if (status != TC_OK) {
        return bundle->is_signed && status == TC_ERROR_CORRUPT ? TC_ERROR_UNTRUSTED : status;
    }
    source->identity = digest_shorten(bundle->table.digest);
    return bundle->is_signed ? check_signature(source->path, &bundle->table, trusted) : TC_OK;
}
