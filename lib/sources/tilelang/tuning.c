#include "sources/tilelang/tuning.h"

static tc_status take_config(const json_t *config, tc_entry *entry)
{
    entry->info.config = json_to_text(config, &entry->arena);
    return arena_status(&entry->arena);
}

/* As in Python, a negative index counts from the end. */
static tc_status find_outputs(const json_t *indices, const struct signature *signature,
                              bool is_output[MAX_PARAMS])
{
    json_int_t count = (json_int_t)signature->positional_count;
    for (size_t i = 0; i < json_array_size(indices); i++) {
        const json_t *item = json_array_get(indices, i);
        json_int_t index = json_integer_value(item);
        index += index < 0 ? count : 0;
        if (!json_is_integer(item) || index < 0 || index >= count ||
            signature->positional[index]->info.kind != TC_PARAM_TENSOR) {
            return fail(TC_ERROR_CORRUPT, "an output is none of the kernel's tensors");
        }
        is_output[index] = true;
    }
    return TC_OK;
}

/* That TileLang allocates some tensors does not show that the kernel only reads the others. */
static tc_status take_outputs(const json_t *record, tc_entry *entry)
{
    const struct signature *signature = entry->signature;
    const json_t *indices = json_object_get(record, "out_idx");
    bool is_output[MAX_PARAMS] = {0};
    tc_status status = find_outputs(indices, signature, is_output);
    if (status != TC_OK || json_array_size(indices) == 0 || signature_has_writer(signature)) {
        return status;
    }
    struct text roles = {0};
    for (size_t i = 0; i < signature->positional_count; i++) {
        const tc_param_info *param = &signature->positional[i]->info;
        if (param->kind == TC_PARAM_TENSOR || param->kind == TC_PARAM_POINTER) {
            text_separate(&roles, ", ");
            text_add(&roles, "%s %s", is_output[i] ? "out" : "unknown", param->name);
        }
    }
    const char *refinement = text_finish(&roles, &entry->arena);
    status =
        refinement ? entry_set_signature(entry, signature->text, refinement) : fail_no_memory();
    if (status != TC_OK) {
        entry->signature = signature;
    }
    return status;
}

/* 0 for anything but a time that makes sense. */
static int64_t nanoseconds_of(const json_t *milliseconds)
{
    double nanoseconds = json_number_value(milliseconds) * 1e6 + 0.5;
    return nanoseconds >= 1 && nanoseconds < 1e18 ? (int64_t)nanoseconds : 0;
}

/* The arguments that were timed are not recorded, so the point is known only if it is fixed. */
static size_t fixed_point(const tc_entry *entry, int64_t point[MAX_POINT_SIZE])
{
    size_t size = 0;
    for (size_t i = 0; i < entry->signature->positional_count; i++) {
        const struct param *param = entry->signature->positional[i];
        if (param->info.kind == TC_PARAM_INT) {
            return 0;
        }
        for (int axis = 0; axis < param->info.ndim; axis++) {
            if (param->shape[axis]->operation != EXPR_NUMBER) {
                return 0;
            }
            point[size++] = param->shape[axis]->number;
        }
    }
    return size;
}

static tc_status take_latency(const json_t *record, tc_entry *entry)
{
    struct arena *arena = &entry->arena;
    bool is_host = same_text(entry->info.target, "host");
    if (target_is_host(&entry->target) && !is_host) {
        return TC_OK; /* measurements have no name for this GPU */
    }
    int64_t point[MAX_POINT_SIZE];
    int64_t reference = nanoseconds_of(json_object_get(record, "ref_latency"));
    tc_measurement_info measurement = {
        .target =
            is_host ? "host" : arena_string(arena, arch_name(entry->target.images[0].arch).text),
        .point = point,
        .point_size = fixed_point(entry, point),
        .latency_ns = nanoseconds_of(json_object_get(record, "latency")),
    };
    if (measurement.latency_ns == 0) {
        return fail(TC_ERROR_CORRUPT, "it holds no positive latency");
    }
    if (reference > 0) {
        measurement.details =
            arena_format(arena, "{\"reference_latency_ns\":%lld}", (long long)reference);
    }
    return arena->failed ? fail_no_memory() : entry_add_measurement(entry, &measurement);
}

static const struct note {
    const char *file;
    tc_status (*take)(const json_t *record, tc_entry *entry);
} notes[] = {
    {"best_config.json", take_config},
    {"out_idx.json", take_outputs},
    {"latency.json", take_latency},
};

static tc_status take_note(const struct note *note, const struct folder *folder, tc_entry *entry)
{
    json_t *record;
    TRY(folder_read_json(folder, note->file, &record));
    tc_status status = note->take(record, entry);
    json_decref(record);
    return status == TC_OK ? TC_OK : fail_within(status, "%s", note->file);
}

tc_status tuning_annotate(const struct folder *folder, tc_entry *entry)
{
    tc_status last_failure = TC_OK;
    for (size_t i = 0; !error_is_transient(last_failure) && i < sizeof notes / sizeof notes[0];
         i++) {
        tc_status status =
            folder_has(folder, notes[i].file) ? take_note(&notes[i], folder, entry) : TC_OK;
        if (status != TC_OK) {
            last_failure = status;
        }
    }
    return last_failure;
}
