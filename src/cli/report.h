/*
 * What a verb has to say. It gathers its facts as JSON, and tables are drawn from that, so the two
 * forms cannot disagree. All text is escaped on the way out.
 */
#ifndef TOOL_CLI_REPORT_H
#define TOOL_CLI_REPORT_H

#include <jansson.h>

#include "command.h"
#include "values.h"

/* One fact of an object, as people see it. An array of these ends with {0}. */
struct field {
    const char *label;
    const char *key;
    const char *(*show)(const json_t *value); /* NULL for the plain form; may return NULL */
};

/* Ways to show a value. */
const char *show_short_hash(const json_t *value);
const char *show_size(const json_t *bytes);
const char *show_time(const json_t *seconds);
const char *show_duration(const json_t *nanoseconds);

/* A line for each object of `rows`. Columns with nothing in them are left out. */
void print_table(const struct field columns[], const json_t *rows);

/* The same after an empty line, if there are any rows. */
void print_section(const struct field columns[], const json_t *rows);

/* As print_table, but on a terminal too narrow for it the last few columns go beneath each line. */
void print_folding_table(const struct field columns[], size_t foldable, const json_t *rows);

/* A line for each field of `object` that has something in it. */
void print_fields(const struct field fields[], const json_t *object);

void print_json(const json_t *value);

/* A table or, with --json, an array. */
void print_rows(const struct command *command, const struct field columns[], const json_t *rows);

/* Goes to standard error. */
PRINTF_LIKE(1) void print_message(const char *pattern, ...);

#endif
