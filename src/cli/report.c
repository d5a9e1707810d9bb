#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "escape.h"
#include "memory.h"
#include "terminal.h"

enum { COLUMN_GAP = 2, FOLD_INDENT = 4 };

const char *show_short_hash(const json_t *value)
{
    return format("%.12s", json_string_value(value));
}

const char *show_size(const json_t *bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = json_number_value(bytes);
    size_t unit = 0;
    while (size >= 1024 && unit + 1 < COUNT_OF(units)) {
        size /= 1024;
        unit++;
    }
    return format("%.*f %s", unit == 0 ? 0 : 1, size, units[unit]);
}

const char *show_time(const json_t *seconds)
{
    time_t moment = (time_t)json_integer_value(seconds);
    struct tm parts;
    char text[64];
    if (!gmtime_r(&moment, &parts) || strftime(text, sizeof text, "%F %T UTC", &parts) == 0) {
        return format("%lld", (long long)moment);
    }
    return format("%s", text);
}

const char *show_duration(const json_t *nanoseconds)
{
    return format("%.3f us", json_number_value(nanoseconds) / 1000);
}

static const char *show_plain(const json_t *value);

static const char *show_array(const json_t *array)
{
    struct text text = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        text_add(&text, "%s%s", i > 0 ? ", " : "", show_plain(json_array_get(array, i)));
    }
    return finish(&text);
}

static const char *show_plain(const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_STRING:
        return json_string_value(value);
    case JSON_INTEGER:
        return format("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    case JSON_REAL:
        return format("%g", json_real_value(value));
    case JSON_TRUE:
        return "yes";
    case JSON_ARRAY:
        return show_array(value);
    case JSON_OBJECT:
        return json_text(value);
    default:
        return "";
    }
}

/* Empty if there is nothing to show. */
static const char *show_field(const struct field *field, const json_t *object)
{
    const json_t *value = json_object_get(object, field->key);
    if (!value || json_is_null(value)) {
        return "";
    }
    const char *text = field->show ? field->show(value) : show_plain(value);
    return text ? escape(text) : "";
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* 0 for a column with nothing in it. */
static size_t column_width(const struct field *column, const json_t *rows)
{
    size_t width = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        width = larger(width, count_characters(show_field(column, json_array_get(rows, i))));
    }
    return width == 0 ? 0 : larger(width, strlen(column->label));
}

/* Prints the headings if `row` is NULL. */
static void print_line(const struct field columns[], const size_t widths[], const json_t *row)
{
    size_t padding = 0;
    for (size_t i = 0; columns[i].label; i++) {
        if (widths[i] == 0) {
            continue;
        }
        const char *cell = row ? show_field(&columns[i], row) : columns[i].label;
        if (*cell == '\0') {
            cell = "-";
        }
        printf("%*s%s", (int)padding, "", cell);
        padding = widths[i] - count_characters(cell) + COLUMN_GAP;
    }
    putchar('\n');
}

void print_table(const struct field columns[], const json_t *rows)
{
    print_folding_table(columns, 0, rows);
}

void print_section(const struct field columns[], const json_t *rows)
{
    if (json_array_size(rows) > 0) {
        putchar('\n');
        print_table(columns, rows);
    }
}

void print_folding_table(const struct field columns[], size_t foldable, const json_t *rows)
{
    if (json_array_size(rows) == 0) {
        return;
    }
    size_t *widths = NULL;
    size_t count = 0;
    size_t total = 0;
    for (; columns[count].label; count++) {
        widths = grow(widths, count, sizeof *widths);
        widths[count] = column_width(&columns[count], rows);
        total += widths[count] > 0 ? widths[count] + COLUMN_GAP : 0;
    }
    size_t room = terminal_width();
    size_t first_folded =
        total > COLUMN_GAP && total - COLUMN_GAP > room ? count - foldable : count;
    for (size_t i = first_folded; i < count; i++) {
        widths[i] = 0;
    }
    print_line(columns, widths, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        print_line(columns, widths, row);
        for (size_t j = first_folded; j < count; j++) {
            print_wrapped(show_field(&columns[j], row), FOLD_INDENT, room);
        }
    }
}

void print_fields(const struct field fields[], const json_t *object)
{
    size_t width = 0;
    for (size_t i = 0; fields[i].label; i++) {
        width = larger(width, strlen(fields[i].label));
    }
    for (size_t i = 0; fields[i].label; i++) {
        const char *text = show_field(&fields[i], object);
        if (*text != '\0') {
            printf("%-*s%s\n", (int)width + COLUMN_GAP, fields[i].label, text);
        }
    }
}

void print_json(const json_t *value)
{
    /* As ASCII, since JSON lets control characters above it through. */
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
}

void print_rows(const struct command *command, const struct field columns[], const json_t *rows)
{
    if (command_has(command, &json_option)) {
        print_json(rows);
    } else {
        print_table(columns, rows);
    }
}

void print_message(const char *pattern, ...)
{
    char message[2 * ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(message, sizeof message, pattern, arguments);
    va_end(arguments);

    /* Keeps the order when both streams go to one file. */
    fflush(stdout);
    fprintf(stderr, "tilecache: %s\n", escape_lines(message));
}
