#include "sources/bundle/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/binary.h"
#include "sources/store/name.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bundles are little-endian");
_Static_assert(sizeof(struct bundle_header) == 40 && sizeof(struct object_row) == 64 &&
                   sizeof(struct variant_ref) == 56 && sizeof(struct name_row) == 28,
               "another layout needs a new BUNDLE_VERSION");

uint64_t table_size(const struct bundle_header *header)
{
    return sizeof *header + header->object_count * sizeof(struct object_row) +
           header->variant_count * sizeof(struct variant_ref) +
           header->name_count * sizeof(struct name_row) + header->text_size + DIGEST_SIZE;
}

struct table table_at(void *start)
{
    struct table table = {.header = start};
    table.objects = (void *)(table.header + 1);
    table.refs = (void *)(table.objects + table.header->object_count);
    table.names = (void *)(table.refs + table.header->variant_count);
    table.text = (void *)(table.names + table.header->name_count);
    table.digest = (void *)(table.text + table.header->text_size);
    return table;
}

struct digest table_work_out_digest(const struct table *table)
{
    return digest_of(table->header, table_size(table->header) - DIGEST_SIZE);
}

void table_comment(const struct table *table, char comment[TABLE_COMMENT_SIZE])
{
    char digits[DIGEST_TEXT_SIZE];
    digest_format(table->digest, digits);
    snprintf(comment, TABLE_COMMENT_SIZE, "tilecache-toc-blake2b:%s", digits);
}

tc_status bundle_recognise(const char *path, bool *is_bundle)
{
    struct stat file;
    int fd;
    struct bytes start = {0};
    tc_status status = os_open(path, &fd, &file);
    if (status == TC_OK) {
        status = os_read_part(fd, path, 0, BUNDLE_MAGIC_SIZE, &start);
    }
    *is_bundle = status == TC_OK && strcmp(start.data, BUNDLE_MAGIC) == 0;
    free(start.data);
    os_close(fd);
    return status;
}

static tc_status fail_corrupt(const char *path, const char *reason)
{
    return fail(TC_ERROR_CORRUPT, "%s is corrupt: %s; " BUNDLE_REPAIR, path, reason);
}

static tc_status check_header(const struct bytes *start, const char *path, uint64_t file_size)
{
    if (!starts_with(start->data, BUNDLE_MAGIC)) {
        return fail(TC_ERROR_CORRUPT,
                    "%s does not start as a bundle does; a cache is a directory, or a file that "
                    "`tilecache pack` wrote",
                    path);
    }
    if (start->size < sizeof(struct bundle_header)) {
        return fail_corrupt(path, "it ends within its header");
    }
    const struct bundle_header *header = (const void *)start->data;
    if (header->version == 0) {
        return fail_corrupt(path, "it names no version");
    }
    if (header->version > BUNDLE_VERSION) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "%s is a bundle of version %" PRIu64 ", and this libtilecache knows only up to "
                    "%d; upgrade the library",
                    path, header->version, BUNDLE_VERSION);
    }
    if (header->file_size != file_size) {
        return fail(TC_ERROR_CORRUPT,
                    "%s is corrupt: it has %" PRIu64 " bytes, expected %" PRIu64 "; " BUNDLE_REPAIR,
                    path, file_size, header->file_size);
    }
    if (table_size(header) > file_size) {
        return fail_corrupt(path, "its table of contents is too large");
    }
    if (header->variant_count > MAX_BUNDLE_ENTRIES || table_size(header) > MAX_TABLE_SIZE) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "%s is over the limit of %d entries, or of %d bytes for its table of contents; "
                    "pack several bundles, and open them as layers",
                    path, MAX_BUNDLE_ENTRIES, MAX_TABLE_SIZE);
    }
    return TC_OK;
}

static bool objects_are_sound(const struct table *table)
{
    uint64_t file_size = table->header->file_size;
    for (size_t i = 0; i < table->header->object_count; i++) {
        const struct object_row *row = &table->objects[i];
        if (row->size > MAX_BINARY_SIZE || row->offset > file_size ||
            row->size > file_size - row->offset ||
            (i > 0 && hash_compare(&table->objects[i - 1].hash, &row->hash) >= 0)) {
            return false;
        }
    }
    return true;
}

static bool name_is_sound(const struct table *table, const struct name_row *row)
{
    const struct bundle_header *header = table->header;
    if (row->text_offset >= header->text_size || table->text[header->text_size - 1] != '\0' ||
        name_check(table->text + row->text_offset) != TC_OK || row->variant_count == 0 ||
        (uint64_t)row->first_variant + row->variant_count > header->variant_count) {
        return false;
    }
    const struct variant_ref *refs = table->refs + row->first_variant;
    for (size_t i = 1; i < row->variant_count; i++) {
        if (hash_compare(&refs[i - 1].id, &refs[i].id) >= 0) {
            return false;
        }
    }
    return true;
}

static bool names_are_sound(const struct table *table)
{
    const char *previous = "";
    uint64_t variant_count = 0; /* so that names cannot all claim the same variants */
    for (size_t i = 0; i < table->header->name_count; i++) {
        const struct name_row *row = &table->names[i];
        variant_count += row->variant_count;
        if (variant_count > table->header->variant_count || !name_is_sound(table, row) ||
            strcmp(previous, table->text + row->text_offset) >= 0) {
            return false;
        }
        previous = table->text + row->text_offset;
    }
    return true;
}

static tc_status check_contents(const struct table *table, const char *path)
{
    struct digest actual = table_work_out_digest(table);
    if (!digest_equal(&actual, table->digest)) {
        return fail_corrupt(path, "the BLAKE2b of its table of contents is not the one recorded");
    }
    if (!objects_are_sound(table) || !names_are_sound(table)) {
        return fail_corrupt(path, "its table of contents is malformed");
    }
    return TC_OK;
}

tc_status table_read(int fd, const char *path, uint64_t file_size, struct table *table)
{
    struct bytes header;
    struct bytes whole = {0};
    *table = (struct table){0};
    tc_status status = os_read_part(fd, path, 0, sizeof(struct bundle_header), &header);
    if (status == TC_OK) {
        status = check_header(&header, path, file_size);
    }
    if (status == TC_OK) {
        size_t size = table_size((const void *)header.data);
        status = os_read_part(fd, path, 0, size, &whole);
        if (status == TC_OK &&
            (whole.size != size || memcmp(whole.data, header.data, header.size) != 0)) {
            status = fail_corrupt(path, "it changed while it was being read");
        }
    }
    free(header.data);
    if (status != TC_OK) {
        free(whole.data);
        return status;
    }
    *table = table_at(whole.data);
    return check_contents(table, path);
}

struct wanted_name {
    const char *name;
    const char *text; /* of the table */
};

static int compare_name_to_row(const void *key, const void *row)
{
    const struct wanted_name *wanted = key;
    return strcmp(wanted->name, wanted->text + ((const struct name_row *)row)->text_offset);
}

const struct name_row *table_find_name(const struct table *table, const char *name)
{
    const struct wanted_name wanted = {name, table->text};
    return bsearch(&wanted, table->names, table->header->name_count, sizeof *table->names,
                   compare_name_to_row);
}

static int compare_hash_to_row(const void *hash, const void *row)
{
    return hash_compare(hash, &((const struct object_row *)row)->hash);
}

const struct object_row *table_find_object(const struct table *table, const struct hash *hash)
{
    return bsearch(hash, table->objects, table->header->object_count, sizeof *table->objects,
                   compare_hash_to_row);
}
