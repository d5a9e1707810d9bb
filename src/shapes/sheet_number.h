/* Numbers as spreadsheets write them, where 4,096 and 4.096 may each mean the other. */
#ifndef TOOL_SHAPES_SHEET_NUMBER_H
#define TOOL_SHAPES_SHEET_NUMBER_H

#include <stdbool.h>

#include "base/error.h"

/* What a file has shown of its decimal mark. */
struct notation {
    char delimiter;
    bool has_point;
    bool has_comma;
};

/* Show it every number of the file before reading any. */
void notation_learn(struct notation *notation, const char *cell, bool is_whole);

/* Gives the number as one would type it. What is ambiguous or rounded is refused. */
tc_status notation_read(const struct notation *notation, const char *cell, bool is_whole,
                        const char **number);

#endif
