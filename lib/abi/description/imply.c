/* The limits that a step's launch, arguments and tensor maps put on the call. */
#include "abi/description/description.h"

static const char *text_of(struct findings *findings, const struct expr *expr)
{
    struct text text = {0};
    expr_print(expr, &text);
    return text_finish(&text, &findings->arena);
}

static const char *product(struct findings *findings, const char *a, const char *b)
{
    return a && b ? arena_format(&findings->arena, "(%s) * (%s)", a, b) : NULL;
}

static void imply_map(struct findings *findings, const struct kernel_argument *argument,
                      const char *works)
{
    struct arena *arena = &findings->arena;
    const struct param *tensor = argument->tensor;
    size_t rank = (size_t)tensor->info.ndim;
    struct map_outline map = {argument->name, works, works, .rank = rank,
                              .has_idle_strides_settled = true};
    const char *element_size = arena_format(arena, "%d", dtype_bits(tensor->info.dtype) / 8);
    const char *compact = element_size;
    for (size_t inward = 0; inward < rank; inward++) {
        const struct expr *stride = tensor->strides[rank - 1 - inward];
        map.shape[inward] = text_of(findings, tensor->shape[rank - 1 - inward]);
        map.strides[inward] =
            stride ? product(findings, element_size, text_of(findings, stride)) : compact;
        compact = product(findings, compact, map.shape[inward]);
    }
    findings_add_map(findings, &map);

    if (tensor->strides[0] && map.shape[0]) {
        const char *is_long = arena_format(arena, "min(max(%s - 1, 0), 1)", map.shape[0]);
        findings_need_range(findings, findings_both(findings, works, is_long),
                            text_of(findings, tensor->strides[rank - 1]), (struct range){1, 1},
                            arena_format(arena, "for TMA, the last stride of %s", argument->name));
    }
    const struct param *base = &findings->entry->signature->params[tensor->slot];
    if (base->alignment != 0 && base->alignment < GPU_ALIGNMENT) {
        findings_note(findings, IMPLIED_ALIGNMENT, base, json_integer(GPU_ALIGNMENT));
    }
    if (argument->value) {
        findings_need_multiple(findings, works, text_of(findings, argument->value), "16",
                               arena_format(arena, "for TMA, the offset in %s", argument->name));
    }
}

static const char *imply_launch(struct findings *findings, const struct launch_step *step,
                                const struct cubin_kernel *facts)
{
    struct launch_outline launch = {step->kernel, .facts = facts, .skips_empty_grid = true};
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        if (step->has_cluster || i < EXTENT_CLUSTER || i == EXTENT_SHARED) {
            launch.extents[i] = text_of(findings, step->extents[i]);
        }
    }
    return findings_add_launch(findings, &launch);
}

/* `argument` is number `index` of the step, or a member of that. */
static void imply_argument(struct findings *findings, const struct launch_step *step, size_t index,
                           const struct kernel_argument *argument, const char *works)
{
    if (argument->kind == ARGUMENT_TENSOR_MAP) {
        imply_map(findings, argument, works);
    } else if (argument->kind == ARGUMENT_VALUE || argument->kind == ARGUMENT_OFFSET) {
        findings_need_range(
            findings, works, text_of(findings, argument->value), argument->range,
            arena_format(&findings->arena, "argument %zu of %s", index + 1, step->kernel));
    }
    for (size_t i = 0; i < argument->member_count; i++) {
        imply_argument(findings, step, index, &argument->members[i], works);
    }
}

tc_status step_imply(const struct launch_step *step, const struct device_code *code,
                     const char *kernel, struct findings *findings)
{
    const char *works = NULL;
    if (!step->is_call) {
        struct cubin_kernel facts;
        TRY(device_code_read_limits(code, kernel, &facts));
        works = imply_launch(findings, step, &facts);
    }
    for (size_t i = 0; i < step->argument_count; i++) {
        imply_argument(findings, step, i, &step->arguments[i], works);
    }
    return TC_OK;
}
