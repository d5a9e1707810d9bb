/* A JSON file that a person wrote. Its errors say on which line the mistake is. */
#ifndef TOOL_CLI_DOCUMENT_H
#define TOOL_CLI_DOCUMENT_H

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"

struct document {
    const char *path;
    const char *directory; /* absolute */
    const char *text;
    json_t *root;
};

/* A value and where it stands. */
struct node {
    const struct document *document;
    const json_t *parent; /* NULL for the root */
    json_t *value;        /* NULL if the member is absent */
    const char *name;     /* of the member that it is, or that it lies in */
    size_t index;         /* in the parent, if that is a list */
};

/* The root must be an object. */
tc_status document_read(const char *path, struct document *document);

/* The same for text that has been read, whose root may also be a list. */
tc_status document_parse(const char *path, const char *text, struct document *document);

struct node document_root(const struct document *document);
struct node node_member(struct node object, const char *name);
struct node node_item(struct node array, size_t index);

/* Where a single value may stand for a list of one. */
size_t node_choice_count(struct node node);
struct node node_choice(struct node node, size_t index);

/* Such as "spec.json:7". An absent member is placed at its object. */
const char *node_place(struct node node);

/* The place of each choice. Either call reads the whole text, so use this one for a long list. */
const char **node_choice_places(struct node node);

/* As fail(), with the place and the name before the message. */
#define fail_at(node, ...)                                                                         \
    (error_set(__VA_ARGS__),                                                                       \
     fail_within(TC_ERROR_ARGUMENT, "%s: \"%s\"", node_place(node), (node).name))

/* `names` ends with NULL. */
tc_status node_check_members(struct node object, const char *const *names);

/* These leave the result as it is if the member is absent. A list ends with NULL. */
tc_status node_text(struct node node, const char **text);
tc_status node_texts(struct node node, const char *const **texts);
tc_status node_number(struct node node, double min, double max, double *number);

/* A string, a number or a truth value. */
bool node_is_scalar(struct node node);

#endif
