/* Completes what the user says into a call of one entry. No tensor has any memory yet. */
#ifndef TOOL_CALL_PLAN_H
#define TOOL_CALL_PLAN_H

#include <tilecache/inspect.h>

#include "assignments.h"

enum origin { ORIGIN_LEFT_OUT, ORIGIN_NUMBER, ORIGIN_FILE, ORIGIN_RANDOM, ORIGIN_ZEROS };

struct operand {
    const tc_param_info *param;
    enum origin origin;
    const struct assignment *assignment; /* NULL if the user said nothing */
    tc_shape shape;
    tc_tensor tensor;
};

struct plan {
    const tc_entry *entry; /* whose parameters and symbols these are */
    struct operand *operands;
    size_t operand_count;
    int64_t *symbol_values;
    tc_arg *args; /* the operands, the symbols that follow, and a workspace without limit */
    size_t arg_count;
};

/* An optional parameter is left out unless `inputs` or `outputs` names it. */
struct plan_request {
    const struct assignments *inputs;
    const struct assignments *outputs;
    tc_device device;
};

tc_status plan_make(const tc_entry *entry, const struct plan_request *request, struct plan *plan);

bool operand_has_memory(const struct operand *operand);

#endif
