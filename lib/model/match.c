/* Layout is checked last, so that its verdict means that a copy would do. */
#include <inttypes.h>

#include "model/matcher.h"

typedef enum verdict (*param_check)(struct matcher *matcher, const struct param *param);

static bool append_value(struct symbol *symbol, void *context)
{
    struct binding *binding = context;
    /* Matching is over, so `known` is free to note which symbols have been shown. */
    if (binding->known[symbol->slot]) {
        error_append(", with %s = %" PRId64, symbol->info.name, binding->words[symbol->slot]);
        binding->known[symbol->slot] = false;
    }
    return false;
}

/* Ends an explanation with the values of the expression's symbols, and the remedy. */
static enum verdict conclude(struct matcher *matcher, enum verdict verdict, const struct expr *expr,
                             const char *remedy)
{
    if (matcher->request->explain) {
        expr_any_symbol(expr, append_value, &matcher->binding);
        error_append("; %s", remedy);
    }
    return verdict;
}

static enum verdict check_ranges(struct matcher *matcher, bool of_strides)
{
    const struct signature *signature = matcher->request->signature;
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const struct symbol *symbol = signature->symbols[i];
        int64_t value = matcher->binding.words[symbol->slot];
        if (symbol_is_only_in_strides(symbol) == of_strides &&
            (value < symbol->range.min || value > symbol->range.max)) {
            return misfit(matcher, of_strides ? MISFIT_LAYOUT : MISFIT_SHAPE,
                          "%s is %" PRId64 ", outside the range %" PRId64 " to %" PRId64
                          " of this kernel's %s; %s",
                          symbol->info.name, value, symbol->range.min, symbol->range.max,
                          dtype_name(symbol->info.dtype).text,
                          of_strides ? "pass a contiguous copy"
                                     : "correct it, or use a variant with a wider type");
        }
    }
    return FITS;
}

static enum verdict check_shape(struct matcher *matcher, const struct param *param)
{
    const struct input *input = &matcher->binding.inputs[param->slot];
    for (int axis = 0; axis < param->info.ndim; axis++) {
        const struct expr *expr = param->shape[axis];
        int64_t expected;
        enum verdict verdict = FITS;
        if (!expr_evaluate(expr, matcher->binding.words, &expected) || expected < 0) {
            verdict = misfit(matcher, MISFIT_SHAPE, "dimension %d of %s, %s, is not a valid size",
                             axis, param->info.name, param->info.shape[axis]);
        } else if (input->kind == INPUT_TENSOR && input_extent(input, axis) != expected) {
            verdict =
                misfit(matcher, MISFIT_SHAPE, "dimension %d of %s is %" PRId64 "%s, expected %s",
                       axis, param->info.name, input_extent(input, axis),
                       input->packing > 1 ? " unpacked" : "", param->info.shape[axis]);
        }
        if (verdict != FITS) {
            return conclude(matcher, verdict, expr, "pass that shape, or add a variant for yours");
        }
    }
    return FITS;
}

static enum verdict check_constraints(struct matcher *matcher, bool of_strides)
{
    const struct signature *signature = matcher->request->signature;
    for (size_t i = 0; i < signature->constraint_count; i++) {
        const struct constraint *constraint = &signature->constraints[i];
        int64_t holds;
        if (constraint->is_about_strides == of_strides &&
            (!expr_evaluate(constraint->test, matcher->binding.words, &holds) || !holds)) {
            enum verdict verdict = misfit(matcher, of_strides ? MISFIT_LAYOUT : MISFIT_CONSTRAINT,
                                          "the constraint %s does not hold", constraint->text);
            return conclude(matcher, verdict, constraint->test,
                            of_strides ? "pass a copy whose strides meet it"
                                       : "meet it, or add a variant for these values");
        }
    }
    return FITS;
}

static enum verdict check_span(struct matcher *matcher, const struct param *param)
{
    const struct input *input = &matcher->binding.inputs[param->slot];
    if (param->is_small && input->kind == INPUT_TENSOR && !tensor_is_small(input->tensor)) {
        return misfit(matcher, MISFIT_SHAPE,
                      "%s takes 2 GiB or more, out of range for 32-bit offsets; add a variant "
                      "that was compiled for a tensor so large",
                      param->info.name);
    }
    struct layout layout;
    if (param->info.kind != TC_PARAM_TENSOR) {
        return FITS;
    }
    if (!layout_of(param, matcher->binding.words, &layout)) {
        return misfit(matcher, MISFIT_SHAPE, "the span of %s is out of range for 64 bits",
                      param->info.name);
    }
    if (param->is_narrow && layout.span > INT32_MAX) {
        return misfit(matcher, MISFIT_SHAPE,
                      "%s spans %" PRId64 " elements, out of range for 32-bit indices; use a "
                      "64-bit variant, or mark it 'wide' if the kernel copes",
                      param->info.name, layout.span);
    }
    return FITS;
}

static enum verdict check_workspace(struct matcher *matcher)
{
    const struct match_request *request = matcher->request;
    const void *base = matcher->workspace ? matcher->workspace->value.pointer : NULL;
    size_t size = matcher->workspace ? matcher->workspace->size : 0;
    bool on_gpu = request->device.device_type != TC_DEVICE_HOST;
    struct workspace_need need;
    if (!layout_workspace(request->signature, on_gpu, base, matcher->binding.words, &need)) {
        return misfit(matcher, MISFIT_SHAPE, "the workspace's size is out of range for 64 bits");
    }
    if (!matcher_checks_memory(matcher) || need.bytes == 0) {
        return FITS;
    }
    if (!base && request->purpose == MATCH_LAUNCH) {
        size = 0;
    }
    if (size < need.bytes) {
        return misfit(matcher, MISFIT_WORKSPACE,
                      "it needs a workspace of %zu bytes and got %zu; pass tc_arg_workspace last",
                      need.bytes, size);
    }
    if ((uintptr_t)base % need.alignment != 0) {
        return misfit(matcher, MISFIT_LAYOUT, "the workspace is not aligned to %zu bytes; align it",
                      need.alignment);
    }
    return FITS;
}

static enum verdict check_strides(struct matcher *matcher, const struct param *param)
{
    const struct input *input = &matcher->binding.inputs[param->slot];
    if (input->kind != INPUT_TENSOR) {
        return FITS;
    }
    if (!param->strides[0] && tensor_is_compact(input->tensor)) {
        return FITS;
    }
    struct layout layout;
    if (param->info.kind == TC_PARAM_POINTER ||
        !layout_of(param, matcher->binding.words, &layout)) {
        return misfit(matcher, MISFIT_LAYOUT,
                      "%s has strides that the kernel is not told of; pass a contiguous copy",
                      param->info.name);
    }
    for (int axis = 0; axis < param->info.ndim; axis++) {
        int64_t stride = input_stride(input, axis);
        if (input_stride_is_idle(input, axis)) {
            continue;
        }
        if (stride != layout.shape.strides[axis]) {
            return misfit(matcher, MISFIT_LAYOUT,
                          "stride %d of %s is %" PRId64 ", expected %" PRId64 "; pass a %s", axis,
                          param->info.name, stride, layout.shape.strides[axis],
                          param->strides[0] ? "copy with that stride" : "contiguous copy");
        }
        if (stride == 0 && param_is_written(param)) {
            return misfit(matcher, MISFIT_LAYOUT,
                          "stride %d of %s is 0, but it is written; pass a contiguous tensor", axis,
                          param->info.name);
        }
    }
    return FITS;
}

static bool is_empty(const struct matcher *matcher, const struct param *param)
{
    const struct input *input = &matcher->binding.inputs[param->slot];
    struct layout layout;
    if (input->kind == INPUT_TENSOR) {
        return tensor_is_empty(input->tensor);
    }
    return input->kind == INPUT_LEFT_OUT ||
           (param->info.kind == TC_PARAM_TENSOR &&
            layout_of(param, matcher->binding.words, &layout) && layout.span == 0);
}

static enum verdict check_address(struct matcher *matcher, const struct param *param)
{
    if (!param_is_memory(param) || param->is_workspace) {
        return FITS;
    }
    const struct match_request *request = matcher->request;
    uintptr_t address = (uintptr_t)matcher->binding.words[param->slot];
    size_t alignment = layout_alignment(param, request->device.device_type != TC_DEVICE_HOST);
    bool is_missing = address == 0 && request->purpose == MATCH_LAUNCH;
    if (address % alignment != 0 && !is_empty(matcher, param)) {
        return misfit(matcher, MISFIT_LAYOUT,
                      "%s is aligned to %zu bytes, expected %zu; pass an aligned copy",
                      param->info.name, (size_t)(address & -address), alignment);
    }
    if (is_missing && !is_empty(matcher, param)) {
        return misfit(matcher, MISFIT_NO_DATA, "the data of %s is NULL; %s", param->info.name,
                      param->info.is_optional ? "pass tc_arg_none to leave it out"
                                              : "allocate it before launching");
    }
    return FITS;
}

static enum verdict check_each_param(struct matcher *matcher, param_check check)
{
    const struct signature *signature = matcher->request->signature;
    enum verdict verdict = FITS;
    for (size_t i = 0; verdict == FITS && i < signature->param_count; i++) {
        if (matcher->binding.inputs[i].kind != INPUT_LEFT_OUT) {
            verdict = check(matcher, &signature->params[i]);
        }
    }
    return verdict;
}

static enum verdict check_sizes(struct matcher *matcher)
{
    enum verdict verdict = check_each_param(matcher, check_shape);
    if (verdict == FITS) {
        verdict = check_ranges(matcher, false);
    }
    if (verdict == FITS) {
        verdict = check_constraints(matcher, false);
    }
    if (verdict == FITS && matcher->request->signature->has_workspace) {
        verdict = check_workspace(matcher);
    }
    return verdict;
}

static enum verdict check_layouts(struct matcher *matcher)
{
    enum verdict verdict = check_ranges(matcher, true);
    if (verdict == FITS) {
        verdict = check_each_param(matcher, check_span);
    }
    if (verdict == FITS) {
        verdict = check_constraints(matcher, true);
    }
    if (verdict == FITS && matcher_checks_memory(matcher)) {
        verdict = check_each_param(matcher, check_strides);
    }
    if (verdict == FITS && matcher_checks_memory(matcher)) {
        verdict = check_each_param(matcher, check_address);
    }
    return verdict;
}

static bool writes_nothing(const struct matcher *matcher)
{
    const struct signature *signature = matcher->request->signature;
    bool has_writer = false;
    for (size_t i = 0; i < signature->positional_count; i++) {
        const struct param *param = signature->positional[i];
        if (param->info.role == TC_ROLE_UNKNOWN ||
            (param_is_written(param) && !is_empty(matcher, param))) {
            return false;
        }
        has_writer |= param_is_written(param);
    }
    return has_writer;
}

const struct limit *match_shared_memory(const struct signature *signature, const int64_t *words,
                                        int max_shared_memory)
{
    for (size_t i = 0; max_shared_memory > 0 && i < signature->shared_memory.count; i++) {
        const struct limit *limit = &signature->shared_memory.items[i];
        int64_t bytes;
        if (!expr_evaluate(limit->test, words, &bytes) || bytes > max_shared_memory) {
            return limit;
        }
    }
    return NULL;
}

static enum verdict check_limits(struct matcher *matcher, bool of_strides)
{
    const struct match_request *request = matcher->request;
    const struct limits *limits = &request->signature->limits;
    const int64_t *words = matcher->binding.words;
    for (size_t i = 0; i < limits->count; i++) {
        const struct limit *limit = &limits->items[i];
        int64_t holds;
        if (limit->is_about_strides == of_strides &&
            (!expr_evaluate(limit->test, words, &holds) || !holds)) {
            enum verdict verdict = of_strides ? MISFIT_LAYOUT : MISFIT_CONSTRAINT;
            return conclude(matcher, misfit(matcher, verdict, "%s", limit->reason), limit->test,
                            of_strides ? "pass a copy with other strides"
                                       : "add a variant that can launch for these values");
        }
    }
    const struct limit *shared =
        of_strides ? NULL
                   : match_shared_memory(request->signature, words, request->max_shared_memory);
    if (shared) {
        enum verdict verdict = misfit(matcher, MISFIT_CONSTRAINT, "%s, and this GPU allows %d",
                                      shared->reason, request->max_shared_memory);
        return conclude(matcher, verdict, shared->test, "add a variant with smaller tiles");
    }
    return FITS;
}

static enum verdict attempt(struct matcher *matcher, enum idle_strides idle_strides,
                            struct frame *frame)
{
    binding_start(&matcher->binding, matcher->request->signature, frame);
    enum verdict verdict = matcher_take_arguments(matcher, idle_strides);
    if (verdict == FITS) {
        verdict = check_sizes(matcher);
    }
    /* A launch that is skipped can break no limit, and solving is not about a launch. */
    frame->writes_nothing = verdict == FITS && writes_nothing(matcher);
    bool has_limits = !frame->writes_nothing && matcher->request->purpose != MATCH_SOLVE;
    if (verdict == FITS && has_limits) {
        verdict = check_limits(matcher, false);
    }
    if (verdict == FITS) {
        verdict = check_layouts(matcher);
    }
    return verdict == FITS && has_limits ? check_limits(matcher, true) : verdict;
}

enum verdict match_arguments(const struct match_request *request, struct frame *frame)
{
    struct matcher matcher;
    matcher.request = request;
    enum verdict verdict = attempt(&matcher, TRUST_IDLE_STRIDES, frame);
    if (verdict != FITS && matcher.binding.used_idle_stride) {
        verdict = attempt(&matcher, REPLACE_IDLE_STRIDES, frame);
    }
    return verdict;
}
