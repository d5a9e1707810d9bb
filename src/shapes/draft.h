/*
 * An entry with a signature and no code, by which shapes are read before any kernel is built.
 *
 * The public API cannot make an entry without a binary, so this is the one place where the tool
 * builds one itself. Only the calls of inspect.h that read a signature may be given such an entry.
 */
#ifndef TOOL_SHAPES_DRAFT_H
#define TOOL_SHAPES_DRAFT_H

#include "../cache/entries.h"

tc_status draft_add(struct entries *drafts, const char *signature);

#endif
