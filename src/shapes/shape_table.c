/* A list of shapes as a spreadsheet saves it: a column for each symbol, and a row for each shape.
 */
#include <ctype.h>
#include <string.h>

#include "../cache/params.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/number.h"
#include "../cli/report.h"
#include "../data/element.h"
#include "csv.h"
#include "shape_list.h"
#include "sheet_number.h"

enum { MAX_TITLE_ROWS = 100 };

enum column_kind { COLUMN_WHOLE, COLUMN_REAL, COLUMN_TRUTH, COLUMN_MEMORY, COLUMN_DTYPE };

struct column {
    const char *name; /* NULL if it is ignored */
    enum column_kind kind;
    const char *folded_name;
    bool is_optional;
};

struct columns {
    struct column *items;
    size_t count;
};

struct shape_table {
    const char *path;
    struct columns known; /* all that the entries could use */
    struct csv csv;
    const struct csv_row *header;
    struct column *columns; /* one for each of its cells */
    struct notation notation;
};

/* "Seq Len" and "seq_len" come out alike. */
static const char *fold(const char *text)
{
    char *folded = allocate(strlen(text) + 1, 1);
    for (char *to = folded; *text != '\0'; text++) {
        if (!strchr(" _-\n", *text)) {
            *to++ = (char)tolower((unsigned char)*text);
        }
    }
    return folded;
}

static void add_known(struct columns *known, const char *name, enum column_kind kind,
                      bool is_optional)
{
    for (size_t i = 0; i < known->count; i++) {
        if (same_text(known->items[i].name, name)) {
            known->items[i].is_optional |= is_optional;
            return;
        }
    }
    known->items = grow(known->items, known->count, sizeof *known->items);
    known->items[known->count++] = (struct column){name, kind, fold(name), is_optional};
}

static void learn_names(const tc_entry *entry, struct columns *known)
{
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(entry, i);
        add_known(known, symbol->name,
                  symbol->dtype.code == DTYPE_BOOL ? COLUMN_TRUTH : COLUMN_WHOLE, false);
    }
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        const tc_param_info *param = tc_entry_param(entry, i);
        add_known(known, param->name, takes_memory(param) ? COLUMN_MEMORY : COLUMN_REAL,
                  param->is_optional);
    }
    if (names_the_dtype(entry, DTYPE_INPUT)) {
        add_known(known, DTYPE_INPUT, COLUMN_DTYPE, false);
    }
}

/* A tensor is named exactly or not at all, since a column "b" hardly means the matrix B. */
static struct column find_column(const struct columns *known, const char *heading)
{
    struct column alike = {0};
    size_t alike_count = 0;
    const char *folded = fold(heading);
    for (size_t i = 0; *folded != '\0' && i < known->count; i++) {
        const struct column *column = &known->items[i];
        if (same_text(column->name, heading)) {
            return *column;
        }
        if (column->kind != COLUMN_MEMORY && same_text(column->folded_name, folded)) {
            alike = *column;
            alike_count++;
        }
    }
    return alike_count == 1 ? alike : (struct column){0};
}

static size_t count_known(const struct shape_table *table, const struct csv_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        count += find_column(&table->known, row->cells[i]).name != NULL;
    }
    return count;
}

/* The header is the row that names the most, and the delimiter is the one that shows it. */
static void find_header(struct shape_table *table, const char *text)
{
    const char *line = text + (*text == '"');
    bool is_declared = strncasecmp(line, "sep=", strlen("sep=")) == 0;
    const char *delimiters = is_declared ? format("%.1s", line + strlen("sep=")) : ",;\t|";
    size_t most = 0;
    size_t header_index = 0;
    char delimiter = '\0';
    for (; *delimiters != '\0'; delimiters++) {
        struct csv csv = csv_split(text, *delimiters, MAX_TITLE_ROWS + 1);
        if (csv.excess_line > 0) {
            table->csv = csv; /* to explain it, should no header be found */
        }
        for (size_t i = 0; i < csv.count; i++) {
            size_t count = count_known(table, &csv.rows[i]);
            if (count > most) {
                most = count;
                delimiter = *delimiters;
                header_index = i;
            }
        }
    }
    if (most > 0) {
        table->csv = csv_split(text, delimiter, SIZE_MAX);
        table->header = &table->csv.rows[header_index];
    }
}

static tc_status explain_no_header(const struct shape_table *table)
{
    struct text names = {0};
    for (size_t i = 0; i < table->known.count; i++) {
        text_separate(&names, ", ");
        text_add(&names, "%s", table->known.items[i].name);
    }
    return fail(TC_ERROR_ARGUMENT,
                "%s:1: no row names a symbol or a parameter; below at most %d rows of titles, head "
                "the columns with some of: %s",
                table->path, MAX_TITLE_ROWS, finish(&names));
}

static tc_status read_header(struct shape_table *table)
{
    const struct csv_row *header = table->header;
    table->columns = allocate(header->count, sizeof *table->columns);
    for (size_t i = 0; i < header->count; i++) {
        table->columns[i] = find_column(&table->known, header->cells[i]);
        const char *name = table->columns[i].name;
        for (size_t j = 0; name && j < i; j++) {
            if (same_text(table->columns[j].name, name)) {
                return fail(TC_ERROR_ARGUMENT, "%s:%zu: columns %zu and %zu are both %s; keep one",
                            table->path, header->line, j + 1, i + 1, name);
            }
        }
    }
    return TC_OK;
}

static bool has_number(const struct csv_row *row)
{
    double number;
    for (size_t i = 0; i < row->count; i++) {
        if (parse_real(row->cells[i], &number)) {
            return true;
        }
    }
    return false;
}

static bool holds_shape(const struct shape_table *table, const struct csv_row *row)
{
    bool is_comment = starts_with(row->cells[0], "# ") && !has_number(row);
    bool repeats_header = row->count == table->header->count;
    for (size_t i = 0; repeats_header && i < row->count; i++) {
        repeats_header = same_text(row->cells[i], table->header->cells[i]);
    }
    return row > table->header && !is_comment && !repeats_header;
}

static void survey_row(struct shape_table *table, const struct csv_row *row)
{
    if (row < table->header && has_number(row)) {
        shape_list_note(
            format("%s:%zu: this is above the header, and is ignored", table->path, row->line));
    }
    size_t count = holds_shape(table, row) ? row->count : 0;
    for (size_t i = 0; i < count && i < table->header->count; i++) {
        const struct column *column = &table->columns[i];
        if (column->name && column->kind < COLUMN_MEMORY) {
            notation_learn(&table->notation, row->cells[i], column->kind != COLUMN_REAL);
        }
    }
}

/* Whether it spells one, as "torch.float16" and "FP16" do. */
static bool read_dtype(const char *cell, tc_dtype *dtype)
{
    char *name = format("%s", cell);
    for (char *at = name; *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    if (starts_with(name, "fp")) {
        name = format("f%s", name + strlen("fp"));
    }
    return tc_dtype_from_name(name, dtype) == TC_OK;
}

static bool is_truth(const char *cell)
{
    return same_text(fold(cell), "true") || same_text(fold(cell), "false");
}

/* Whether all its cells could tell calls apart: whole numbers, dtypes, or True and False. */
static bool describes_calls(const struct shape_table *table, size_t column)
{
    bool has_any = false;
    for (const struct csv_row *row = table->header + 1; row < table->csv.rows + table->csv.count;
         row++) {
        const char *cell = csv_cell(row, column);
        const char *number;
        tc_dtype dtype;
        if (cell[0] == '\0' || !holds_shape(table, row)) {
            continue;
        }
        if (notation_read(&table->notation, cell, true, &number) != TC_OK && !is_truth(cell) &&
            !read_dtype(cell, &dtype)) {
            return false;
        }
        has_any = true;
    }
    return has_any;
}

/* It may be something that every variant has fixed, and then ignoring it would hide gaps. */
static tc_status pass_over_column(const struct shape_table *table, size_t column,
                                  bool needs_every_number)
{
    const char *heading = table->header->cells[column];
    if (heading[0] == '\0' || heading[0] == '#') {
        return TC_OK;
    }
    const char *problem = format("%s:%zu: the column '%s' is no symbol or parameter", table->path,
                                 table->header->line, heading);
    if (needs_every_number && describes_calls(table, column)) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s; if it is a dimension, say which with --signature, and if not, put a '#' "
                    "before its heading",
                    problem);
    }
    shape_list_note(format("%s, and is ignored", problem));
    return TC_OK;
}

static tc_status read_cell(const struct shape_table *table, enum column_kind kind, const char *cell,
                           const char **value)
{
    tc_dtype dtype;
    if (kind == COLUMN_DTYPE) {
        *value = read_dtype(cell, &dtype) ? dtype_text(dtype) : NULL;
        return *value ? TC_OK : TC_ERROR_ARGUMENT;
    }
    if (kind == COLUMN_MEMORY && is_truth(cell)) {
        *value = same_text(fold(cell), "true") ? "random" : NULL;
        return TC_OK;
    }
    if (kind == COLUMN_MEMORY) {
        char directory[PATH_MAX];
        os_parent(table->path, directory);
        *value = shape_value_from(directory, cell);
        return TC_OK;
    }
    if (kind == COLUMN_TRUTH && isalpha((unsigned char)*cell)) {
        *value = fold(cell);
        return TC_OK;
    }
    return notation_read(&table->notation, cell, kind != COLUMN_REAL, value);
}

/* Such as a section's title, or the sums at the foot. */
static bool is_aside(const struct shape_table *table, const struct csv_row *row)
{
    bool has_value = row->count > table->header->count;
    for (size_t i = 0; i < row->count && i < table->header->count; i++) {
        const char *word = fold(row->cells[i]);
        if (same_text(word, "total") || same_text(word, "grandtotal") ||
            same_text(word, "subtotal")) {
            return true;
        }
        has_value |= table->columns[i].name && row->cells[i][0] != '\0';
    }
    return !has_value;
}

static tc_status read_row(const struct shape_table *table, const struct csv_row *row,
                          struct shapes *shapes)
{
    struct shape shape = {.origin = format("%s:%zu", table->path, row->line)};
    if (is_aside(table, row)) {
        shape_list_note(
            format("%s: this row is a total or has no values, and is ignored", shape.origin));
        return TC_OK;
    }
    if (row->count > table->header->count) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s: '%s' lies beyond the last heading; head its column, or quote a cell that "
                    "holds a '%c'",
                    shape.origin, row->cells[row->count - 1], table->csv.delimiter);
    }
    for (size_t i = 0; i < row->count; i++) {
        const struct column *column = &table->columns[i];
        const char *value;
        if (!column->name || row->cells[i][0] == '\0') {
            continue;
        }
        if (read_cell(table, column->kind, row->cells[i], &value) != TC_OK) {
            return fail_within(TC_ERROR_ARGUMENT, "%s: %s", shape.origin, column->name);
        }
        if (!value && !column->is_optional) {
            return fail(TC_ERROR_ARGUMENT, "%s: %s is False, but no variant can leave it out",
                        shape.origin, column->name);
        }
        shape_set(value ? &shape.inputs : &shape.left_out, column->name, value ? value : "");
    }
    return shapes_add(shapes, &shape);
}

tc_status shape_table_read(const struct shape_list *list, const char *text, struct shapes *shapes)
{
    struct shape_table table = {.path = list->path};
    for (size_t i = 0; i < list->entries->count; i++) {
        learn_names(list->entries->items[i], &table.known);
    }
    find_header(&table, text);
    const struct csv *csv = &table.csv;
    if (csv->excess_line > 0) {
        return fail(TC_ERROR_ARGUMENT, "%s:%zu: a table has at most %d columns and %d cells",
                    table.path, csv->excess_line, MAX_CSV_COLUMNS, MAX_CSV_CELLS);
    }
    if (!table.header) {
        return explain_no_header(&table);
    }
    if (csv->unclosed_line > 0) {
        return fail(TC_ERROR_ARGUMENT, "%s:%zu: a quote starts here and never ends; close it",
                    table.path, csv->unclosed_line);
    }
    table.notation.delimiter = csv->delimiter;
    TRY(read_header(&table));
    for (size_t i = 0; i < csv->count; i++) {
        survey_row(&table, &csv->rows[i]);
    }
    for (size_t i = 0; i < table.header->count; i++) {
        if (!table.columns[i].name) {
            TRY(pass_over_column(&table, i, list->needs_every_number));
        }
    }
    for (size_t i = 0; i < csv->count; i++) {
        if (holds_shape(&table, &csv->rows[i])) {
            TRY(read_row(&table, &csv->rows[i], shapes));
        }
    }
    return TC_OK;
}
