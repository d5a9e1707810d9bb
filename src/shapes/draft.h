/* An entry with a signature and no code, to read and try shapes by. */
#ifndef TOOL_SHAPES_DRAFT_H
#define TOOL_SHAPES_DRAFT_H

#include "../cache/entries.h"

tc_status draft_add(struct entries *drafts, const char *signature);

#endif
