#include "sources/store/record.h"

#include <stdlib.h>
#include <string.h>

#include "abi/abi.h"
#include "abi/binary.h"
#include "base/json.h"
#include "sources/store/objects.h"

/* Release 0.1 would fail the whole name over an AMD target in the usual list. */
#define AMD_MEASUREMENTS "amd_measurements"

static tc_status fail_field(const char *key)
{
    return fail(TC_ERROR_CORRUPT, "its \"%s\" is missing or malformed", key);
}

static tc_status read_artifact(const char *root, const json_t *record, const char *key,
                               size_t limit, struct arena *arena, struct artifact *artifact)
{
    const json_t *object = json_object_get(record, key);
    const json_t *size = json_object_get(object, "size");
    if (!hash_parse(json_get_string(object, "xxh128"), &artifact->hash) || !json_is_integer(size) ||
        json_integer_value(size) < 0) {
        return fail_field(key);
    }
    if ((size_t)json_integer_value(size) > limit) {
        return fail(TC_ERROR_ARGUMENT, "its %s has %lld bytes, over the limit of %zu", key,
                    json_integer_value(size), limit);
    }
    char path[PATH_MAX];
    tc_status status = object_path(root, &artifact->hash, path);
    artifact->path = arena_string(arena, path);
    artifact->size = (uint64_t)json_integer_value(size);
    return status;
}

static tc_status read_measurement(const json_t *object, tc_entry *entry)
{
    int64_t point[MAX_POINT_SIZE];
    const json_t *values = json_object_get(object, "point");
    tc_measurement_info info = {
        .gpu_model = json_get_string(object, "gpu_model"),
        .target = json_get_string(object, "target"),
        .point = point,
        .point_size = json_array_size(values),
        .latency_ns = json_integer_value(json_object_get(object, "latency_ns")),
        .details = json_to_text(json_object_get(object, "details"), &entry->arena),
    };
    for (size_t i = 0; i < info.point_size && i < MAX_POINT_SIZE; i++) {
        point[i] = json_integer_value(json_array_get(values, i));
    }
    return entry_add_measurement(entry, &info);
}

static tc_status read_measurements(const json_t *list, tc_entry *entry)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        TRY(read_measurement(json_array_get(list, i), entry));
    }
    return TC_OK;
}

/* Undoes entry_stored_abi. `target` changes only if the ABI's name holds one. */
static const char *split_abi(const char *stored, struct arena *arena, const char **target)
{
    const char *separator = stored ? strstr(stored, ABI_TARGET_SEPARATOR) : NULL;
    if (!separator || !target_text_is_amd(separator + strlen(ABI_TARGET_SEPARATOR))) {
        return arena_string(arena, stored);
    }
    *target = separator + strlen(ABI_TARGET_SEPARATOR);
    return arena_substring(arena, stored, (size_t)(separator - stored));
}

static tc_status read_texts(const json_t *record, tc_entry *entry)
{
    struct arena *arena = &entry->arena;
    tc_entry_info *info = &entry->info;
    info->launch = arena_string(arena, json_get_string(record, "launch"));
    info->cpu = arena_string(arena, json_get_string(record, "cpu"));
    info->assumed = arena_string(arena, json_get_string(record, "assumed"));
    info->producer = arena_string(arena, json_get_string(record, "producer"));
    info->key = arena_string(arena, json_get_string(record, "key"));
    info->config = json_to_text(json_object_get(record, "config"), arena);
    entry->implied = json_to_text(json_object_get(record, "implied"), arena);
    info->created = json_integer_value(json_object_get(record, "created"));
    if (arena->failed) {
        return fail_no_memory();
    }
    if (!info->abi || !info->launch) {
        return fail_field(info->abi ? "launch" : "abi");
    }
    const struct abi *abi;
    if (abi_find(info->abi, &abi) != TC_OK) {
        info->refusal = arena_string(arena, tc_last_error());
    }
    return entry_check_launch(info->launch);
}

static tc_status read_fields(const char *root, const json_t *record, tc_entry *entry)
{
    const char *signature = json_get_string(record, "signature");
    const char *target = json_get_string(record, "target");
    if (!signature || !target) {
        return fail_field(signature ? "target" : "signature");
    }
    entry->info.abi = split_abi(json_get_string(record, "abi"), &entry->arena, &target);
    tc_status status = read_texts(record, entry);
    if (status == TC_OK) {
        status = entry_set_signature(entry, signature, NULL);
    }
    if (status == TC_OK) {
        status = target_parse(target, &entry->target);
    }
    if (status == TC_OK) {
        status =
            read_artifact(root, record, "binary", MAX_BINARY_SIZE, &entry->arena, &entry->binary);
    }
    if (status == TC_OK && json_object_get(record, "source")) {
        status =
            read_artifact(root, record, "source", MAX_SOURCE_SIZE, &entry->arena, &entry->source);
    }
    TRY(status);
    TRY(read_measurements(json_object_get(record, "measurements"), entry));
    TRY(read_measurements(json_object_get(record, AMD_MEASUREMENTS), entry));
    return entry_seal(entry);
}

static tc_status parse(const char *root, const struct variant_ref *ref, const struct bytes *file,
                       tc_entry *entry)
{
    json_t *record;
    tc_status status = json_parse_object(file->data, file->size, &record);
    if (status == TC_OK) {
        status = read_fields(root, record, entry);
        json_decref(record);
    }
    if (status == TC_OK && !hash_equal(&entry->id, &ref->id)) {
        status = fail(TC_ERROR_CORRUPT, "it describes another entry");
    }
    if (status == TC_OK || status == TC_ERROR_NO_MEMORY) {
        return status;
    }
    /* The hash held, so text that we cannot parse is what its writer meant. */
    if (status == TC_ERROR_ARGUMENT) {
        status = TC_ERROR_UNSUPPORTED;
        error_append("; a newer libtilecache may have written it");
    }
    char digits[HASH_TEXT_SIZE];
    hash_format(&ref->record, digits);
    return fail_within(status, "record %s in %s", digits, root);
}

tc_status record_parse(const char *root, const struct variant_ref *ref, const struct bytes *file,
                       tc_entry **entry)
{
    *entry = entry_new();
    tc_status status = *entry ? parse(root, ref, file, *entry) : fail_no_memory();
    if (status != TC_OK) {
        entry_free(*entry);
        *entry = NULL;
    }
    return status;
}

tc_status record_read(const char *root, const struct variant_ref *ref, tc_entry **entry)
{
    struct bytes file;
    *entry = NULL;
    TRY(object_read(root, &ref->record, MAX_RECORD_SIZE, &file));
    tc_status status = record_parse(root, ref, &file, entry);
    free(file.data);
    return status;
}

static bool parse_reference(const json_t *record, const char *key, struct hash *hash)
{
    return hash_parse(json_get_string(json_object_get(record, key), "xxh128"), hash);
}

tc_status record_read_references(const char *root, const struct hash *record,
                                 struct references *references)
{
    struct bytes file;
    json_t *fields = NULL;
    *references = (struct references){0};
    tc_status status = object_read(root, record, MAX_RECORD_SIZE, &file);
    if (status == TC_OK) {
        status = json_parse_object(file.data, file.size, &fields);
    }
    if (status == TC_OK && !parse_reference(fields, "binary", &references->binary)) {
        status = fail_field("binary");
    }
    if (status == TC_OK && json_object_get(fields, "source") &&
        !parse_reference(fields, "source", &references->source)) {
        status = fail_field("source");
    }
    references->created = json_integer_value(json_object_get(fields, "created"));
    json_decref(fields);
    free(file.data);
    return status;
}

static json_t *artifact_json(const struct artifact *artifact)
{
    char digits[HASH_TEXT_SIZE];
    hash_format(&artifact->hash, digits);
    return json_pack("{s:s, s:I}", "xxh128", digits, "size", (json_int_t)artifact->size);
}

/* False if memory runs out. */
static bool add_measurement(json_t *record, const tc_measurement_info *info)
{
    const char *key = target_text_is_amd(info->target) ? AMD_MEASUREMENTS : "measurements";
    if (!json_object_get(record, key) && json_object_set_new(record, key, json_array()) != 0) {
        return false;
    }
    json_t *list = json_object_get(record, key);
    json_t *object = json_pack("{s:s, s:I, s:[]}", "target", info->target, "latency_ns",
                               (json_int_t)info->latency_ns, "point");
    bool succeeded = json_array_append_new(list, object) == 0 &&
                     json_set_string(object, "gpu_model", info->gpu_model) &&
                     json_set_parsed(object, "details", info->details);
    for (size_t i = 0; succeeded && i < info->point_size; i++) {
        json_t *point = json_object_get(object, "point");
        succeeded = json_array_append_new(point, json_integer(info->point[i])) == 0;
    }
    return succeeded;
}

/* NULL if memory runs out. */
static const char *print(const tc_entry *entry, struct arena *arena)
{
    const tc_entry_info *info = &entry->info;
    const char *target = target_text_is_amd(info->target) ? "host" : info->target;
    json_t *record = json_pack(
        "{s:s, s:s, s:s, s:s, s:I, s:o, s:[]}", "abi", entry_stored_abi(entry, arena), "signature",
        info->signature, "launch", info->launch, "target", target, "created",
        (json_int_t)info->created, "binary", artifact_json(&entry->binary), "measurements");
    bool succeeded = record && json_set_string(record, "cpu", info->cpu) &&
                     json_set_string(record, "assumed", info->assumed) &&
                     json_set_string(record, "producer", info->producer) &&
                     json_set_string(record, "key", info->key) &&
                     json_set_parsed(record, "config", info->config) &&
                     json_set_parsed(record, "implied", entry->implied);
    if (succeeded && entry->source.path) {
        succeeded = json_object_set_new(record, "source", artifact_json(&entry->source)) == 0;
    }
    for (size_t i = 0; succeeded && i < entry->measurement_count; i++) {
        succeeded = add_measurement(record, &entry->measurements[i].info);
    }
    const char *text = succeeded ? json_to_text(record, arena) : NULL;
    json_decref(record);
    return text;
}

tc_status record_print(const tc_entry *entry, struct arena *arena, const char **text)
{
    *text = print(entry, arena);
    if (!*text) {
        return fail_no_memory();
    }
    size_t size = strlen(*text);
    json_t *read_back = NULL;
    tc_status status = size > MAX_RECORD_SIZE
                           ? fail(TC_ERROR_ARGUMENT, "it has %zu bytes, over the limit of %d", size,
                                  MAX_RECORD_SIZE)
                           : json_parse(*text, size, MAX_JSON_DEPTH, &read_back);
    json_decref(read_back);
    if (status != TC_OK && status != TC_ERROR_NO_MEMORY) {
        return fail_within(TC_ERROR_ARGUMENT,
                           "the config and measurements of @%s do not fit in a record",
                           entry->info.id);
    }
    return status;
}

tc_status record_write(const char *root, struct pins *pins, const tc_entry *entry,
                       struct variant_ref *ref)
{
    struct arena arena = {0};
    const char *text;
    tc_status status = record_print(entry, &arena, &text);
    if (status == TC_OK) {
        status = object_write(root, pins, text, strlen(text), &ref->record);
    }
    ref->id = entry->id;
    variant_ref_summarise(ref, entry);
    arena_free(&arena);
    return status;
}
