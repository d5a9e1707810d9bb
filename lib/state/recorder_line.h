/* One call as a line of the record. */
#ifndef TC_STATE_RECORDER_LINE_H
#define TC_STATE_RECORDER_LINE_H

#include <jansson.h>

#include "model/choice.h"

/*
 * Details are what varies between calls of one shape: real numbers, alignments and the size of the
 * workspace. NULL if the call is malformed or memory runs out.
 */
json_t *call_to_json(const struct choice_request *request, const char *why, bool with_details);

/* Lowers the alignments and the workspace of `kept` to those of a like call, where less. */
void call_keep_least(json_t *kept, const struct choice_request *request);

#endif
