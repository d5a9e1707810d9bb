#include "base/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"

tc_status json_parse_object(const char *text, size_t size, json_t **object)
{
    json_error_t error;
    *object = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (!*object) {
        /* jansson leaves the text empty on some failed allocations. */
        if (error.text[0] == '\0' || json_error_code(&error) == json_error_out_of_memory) {
            return fail_no_memory();
        }
        return fail(TC_ERROR_CORRUPT, "invalid JSON at line %d: %s", error.line, error.text);
    }
    if (!json_is_object(*object)) {
        json_decref(*object);
        *object = NULL;
        return fail(TC_ERROR_CORRUPT, "expected a JSON object");
    }
    return TC_OK;
}

tc_status json_read_object(const char *path, size_t limit, json_t **object)
{
    *object = NULL;
    struct bytes file;
    tc_status status = os_read_file(path, limit, &file);
    if (status != TC_OK) {
        return status;
    }
    status = json_parse_object(file.data, file.size, object);
    free(file.data);
    return status == TC_OK ? TC_OK : fail_within(status, "%s", path);
}

char *json_to_text(const json_t *value, struct arena *arena)
{
    const size_t flags = JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY;
    if (!value) {
        return NULL;
    }
    /* Not json_dumps: the host may have given jansson an allocator that free() does not match. */
    size_t size = json_dumpb(value, NULL, 0, flags);
    char *text = arena_array(arena, size + 1, 1);
    if (!text || size == 0 || json_dumpb(value, text, size, flags) != size) {
        arena->failed = true;
        return NULL;
    }
    return text;
}

tc_status json_tidy_object(const char *text, struct arena *arena, const char **tidied)
{
    json_t *object = NULL;
    tc_status status = text ? json_parse_object(text, strlen(text), &object) : TC_OK;
    *tidied = json_to_text(object, arena);
    json_decref(object);
    if (status == TC_ERROR_CORRUPT) {
        return TC_ERROR_ARGUMENT;
    }
    return status == TC_OK ? arena_status(arena) : status;
}

const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

bool json_set_string(json_t *object, const char *key, const char *text)
{
    return !text || json_object_set_new(object, key, json_string(text)) == 0;
}
