#include "csv.h"

#include <string.h>

#include "../cli/memory.h"

#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
    const char *at;
    size_t line;
    struct csv *csv;
    size_t cell_count;
};

static size_t space_length(const char *text)
{
    if (starts_with(text, NO_BREAK_SPACE)) {
        return strlen(NO_BREAK_SPACE);
    }
    return *text == ' ' || *text == '\t' || *text == '\n';
}

static const char *trim(char *text)
{
    while (space_length(text) > 0) {
        text += space_length(text);
    }
    char *end = text;
    for (char *at = text; *at != '\0';) {
        size_t length = space_length(at);
        at += length > 0 ? length : 1;
        end = length > 0 ? end : at;
    }
    *end = '\0';
    return text;
}

/* Reads from an opening quote to just past the closing one. */
static void read_quoted(struct reader *reader, struct text *cell)
{
    size_t first_line = reader->line;
    for (reader->at++; *reader->at != '\0'; reader->at++) {
        if (*reader->at == '"' && *++reader->at != '"') {
            return;
        }
        reader->line += *reader->at == '\n';
        text_add(cell, "%c", *reader->at);
    }
    reader->csv->unclosed_line = first_line;
}

static const char *read_cell(struct reader *reader)
{
    const char ends[] = {reader->csv->delimiter, '\n', '\0'};
    struct text cell = {0};
    reader->at += strspn(reader->at, " ");
    /* ="4096" keeps a spreadsheet from reformatting the value. */
    reader->at += starts_with(reader->at, "=\"");
    if (*reader->at == '"') {
        read_quoted(reader, &cell);
    }
    size_t length = strcspn(reader->at, ends);
    text_add(&cell, "%.*s", (int)length, reader->at);
    reader->at += length;
    if (cell.length == 0 && !cell.failed) {
        text_free(&cell);
        return "";
    }
    return trim(finish(&cell));
}

/* Also adds the empty cells before it. Spreadsheets may save millions after the last. */
static void add_cell(struct reader *reader, struct csv_row *row, size_t column, const char *cell)
{
    reader->cell_count += column + 1 - row->count;
    if (column >= MAX_CSV_COLUMNS || reader->cell_count > MAX_CSV_CELLS) {
        reader->csv->excess_line = row->line;
        return;
    }
    for (; row->count <= column; row->count++) {
        row->cells = grow(row->cells, row->count, sizeof *row->cells);
        row->cells[row->count] = row->count == column ? cell : "";
    }
}

static struct csv_row read_row(struct reader *reader)
{
    struct csv_row row = {.line = reader->line};
    for (size_t column = 0; reader->csv->excess_line == 0; column++) {
        const char *cell = read_cell(reader);
        if (cell[0] != '\0') {
            add_cell(reader, &row, column, cell);
        }
        if (*reader->at == '\0' || *reader->at++ == '\n') {
            break;
        }
    }
    reader->line++;
    return row;
}

struct csv csv_split(const char *text, char delimiter, size_t max_rows)
{
    struct csv csv = {.delimiter = delimiter};
    struct reader reader = {text, 1, &csv, 0};
    while (*reader.at != '\0' && csv.count < max_rows && csv.excess_line == 0) {
        struct csv_row row = read_row(&reader);
        if (row.count > 0) {
            csv.rows = grow(csv.rows, csv.count, sizeof row);
            csv.rows[csv.count++] = row;
        }
    }
    return csv;
}

const char *csv_cell(const struct csv_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}
