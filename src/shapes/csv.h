/* Splits delimited text into cells. */
#ifndef TOOL_SHAPES_CSV_H
#define TOOL_SHAPES_CSV_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_CSV_COLUMNS = 1024, MAX_CSV_CELLS = 2000000 };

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
    size_t excess_line;   /* where it went past a limit and stopped, or 0 */
};

/* Lines end in '\n'. Stops after `max_rows`. Empty cells at the end of a row count for nothing. */
struct csv csv_split(const char *text, char delimiter, size_t max_rows);

/* Empty past the row's end. */
const char *csv_cell(const struct csv_row *row, size_t column);

#endif
