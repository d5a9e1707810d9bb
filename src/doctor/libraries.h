/* Whether the libraries that an entry needs are here. */
#ifndef TOOL_DOCTOR_LIBRARIES_H
#define TOOL_DOCTOR_LIBRARIES_H

#include <stdbool.h>

#include "findings.h"

/* Adds a finding for each library or symbol version that is missing. Returns whether none is. */
bool libraries_check(const tc_entry *entry, json_t *findings);

#endif
