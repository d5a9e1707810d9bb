/*
 * What the body of a kernel's IR shows for certain. It has one operation on each line. An operation
 * that is not known here makes the answers weaker, and never wrong.
 */
#ifndef TC_SOURCES_TRITON_IR_BODY_H
#define TC_SOURCES_TRITON_IR_BODY_H

#include "model/grid.h"
#include "sources/triton/ir.h"

struct ir_use {
    bool is_used;
    bool is_read;
    bool is_written;
    bool may_be_written;
};

struct ir_body {
    bool is_whole; /* it goes on to a return; if not, what it lacks shows nothing */
    struct ir_use uses[MAX_PARAMS]; /* of each argument */
    int grid_axis_count;            /* up to the last on which it asks for its place */
    bool knows_grid_size;
    int64_t block_sizes[GRID_AXES]; /* by which it multiplies its place; 0 if not seen */
    uint32_t range_sizes;           /* of each tl.arange, which are powers of two, ORed together */
};

/* `source` is the text from which the function was read. */
tc_status ir_read_body(const char *source, const struct ir_function *function,
                       struct ir_body *body);

#endif
