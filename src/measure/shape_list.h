/* Files that list shapes: CSV, and the record that a server keeps. */
#ifndef TOOL_MEASURE_SHAPE_LIST_H
#define TOOL_MEASURE_SHAPE_LIST_H

#include "../cache/entries.h"
#include "../cli/command.h"
#include "shapes.h"

extern const struct option shapes_option;

/*
 * Adds the file's shapes. A record holds calls of several names, and says only what their arguments
 * were, so `entries` turn those of `name` into symbols. With no entries, it is only checked.
 */
tc_status shape_list_read(const char *path, const char *name, const struct entries *entries,
                          struct shapes *shapes);

#endif
