/* Files that list shapes: CSV, JSON as in a spec, and the record that a server keeps. */
#ifndef TOOL_SHAPES_SHAPE_LIST_H
#define TOOL_SHAPES_SHAPE_LIST_H

#include "../cache/entries.h"
#include "../cli/command.h"
#include "shapes.h"

enum { MAX_RECORD_LINE = 256 * 1024 };

extern const struct option shapes_option;

struct shape_list {
    const char *path;
    const char *name;                 /* a record holds calls of several */
    const struct entries *entries;    /* these say what columns and arguments mean */
    const struct assignments *shared; /* values for every shape that lacks them */
    bool needs_every_number;          /* so a column of them cannot be ignored */
};

/* With no entries, the file is only checked, as far as it can be. */
tc_status shape_list_read(const struct shape_list *list, struct shapes *shapes);

/* For the readers: tells the user once, though a list may be read many times. */
void shape_list_note(const char *message);

tc_status shape_table_read(const struct shape_list *list, const char *text, struct shapes *shapes);
tc_status shape_record_read(const struct shape_list *list, char *text, struct shapes *shapes);

#endif
