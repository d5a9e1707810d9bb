/*
 * Turns JSON text into jansson's values. jansson's own parser carries on past a failed allocation:
 * it then drops a byte of a string or a number, overruns its buffer, or aborts. That is its issue
 * 362, https://github.com/akheron/jansson/issues/362.
 */
#ifndef TC_BASE_JSON_PARSE_H
#define TC_BASE_JSON_PARSE_H

#include <jansson.h>

#include "base/error.h"

/* Parsing recurses for each level, and jansson takes up to about 250 bytes for each value. */
enum { MAX_JSON_DEPTH = 64, MAX_JSON_VALUES = 1000000 };

struct json_reading {
    int max_depth;
    bool allows_more; /* text may follow the value */

    /* Where parsing stopped. */
    size_t line;
    size_t offset;
};

/*
 * Takes any value within the limits, with no duplicate key and no \u0000. Anything else is
 * TC_ERROR_CORRUPT, with a message that leaves it to the caller to give the place.
 */
tc_status json_parse_with(struct json_reading *reading, const char *text, size_t size,
                          json_t **value);

/* The same for a whole text, with the line in the message. */
tc_status json_parse(const char *text, size_t size, int max_depth, json_t **value);

#endif
