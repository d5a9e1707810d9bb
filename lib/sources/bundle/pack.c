#include "sources/bundle/pack.h"

#include <stdlib.h>
#include <string.h>

#include "abi/binary.h"
#include "sources/bundle/table.h"
#include "sources/store/name.h"
#include "sources/store/record.h"

enum { OBJECTS_PER_ENTRY = 3 }; /* its binary, source and record */

enum {
    MAX_TABLE_BYTES_PER_ENTRY = OBJECTS_PER_ENTRY * sizeof(struct object_row) +
                                sizeof(struct variant_ref) + sizeof(struct name_row) +
                                MAX_NAME_LENGTH + 1
};
_Static_assert(MAX_BUNDLE_ENTRIES < MAX_TABLE_SIZE / MAX_TABLE_BYTES_PER_ENTRY,
               "every table that can be written can be read");

struct object {
    struct object_row row;
    char *data; /* from malloc */
};

struct packer {
    struct arena arena;
    struct bundle_header header; /* counts the items of each array */
    struct object *objects;
    struct variant_ref *refs;
    struct name_row *names;
    char *text;
};

static int compare_entries(const void *a_pointer, const void *b_pointer)
{
    const tc_entry *a = *(const tc_entry *const *)a_pointer;
    const tc_entry *b = *(const tc_entry *const *)b_pointer;
    int order = strcmp(a->info.name, b->info.name);
    return order != 0 ? order : hash_compare(&a->id, &b->id);
}

static int compare_measurements(const void *a_pointer, const void *b_pointer)
{
    const tc_measurement_info *a = &((const struct measurement *)a_pointer)->info;
    const tc_measurement_info *b = &((const struct measurement *)b_pointer)->info;
    int order = strcmp(a->target, b->target);
    if (order == 0 && !same_text(a->gpu_model, b->gpu_model)) {
        order = !a->gpu_model ? -1 : !b->gpu_model ? 1 : strcmp(a->gpu_model, b->gpu_model);
    }
    for (size_t i = 0; order == 0 && i < a->point_size && i < b->point_size; i++) {
        order = (a->point[i] > b->point[i]) - (a->point[i] < b->point[i]);
    }
    return order != 0 ? order : (a->point_size > b->point_size) - (a->point_size < b->point_size);
}

static int compare_objects(const void *a, const void *b)
{
    return hash_compare(&((const struct object *)a)->row.hash,
                        &((const struct object *)b)->row.hash);
}

/* Takes the bytes over. */
static struct hash add_object(struct packer *packer, struct bytes bytes)
{
    const struct object_row row = {
        .hash = hash_of(bytes.data, bytes.size),
        .size = bytes.size,
        .digest = digest_of(bytes.data, bytes.size),
    };
    packer->objects[packer->header.object_count++] = (struct object){row, bytes.data};
    return row.hash;
}

/* The record leaves out when the entry was made, and in which order it was measured. */
static tc_status add_record(struct packer *packer, const tc_entry *entry,
                            const struct artifact *source, struct hash *hash)
{
    struct arena arena = {0};
    tc_entry timeless = {
        .info = entry->info,
        .binary = entry->binary,
        .source = *source,
        .measurements = arena_copy(&arena, entry->measurements, entry->measurement_count,
                                   sizeof(struct measurement)),
        .measurement_count = entry->measurement_count,
    };
    timeless.info.created = 0;
    const char *text = NULL;
    tc_status status = timeless.measurements ? TC_OK : fail_no_memory();
    if (status == TC_OK) {
        qsort(timeless.measurements, timeless.measurement_count, sizeof(struct measurement),
              compare_measurements);
        status = record_print(&timeless, &arena, &text);
    }
    char *record = status == TC_OK ? strdup(text) : NULL;
    arena_free(&arena);
    if (!record) {
        return status == TC_OK ? fail_no_memory() : status;
    }
    *hash = add_object(packer, (struct bytes){record, strlen(record)});
    return TC_OK;
}

static tc_status add_ref(struct packer *packer, const tc_entry *entry)
{
    if (entry->info.refusal) {
        return fail(TC_ERROR_UNSUPPORTED, "it could never be loaded: %s", entry->info.refusal);
    }
    struct bytes bytes;
    TRY(artifact_read(&entry->binary, &bytes));
    add_object(packer, bytes);
    struct artifact source = {.path = entry->source.path};
    if (source.path) {
        TRY(entry_read_source(entry, &bytes));
        source.size = bytes.size;
        source.hash = add_object(packer, bytes);
    }
    struct variant_ref *ref = &packer->refs[packer->header.variant_count++];
    ref->id = entry->id;
    variant_ref_summarise(ref, entry);
    return add_record(packer, entry, &source, &ref->record);
}

static tc_status add_name(struct packer *packer, const char *name)
{
    struct bundle_header *header = &packer->header;
    TRY(name_check(name));
    packer->names[header->name_count++] =
        (struct name_row){.text_offset = header->text_size, .first_variant = header->variant_count};
    memcpy(packer->text + header->text_size, name, strlen(name) + 1);
    header->text_size += (uint32_t)strlen(name) + 1;
    return TC_OK;
}

/* `previous` is the entry before it in sorted order, or NULL. */
static tc_status add_entry(struct packer *packer, const tc_entry *entry, const tc_entry *previous)
{
    if (!previous || !same_text(previous->info.name, entry->info.name)) {
        TRY(add_name(packer, entry->info.name));
    } else if (previous == entry) {
        return TC_OK;
    } else if (!entry->info.is_filed || !previous->info.is_filed ||
               previous->layer != entry->layer || hash_equal(&previous->id, &entry->id)) {
        return fail(
            TC_ERROR_AMBIGUOUS,
            "it shares its name with @%.12s, but they are not variants of each other; import "
            "them into one cache first",
            previous->info.id);
    }
    struct name_row *name = &packer->names[packer->header.name_count - 1];
    name->variant_count++;
    if (entry->info.is_default) {
        name->default_id = entry->id;
    }
    return add_ref(packer, entry);
}

/* Sorts the objects, and drops the repeats. */
static tc_status settle_objects(struct packer *packer)
{
    tc_status status = TC_OK;
    struct object *objects = packer->objects;
    qsort(objects, packer->header.object_count, sizeof *objects, compare_objects);
    uint32_t kept = 1;
    for (size_t i = 1; i < packer->header.object_count; i++) {
        if (compare_objects(&objects[kept - 1], &objects[i]) != 0) {
            objects[kept++] = objects[i];
            continue;
        }
        if (!digest_equal(&objects[kept - 1].row.digest, &objects[i].row.digest)) {
            status = fail(TC_ERROR_UNTRUSTED, "two different files have the same XXH3-128, which "
                                              "is no accident; build the kernels again");
        }
        free(objects[i].data);
    }
    packer->header.object_count = kept;
    return status;
}

static tc_status assemble(struct packer *packer, struct bytes *bundle)
{
    struct bundle_header *header = &packer->header;
    memcpy(header->magic, BUNDLE_MAGIC, sizeof header->magic);
    header->version = BUNDLE_VERSION;
    header->file_size = table_size(header);
    for (size_t i = 0; i < header->object_count; i++) {
        packer->objects[i].row.offset = header->file_size;
        header->file_size += packer->objects[i].row.size;
    }
    char *data = malloc(header->file_size);
    if (!data) {
        return fail_no_memory();
    }
    memcpy(data, header, sizeof *header);
    struct table table = table_at(data);
    for (size_t i = 0; i < header->object_count; i++) {
        struct object *object = &packer->objects[i];
        table.objects[i] = object->row;
        memcpy(data + object->row.offset, object->data, object->row.size);
        free(object->data);
        object->data = NULL;
    }
    memcpy(table.refs, packer->refs, header->variant_count * sizeof *table.refs);
    memcpy(table.names, packer->names, header->name_count * sizeof *table.names);
    memcpy(table.text, packer->text, header->text_size);
    *table.digest = table_work_out_digest(&table);
    *bundle = (struct bytes){data, header->file_size};
    return TC_OK;
}

static tc_status add_entries(struct packer *packer, const tc_entry *const *entries, size_t count)
{
    struct arena *arena = &packer->arena;
    const tc_entry **sorted = arena_copy(arena, entries, count, sizeof(const tc_entry *));
    packer->objects = arena_array(arena, count * OBJECTS_PER_ENTRY, sizeof *packer->objects);
    packer->refs = arena_array(arena, count, sizeof *packer->refs);
    packer->names = arena_array(arena, count, sizeof *packer->names);
    packer->text = arena_array(arena, count, MAX_NAME_LENGTH + 1);
    if (arena->failed) {
        return fail_no_memory();
    }
    qsort(sorted, count, sizeof(const tc_entry *), compare_entries);
    for (size_t i = 0; i < count; i++) {
        const tc_entry_info *info = &sorted[i]->info;
        tc_status status = add_entry(packer, sorted[i], i > 0 ? sorted[i - 1] : NULL);
        if (status != TC_OK) {
            return fail_within(status, "cannot pack '%s' @%.12s", info->name, info->id);
        }
    }
    return TC_OK;
}

tc_status bundle_pack(const tc_entry *const *entries, size_t count, struct bytes *bundle)
{
    *bundle = (struct bytes){0};
    if (count == 0 || count > MAX_BUNDLE_ENTRIES) {
        return fail(TC_ERROR_ARGUMENT, "a bundle holds from 1 to %d entries, not %zu",
                    MAX_BUNDLE_ENTRIES, count);
    }
    struct packer packer = {0};
    tc_status status = add_entries(&packer, entries, count);
    if (status == TC_OK) {
        status = settle_objects(&packer);
    }
    if (status == TC_OK) {
        status = assemble(&packer, bundle);
    }
    for (size_t i = 0; i < packer.header.object_count; i++) {
        free(packer.objects[i].data);
    }
    arena_free(&packer.arena);
    return status;
}
