#include "sources/triton/autotune.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "abi/binary.h"
#include "sources/triton/ir_body.h"

/* Python writes this for a config that failed, though JSON lacks it. The other has its length. */
#define NO_TIME "Infinity"
#define LONG_TIME "1.00e300"

tc_status autotune_read(const struct folder *folder, const char **name, json_t **note)
{
    const char *file = NULL;
    for (size_t i = 0; i < folder->files.count; i++) {
        file = ends_with(folder->files.names[i], AUTOTUNE_SUFFIX) ? folder->files.names[i] : file;
    }
    if (!file) {
        return TC_OK;
    }
    const char *stem = arena_substring(folder->arena, file, strlen(file) - strlen(AUTOTUNE_SUFFIX));
    *name = stem ? word_from(stem, folder->arena) : NULL;
    struct bytes bytes;
    TRY(*name ? folder_read(folder, file, MAX_METADATA_SIZE, &bytes) : fail_no_memory());
    for (char *at = bytes.data; (at = strstr(at, NO_TIME)) != NULL;) {
        memcpy(at, LONG_TIME, sizeof LONG_TIME - 1);
    }
    tc_status status = json_parse_object(bytes.data, bytes.size, note);
    free(bytes.data);
    return status;
}

static const json_t *config_at(const json_t *timings, size_t index)
{
    return json_array_get(json_array_get(timings, index), 0);
}

/* The median, which is the first of several quantiles or stands alone. */
static double time_at(const json_t *timings, size_t index)
{
    const json_t *times = json_array_get(json_array_get(timings, index), 1);
    const json_t *median = json_is_array(times) ? json_array_get(times, 0) : times;
    return json_is_number(median) ? json_number_value(median) : INFINITY;
}

static bool has_same_options(const json_t *config, const json_t *own)
{
    static const char *const keys[] = {"num_warps", "num_ctas", "num_stages", "maxnreg"};
    bool same = true;
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        same &= json_integer_value(json_object_get(config, keys[i])) ==
                json_integer_value(json_object_get(own, keys[i]));
    }
    return same;
}

/* Whether each constant in which the config differs from its rival is the size of a range. */
static bool stands_out(const json_t *config, const json_t *rival, uint32_t range_sizes)
{
    json_t *constants = json_object_get(config, "kwargs");
    const char *key;
    const json_t *value;
    json_object_foreach (constants, key, value) {
        json_int_t size = json_integer_value(value);
        bool is_range = size > 0 && (size & (size - 1)) == 0 && (size & range_sizes) != 0;
        if (!is_range &&
            !json_equal(value, json_object_get(json_object_get(rival, "kwargs"), key))) {
            return false;
        }
    }
    return true;
}

/* The one config that has the entry's options and, among several, its ranges. Else the count. */
static size_t find_own_config(const json_t *timings, const json_t *own, uint32_t range_sizes)
{
    enum { MAX_CONFIGS = 1024 };
    size_t count = json_array_size(timings);
    size_t found = count;
    for (size_t i = 0; i < count && count <= MAX_CONFIGS; i++) {
        bool fits = has_same_options(config_at(timings, i), own);
        for (size_t j = 0; fits && j < count; j++) {
            fits = !has_same_options(config_at(timings, j), own) ||
                   stands_out(config_at(timings, i), config_at(timings, j), range_sizes);
        }
        if (fits && found < count) {
            return count;
        }
        found = fits ? i : found;
    }
    return found;
}

/* False if memory runs out. */
static bool take_note(const json_t *note, uint32_t range_sizes, json_t *config)
{
    const json_t *timings = json_object_get(note, "configs_timings");
    size_t own = find_own_config(timings, config, range_sizes);
    json_t *constants = json_object_get(config_at(timings, own), "kwargs");
    if (!json_is_object(constants)) {
        return true;
    }
    bool is_winner = true;
    for (size_t i = 0; i < json_array_size(timings); i++) {
        is_winner &= i < own ? time_at(timings, i) > time_at(timings, own)
                             : time_at(timings, i) >= time_at(timings, own);
    }
    /* json_object_update_missing would not report a failed allocation. */
    const char *key;
    json_t *value;
    json_object_foreach (constants, key, value) {
        if (!json_object_get(config, key) && json_object_set_nocheck(config, key, value) != 0) {
            return false;
        }
    }
    return !is_winner || json_object_set_new(config, "autotune_winner", json_true()) == 0;
}

static tc_status read_range_sizes(const tc_entry *entry, uint32_t *range_sizes)
{
    struct arena arena = {0};
    struct bytes source;
    struct ir_function function;
    struct ir_body body = {0};
    TRY(entry_read_source(entry, &source));
    tc_status status = ir_read_function(source.data, &arena, &function);
    if (status == TC_OK) {
        status = ir_read_body(source.data, &function, &body);
    }
    *range_sizes = body.range_sizes;
    free(source.data);
    arena_free(&arena);
    return status;
}

tc_status autotune_take(const json_t *notes, tc_entry *entry)
{
    uint32_t range_sizes;
    json_t *config;
    TRY(read_range_sizes(entry, &range_sizes));
    TRY(json_parse_object(entry->info.config, strlen(entry->info.config), &config));
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < json_array_size(notes); i++) {
        is_whole = take_note(json_array_get(notes, i), range_sizes, config);
    }
    const char *text = is_whole ? json_to_text(config, &entry->arena) : NULL;
    json_decref(config);
    return text ? json_tidy_object(text, &entry->arena, &entry->info.config) : fail_no_memory();
}
