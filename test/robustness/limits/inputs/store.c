/* Our own formats. Large files are forged, since filing so many entries would take minutes. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "robustness/limits/inputs/inputs.h"
#include "sources/bundle/table.h"
#include "sources/store/objects.h"
#include "sources/store/revision.h"
#include "sources/store/state.h"

static const char *new_store(void)
{
    const char *cache = scratch_path("cache");
    publish(cache, "k", any_kernel(), "n: i64");
    return cache;
}

static const char *directory_in(const char *cache)
{
    char *directory = scratch_memory(PATH_MAX);
    assert_ok(name_directory(cache, "k", directory));
    return directory;
}

static const char *padded_marker(size_t size)
{
    const char *cache = new_store();
    const char *marker = format("%s/tilecache.json", cache);
    write_text(marker, pad(read_file(marker, NULL), size));
    return cache;
}

/* Commits revision 2, in which the name holds just these. */
static void forge_revision(const char *cache, const struct variant_list *variants)
{
    struct revision revision = {
        "k", {.number = 2, .action = "replace"}, .edit_count = variants->count};
    revision.edits = scratch_memory(variants->count * sizeof *revision.edits);
    for (size_t i = 0; i < variants->count; i++) {
        revision.edits[i].ref = variants->refs[i];
    }
    bool taken;
    assert_ok(revision_peek(directory_in(cache), 1, &taken, &revision.previous));
    assert_ok(variant_list_fingerprint(variants, &revision.fingerprint));
    assert_ok(revision_claim(cache, directory_in(cache), &revision, &taken));
}

static const char *padded_record(size_t size)
{
    const char *cache = new_store();
    struct state state;
    char path[PATH_MAX];
    assert_ok(state_read_latest(directory_in(cache), USE_INDEX, &state));
    struct hash *record = &state.variants.refs[0].record;
    assert_ok(object_path(cache, record, path));
    const char *text = pad(read_file(path, NULL), size);
    *record = hash_of(text, size);
    assert_ok(object_path(cache, record, path));
    write_text(path, text);
    forge_revision(cache, &state.variants);
    variant_list_free(&state.variants);
    return cache;
}

/* For an input that is only a number. */
static const char *number(size_t value)
{
    return format("%zu", value);
}

static tc_status measure(size_t count, size_t point_size, const char *details)
{
    const char *cache = scratch_path("cache");
    const char *id = publish(cache, "k", any_kernel(), "n: i64");
    int64_t *point = scratch_memory(point_size * sizeof *point);
    tc_measurement measurement = {sizeof measurement,       .target = "host", .point = point,
                                  .point_size = point_size, .latency_ns = 1,  .details = details};
    tc_change *change;
    tc_status status = tc_begin_change(cache, "k", TC_WRITE_APPEND, &change);
    for (size_t i = 0; status == TC_OK && i < count; i++) {
        point[0] = (int64_t)i;
        status = tc_change_measure(change, id, &measurement);
    }
    status = status == TC_OK ? tc_commit_change(change, NULL) : status;
    tc_free_change(change);
    const char *error = format("%s", tc_last_error());
    tc_cache *opened = open_cache(cache);
    const tc_entry *entry = only_entry(opened, "k");
    assert_int_equal(tc_entry_measurement(entry, count - 1) != NULL, status == TC_OK);
    tc_close_cache(opened);
    return fail(status, "%s", error);
}

static tc_status measure_often(const char *count)
{
    return measure(strtoul(count, NULL, 10), 1, NULL);
}

static tc_status measure_at_a_long_point(const char *size)
{
    return measure(1, strtoul(size, NULL, 10), NULL);
}

static tc_status measure_with_long_details(const char *count)
{
    return measure(strtoul(count, NULL, 10), 1, format("{\"a\":\"%s\"}", pad("", 1000000)));
}

static tc_status measure_with_many_details(const char *count)
{
    return measure(strtoul(count, NULL, 10), 1, format("{\"a\":[%s]}", repeat("0", ",", 333000)));
}

/* Ids in ascending order, of entries that do not exist. */
static void make_up_refs(struct variant_ref *refs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t big_endian = __builtin_bswap32((uint32_t)i + 1);
        memcpy(refs[i].id.bytes, &big_endian, sizeof big_endian);
        refs[i].record = refs[i].id;
    }
}

static const char *large_revision(size_t entry_count)
{
    const char *cache = new_store();
    struct variant_list variants = {scratch_memory(entry_count * sizeof(struct variant_ref)),
                                    .count = entry_count};
    make_up_refs(variants.refs, entry_count);
    forge_revision(cache, &variants);
    return directory_in(cache);
}

static const char *padded_revision(size_t size)
{
    static const char middle[] = "\",\"revision\":";
    const char *directory = directory_in(new_store());
    const char *path = format("%s/1.json", directory);
    char *text = read_file(path, NULL);
    const char *body = strstr(text, middle) + strlen(middle);
    text[strlen(text) - strlen("}\n")] = '\0';
    body = pad(body, size - (size_t)(body - text) - strlen("}\n"));
    char digits[HASH_TEXT_SIZE];
    struct hash checksum = hash_of(body, strlen(body));
    hash_format(&checksum, digits);
    write_text(path, format("{\"xxh128\":\"%s%s%s}\n", digits, middle, body));
    return directory;
}

static tc_status replay(const char *directory)
{
    struct state state;
    tc_status status = state_read_latest(directory, IGNORE_INDEX, &state);
    variant_list_free(&state.variants);
    return status;
}

static const char *chain_of_revisions(size_t count)
{
    const char *cache = scratch_path("cache");
    for (size_t i = 0; i < count; i++) {
        publish(cache, "k", any_kernel(), format("x: f32[%zu]", i));
    }
    return directory_in(cache);
}

static tc_status pack_and_read(const char *path)
{
    const char *bundle = scratch_path("kernels.tcb");
    tc_cache *cache = open_cache(path);
    size_t count = count_entries(cache, "k");
    tc_status status = tc_write_bundle(bundle, list_entries(cache, "k"), count, NULL, NULL);
    tc_close_cache(cache);
    return status == TC_OK ? read_name(bundle) : status;
}

static const char *forge_bundle(struct bundle_header header)
{
    memcpy(header.magic, BUNDLE_MAGIC, sizeof header.magic);
    header.version = BUNDLE_VERSION;
    header.file_size = table_size(&header);
    void *memory = calloc(1, header.file_size);
    assert_non_null(memory);
    struct table table = table_at(memcpy(memory, &header, sizeof header));
    make_up_refs(table.refs, header.variant_count);
    for (uint32_t i = 0; i < header.name_count; i++) {
        table.names[i] = (struct name_row){2 * i, .variant_count = header.variant_count};
        table.text[table.names[i].text_offset] = (char)('k' + i);
    }
    *table.digest = table_work_out_digest(&table);
    /* The rest of the text is a hole in the file. */
    const char *path =
        file_of(memory, (size_t)(table.text - (char *)memory) + (size_t)2 * header.name_count);
    int fd = open(path, O_WRONLY);
    assert_int_equal(pwrite(fd, table.digest, DIGEST_SIZE, (off_t)header.file_size - DIGEST_SIZE),
                     DIGEST_SIZE);
    close(fd);
    free(memory);
    return path;
}

static const char *bundle_entries(size_t count)
{
    return forge_bundle(
        (struct bundle_header){.variant_count = (uint32_t)count, .name_count = 1, .text_size = 2});
}

static const char *bundle_table(size_t size)
{
    struct bundle_header header = {.variant_count = 1, .name_count = 1};
    header.text_size = (uint32_t)(size - table_size(&header));
    return forge_bundle(header);
}

static const char *names_with_the_same_rows(size_t count)
{
    return forge_bundle((struct bundle_header){
        .variant_count = 1, .name_count = (uint32_t)count, .text_size = 2 * (uint32_t)count});
}

static tc_status open_and_close(const char *path)
{
    tc_cache *cache;
    tc_status status = tc_open_cache(path, NULL, &cache);
    tc_close_cache(cache);
    return status;
}

const struct input store_inputs[] = {
    {"marker: bytes", padded_marker, read_name, 0, 64 * KIB, NULL},
    {"record: bytes", padded_record, read_name, KIB, 16 * MIB, NULL},
    {"record: measurements", number, measure_often, 20, 32768, NULL},
    {"record: integers of a point", number, measure_at_a_long_point, 0, 1024, NULL},
    {"record: details of a million bytes", number, measure_with_long_details, 0, 16, "16777216"},
    {"record: details of 333,000 values", number, measure_with_many_details, 0, 3, "1000000"},
    {"revision: bytes", padded_revision, replay, KIB, 32 * MIB, NULL},
    {"revision: entries", large_revision, replay, 20, 200000, NULL},
    {"chain of revisions, with no index", chain_of_revisions, replay, 20, 0, NULL},
    {"index and records: entries of a name", cache_of_variants, read_name, 20, 0, NULL},
    {"bundle: entries packed and read", cache_of_variants, pack_and_read, 20, 0, NULL},
    {"bundle: entries in the table", bundle_entries, open_and_close, 1000, 500000, NULL},
    {"bundle: names that claim one entry's row", names_with_the_same_rows, open_and_close, 0, 1,
     "malformed"},
    {"bundle: bytes of the table", bundle_table, open_and_close, 0, 256 * MIB, NULL},
    {0},
};
