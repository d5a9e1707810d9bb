/* TVM's JSON form of an object graph, in both its dialects. Every call accepts a NULL node. */
#ifndef TC_SOURCES_TILELANG_GRAPH_H
#define TC_SOURCES_TILELANG_GRAPH_H

#include "base/json.h"
#include "sources/tilelang/variables.h"

/* Nodes are shared, so a small graph could spell a huge signature. */
enum { MAX_EXPRESSION_LENGTH = 4096, MAX_GRAPH_STRING = 1024, MAX_SPELLED_NODES = 65536 };

const json_t *graph_root(const json_t *graph);

/* The text of a string or dtype node. NULL if it is neither, or longer than MAX_GRAPH_STRING. */
const char *graph_string(const json_t *node);

bool graph_is_array(const json_t *node);
size_t graph_length(const json_t *array);
const json_t *graph_item(const json_t *graph, const json_t *array, size_t index);
const json_t *graph_lookup(const json_t *graph, const json_t *map, const char *key);

/* What all the expressions of one file share. */
struct spelling {
    struct arena *arena;
    struct variables *variables;
    size_t node_count; /* so far; a shared one counts each time */
};

/* Spells an integer expression as signatures do, and adds its variables to the spelling's. */
tc_status graph_expression(const json_t *graph, const json_t *node, struct spelling *spelling,
                           const char **text);

#endif
