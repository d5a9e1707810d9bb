#include "sources/triton/offsets.h"

#include "sources/triton/ir.h"

/* The elements from a tensor's first to its last. */
static const char *span_of(const tc_param_info *tensor, struct arena *arena)
{
    struct text span = {0};
    text_add(&span, "1");
    for (int axis = 0; axis < tensor->ndim; axis++) {
        if (tensor->strides[axis]) {
            text_add(&span, " + ((%s) - 1) * (%s)", tensor->shape[axis], tensor->strides[axis]);
        } else {
            text_add(&span, " * (%s)", tensor->shape[axis]);
        }
    }
    return text_finish(&span, arena);
}

static void limit_size(const struct param *param, struct findings *findings)
{
    const tc_param_info *info = &param->info;
    if (info->kind != TC_PARAM_TENSOR) {
        findings_note(findings, IMPLIED_SMALL, param, json_true());
        return;
    }
    struct arena *arena = &findings->arena;
    struct range range = {INT64_MIN, (int64_t)INT32_MAX * 8 / dtype_bits(info->dtype)};
    findings_need_range(findings, NULL, span_of(info, arena), range,
                        arena_format(arena, "for 32-bit offsets, the span of %s", info->name));
}

tc_status triton_imply_offsets(const char *source, struct findings *findings)
{
    const struct signature *signature = findings->entry->signature;
    struct ir_function function;
    TRY(ir_read_function(source, &findings->arena, &function));
    for (size_t i = 0; i < function.count && i < signature->param_count; i++) {
        if (function.arguments[i].is_small) {
            limit_size(&signature->params[i], findings);
        }
    }
    return TC_OK;
}
