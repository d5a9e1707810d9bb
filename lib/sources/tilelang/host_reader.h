/* What the parts that read a host source share: the C variables met so far, and their meanings. */
#ifndef TC_SOURCES_TILELANG_HOST_READER_H
#define TC_SOURCES_TILELANG_HOST_READER_H

#include "sources/tilelang/c_expression.h"
#include "sources/tilelang/host_code.h"

enum { MAX_LINE = 4096, REMEMBERED_LOCALS = 256, MAX_BLOCKS = 32, MAX_CALL_VALUES = 288 };

/* A C variable that holds an expression of ours, or a stride. */
struct local {
    struct token name;
    const char *meaning;
    const char **stride;
    const char *if_true; /* what the first branch of an `if` has set it to */
};

/* A pair of braces that the current line lies within. */
struct block {
    const char *condition; /* in the source, after "if "; NULL for plain braces */
    bool is_else;
    bool is_loop;
};

struct reader {
    enum host_reading reading;
    struct host_code *code;
    const struct variables *known;
    struct c_scope scope;
    struct local locals[REMEMBERED_LOCALS]; /* the latest ones */
    size_t local_count;
    struct host_value *newest_argument;    /* until its kind is known */
    struct host_value *checked;            /* by the latest condition */
    const char *result_shape[TC_MAX_RANK]; /* of the one being set up */
    int result_ndim;
    struct block blocks[MAX_BLOCKS];
    size_t depth;                        /* may be more than there is room for */
    const char *values[MAX_CALL_VALUES]; /* in the source, for the next call */
    char line[MAX_LINE];
};

/* What follows the first `mark` in `text`, or NULL. */
const char *text_after(const char *text, const char *mark);
bool same_token(struct token a, struct token b);

/* A copy, since the line will be overwritten. */
struct token reader_keep(struct reader *reader, struct token token);

struct local *reader_find_local(struct reader *reader, struct token name);
struct local *reader_add_local(struct reader *reader, struct token name, const char *meaning,
                               const char **stride);

/* The `resolve` of the reader's scope. */
const char *reader_resolve(struct token name, void *context);

/* Whether a symbol or the scratch has the name. */
bool reader_name_is_reserved(const struct reader *reader, const char *name);

/* The name, with as many '_' after it as make it unlike any other. */
const char *reader_spare_name(const struct reader *reader, const char *name);

/* Whether the assignment reads a dimension or a stride. `type` may be an end token. */
bool read_axis_assignment(struct reader *reader, struct token type, struct token variable,
                          const char *value);

/* Learns what a condition says that a dimension or a stride must be. */
void read_axis_check(struct reader *reader, const char *line);

/* Follows the braces of a line of the source, of any length. */
void read_braces(struct reader *reader, const char *line, size_t length);

/* Gives a variable that is set in both branches of an `if` its meaning. */
void read_branch_assignment(struct reader *reader, struct token variable, const char *value);

/* These take a line of the source that sets a value for the next call, and that call's arguments.
 */
void read_call_value(struct reader *reader, const char *line);
void read_call(struct reader *reader, const char *arguments);

/* The `note_product` of the reader's scope. */
void reader_note_product(const char *product, void *context);

#endif
