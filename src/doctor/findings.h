/* What stands in a cache's way, as a JSON array. Subjects with the same problem share an item. */
#ifndef TOOL_DOCTOR_FINDINGS_H
#define TOOL_DOCTOR_FINDINGS_H

#include <jansson.h>

#include <tilecache/inspect.h>

struct finding {
    const char *check;
    const char *subject;
    const char *problem;
    const char *remedy;
};

void findings_add(json_t *findings, struct finding finding);

/* For a problem in the library's words, "cause; remedy". `finding.remedy` serves if it has none. */
void findings_add_message(json_t *findings, struct finding finding);

void findings_print(const json_t *findings);

/* "name@id", as tc_verify has it. */
const char *entry_subject(const tc_entry *entry);

#endif
