/* What we need of jansson, with our statuses. */
#ifndef TC_BASE_JSON_H
#define TC_BASE_JSON_H

#include <jansson.h>

#include "base/arena.h"
#include "base/c_locale.h"
#include "base/json_parse.h"

/* For a caller's object, which a record will hold some levels down. */
enum { MAX_EMBEDDED_JSON_DEPTH = 32, MAX_EMBEDDED_JSON_SIZE = 1 << 20 };

/* Anything but an object within the limits is TC_ERROR_CORRUPT. Release it with json_decref. */
tc_status json_parse_object(const char *text, size_t size, json_t **object);
tc_status json_read_object(const char *path, size_t limit, json_t **object);

/* Call this before having jansson print, and give the result to c_locale_leave after. */
locale_t json_avoid_long_decimal_point(void);

/* Compact, with sorted keys. NULL gives NULL; failure gives NULL and marks the arena. */
char *json_to_text(const json_t *value, struct arena *arena);

/* The same for a caller's text, which must be NULL or an object; else TC_ERROR_ARGUMENT. */
tc_status json_tidy_object(const char *text, struct arena *arena, const char **tidied);

/* NULL if absent or of another type. */
const char *json_get_string(const json_t *object, const char *key);

/* Sets nothing if `text` is NULL. False if memory runs out or the text is not UTF-8. */
bool json_set_string(json_t *object, const char *key, const char *text);

/* The same for text that json_to_text gave. */
bool json_set_parsed(json_t *object, const char *key, const char *text);

#endif
