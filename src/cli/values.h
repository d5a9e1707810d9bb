/* Making JSON values, with no failure to check for. */
#ifndef TOOL_CLI_VALUES_H
#define TOOL_CLI_VALUES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/json_parse.h"

/* Takes over a reference, which may be NULL, and holds it until exit. */
json_t *keep_json(json_t *value);

/* As memory_release. */
void release_kept_json(void);

/* An empty one that lasts until exit. */
json_t *new_object(void);

/* The value of a JSON text, which lasts until exit. NULL if the text is NULL or not JSON. */
json_t *parse_json(const char *text);

/* The same for a user's text. After NULL, `reading` and the last error say where and why. */
json_t *read_json(struct json_reading *reading, const char *text);

/* These set a fact. NULL text and NaN become null, and text that is not UTF-8 is escaped. */
void set_text(json_t *object, const char *key, const char *text);
void set_integer(json_t *object, const char *key, int64_t value);
void set_real(json_t *object, const char *key, double value);
void set_flag(json_t *object, const char *key, bool value);

/* Where 0 stands for none, which becomes null. */
void set_nonzero(json_t *object, const char *key, int64_t value);

/* A member's value; 0 or false if there is none. */
double get_number(const json_t *object, const char *key);
bool get_flag(const json_t *object, const char *key);

/* Adds an empty object to `rows`, which owns it. */
json_t *add_row(json_t *rows);

/* Compact, with sorted keys, so that equal values give equal text. */
const char *json_text(const json_t *value);

/* In hex. */
const char *hash_text(const void *data, size_t size);
const char *json_hash(const json_t *value);

#endif
