/* An entry's facts as JSON. */
#ifndef TOOL_CACHE_FACTS_H
#define TOOL_CACHE_FACTS_H

#include <jansson.h>

#include <tilecache/inspect.h>

/* What a listing gives. */
void facts_add_summary(json_t *facts, const tc_entry *entry);

/* The rest: its files, parameters, symbols and measurements. */
void facts_add_details(json_t *facts, const tc_entry *entry);

#endif
