/* Splits delimited text into cells. */
#ifndef TOOL_SHAPES_CSV_H
#define TOOL_SHAPES_CSV_H

#include <stdbool.h>
#include <stddef.h>

struct csv_row {
    size_t line;
    const char **cells; /* without quotes or surrounding spaces */
    size_t count;       /* up to the last that is not empty */
};

struct csv {
    char delimiter;
    struct csv_row *rows; /* those that are not empty */
    size_t count;
    size_t unclosed_line; /* where a quote starts that never ends, or 0 */
};

/* Lines end in '\n'. */
struct csv csv_split(const char *text, char delimiter);

/* Empty past the row's end. */
const char *csv_cell(const struct csv_row *row, size_t column);

#endif
