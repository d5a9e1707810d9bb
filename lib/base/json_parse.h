/*
 * Turns JSON text into jansson's values. jansson's own parser carries on past a failed allocation:
 * it then drops a byte of a string or a number, overruns its buffer, or aborts.
 */
#ifndef TC_BASE_JSON_PARSE_H
#define TC_BASE_JSON_PARSE_H

#include <jansson.h>

#include "base/error.h"

/*
 * Takes any value, with no duplicate key and no \u0000; anything else is TC_ERROR_CORRUPT.
 * It recurses for each level, so check the depth first.
 */
tc_status json_parse(const char *text, size_t size, json_t **value);

#endif
