#include "values.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "escape.h"
#include "memory.h"

static json_t *kept;

json_t *keep_json(json_t *value)
{
    kept = kept ? kept : json_array();
    json_array_append_new(kept, value);
    return value;
}

void release_kept_json(void)
{
    json_array_clear(kept);
}

json_t *new_object(void)
{
    return keep_json(json_object());
}

json_t *read_json(struct json_reading *reading, const char *text)
{
    json_t *value;
    if (json_parse_with(reading, text, strlen(text), &value) == TC_ERROR_NO_MEMORY) {
        exit_without_memory();
    }
    return keep_json(value);
}

json_t *parse_json(const char *text)
{
    return text ? read_json(&(struct json_reading){.max_depth = MAX_JSON_DEPTH}, text) : NULL;
}

void set_text(json_t *object, const char *key, const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    json_object_set_new(object, key, value ? value : json_string(escape_lines(text)));
}

void set_integer(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

void set_real(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

void set_flag(json_t *object, const char *key, bool value)
{
    json_object_set_new(object, key, json_boolean(value));
}

void set_nonzero(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, value != 0 ? json_integer(value) : json_null());
}

double get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *add_row(json_t *rows)
{
    json_t *row = json_object();
    json_array_append_new(rows, row);
    return row;
}

const char *json_text(const json_t *value)
{
    const size_t flags = JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY;
    size_t size = json_dumpb(value, NULL, 0, flags);
    char *text = allocate(size + 1, 1);
    json_dumpb(value, text, size, flags);
    return text;
}

const char *hash_text(const void *data, size_t size)
{
    struct hash hash = hash_of(data, size);
    char *text = allocate(HASH_TEXT_SIZE, 1);
    hash_format(&hash, text);
    return text;
}

const char *json_hash(const json_t *value)
{
    const char *text = json_text(value);
    return hash_text(text, strlen(text));
}
