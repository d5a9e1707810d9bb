#include "base/json.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/utf8.h"

/*
 * jansson copes with a decimal point of one byte, and garbles a longer one. The locale is left
 * alone otherwise, since jansson reads it through a buffer that all threads share.
 */
locale_t json_avoid_long_decimal_point(void)
{
    return strlen(nl_langinfo(RADIXCHAR)) > 1 ? c_locale_enter() : NULL;
}

static tc_status parse_object(const char *text, size_t size, int max_depth, json_t **object)
{
    *object = NULL;
    if (has_utf16_mark(text, size)) {
        return fail(TC_ERROR_CORRUPT, "the JSON is in UTF-16, and must be in UTF-8");
    }
    size_t mark = utf8_mark_size(text, size);
    TRY(json_parse(text + mark, size - mark, max_depth, object));
    if (!json_is_object(*object)) {
        json_decref(*object);
        *object = NULL;
        return fail(TC_ERROR_CORRUPT, "expected a JSON object");
    }
    return TC_OK;
}

tc_status json_parse_object(const char *text, size_t size, json_t **object)
{
    return parse_object(text, size, MAX_JSON_DEPTH, object);
}

tc_status json_read_object(const char *path, size_t limit, json_t **object)
{
    *object = NULL;
    struct bytes file;
    TRY(os_read_file(path, limit, &file));
    tc_status status = json_parse_object(file.data, file.size, object);
    free(file.data);
    return status == TC_OK ? TC_OK : fail_within(status, "%s", path);
}

static size_t dump(const json_t *value, char *text, size_t size)
{
    locale_t locale = json_avoid_long_decimal_point();
    size_t needed = json_dumpb(value, text, size, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    c_locale_leave(locale);
    return needed;
}

char *json_to_text(const json_t *value, struct arena *arena)
{
    if (!value) {
        return NULL;
    }
    /* Not json_dumps: the host may have given jansson an allocator that free() does not match. */
    size_t size = dump(value, NULL, 0);
    char *text = arena_array(arena, size + 1, 1);
    if (!text || size == 0 || dump(value, text, size) != size) {
        arena->failed = true;
        return NULL;
    }
    return text;
}

tc_status json_tidy_object(const char *text, struct arena *arena, const char **tidied)
{
    json_t *object = NULL;
    size_t size = text ? strlen(text) : 0;
    if (size > MAX_EMBEDDED_JSON_SIZE) {
        *tidied = NULL;
        return fail(TC_ERROR_ARGUMENT, "the JSON has %zu bytes, over the limit of %d", size,
                    MAX_EMBEDDED_JSON_SIZE);
    }
    tc_status status = text ? parse_object(text, size, MAX_EMBEDDED_JSON_DEPTH, &object) : TC_OK;
    *tidied = json_to_text(object, arena);
    json_decref(object);
    if (status == TC_ERROR_CORRUPT) {
        return TC_ERROR_ARGUMENT;
    }
    return status == TC_OK ? arena_status(arena) : status;
}

bool json_set_parsed(json_t *object, const char *key, const char *text)
{
    json_t *value;
    return !text || (json_parse(text, strlen(text), MAX_JSON_DEPTH, &value) == TC_OK &&
                     json_object_set_new(object, key, value) == 0);
}

const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

bool json_set_string(json_t *object, const char *key, const char *text)
{
    return !text || json_object_set_new(object, key, json_string(text)) == 0;
}
