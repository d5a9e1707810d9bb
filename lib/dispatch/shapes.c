/* What a call must be given: the shapes of its tensors, and its workspace. */
#include "dispatch/choose.h"

static tc_status solve(const tc_entry *entry, struct match_request request, struct frame *frame)
{
    request.signature = entry->signature;
    if (match_arguments(&request, frame) == FITS) {
        return TC_OK;
    }
    request.explain = true;
    enum verdict verdict = match_arguments(&request, frame);
    bool contradicts =
        request.purpose == MATCH_SOLVE && verdict != MISFIT_CALL && verdict != MISFIT_SYMBOLS;
    tc_status status = contradicts ? TC_ERROR_NO_MATCH : TC_ERROR_ARGUMENT;
    /* A signature with no code yet has no id to be known by. */
    return entry->info.id[0] == '\0'
               ? status
               : fail_within(status, "'%s' @%.12s", entry->info.name, entry->info.id);
}

static tc_status describe_call(const tc_entry *entry, const tc_arg *args, size_t nargs,
                               struct frame *frame)
{
    struct match_request request = {.args = args, .nargs = nargs, .purpose = MATCH_DESCRIBE};
    return solve(entry, request, frame);
}

static tc_status shape_of(const struct param *param, const struct frame *frame, tc_shape *shape)
{
    struct layout layout = {0};
    if (!layout_of(param, frame->words, &layout)) {
        return fail(TC_ERROR_ARGUMENT, "%s has no valid shape for these arguments",
                    param->info.name);
    }
    *shape = layout.shape;
    return TC_OK;
}

tc_status tc_output_shape(const tc_entry *entry, const tc_arg *args, size_t nargs, size_t index,
                          tc_shape *shape)
{
    if (!entry || !shape) {
        return fail(TC_ERROR_ARGUMENT, "tc_output_shape: the entry or the shape is NULL");
    }
    const struct signature *signature = entry->signature;
    if (index >= signature->positional_count ||
        signature->positional[index]->info.kind != TC_PARAM_TENSOR) {
        return fail(TC_ERROR_ARGUMENT, "argument %zu of (%s) is not a tensor of known shape", index,
                    signature->text);
    }
    struct frame frame;
    TRY(describe_call(entry, args, nargs, &frame));
    return shape_of(signature->positional[index], &frame, shape);
}

tc_status tc_workspace_size(const tc_entry *entry, const tc_arg *args, size_t nargs, size_t *bytes)
{
    if (!entry || !bytes) {
        return fail(TC_ERROR_ARGUMENT, "tc_workspace_size: the entry or the result is NULL");
    }
    struct frame frame;
    struct workspace_need need = {0};
    tc_status status = describe_call(entry, args, nargs, &frame);
    if (status == TC_OK && !layout_workspace(entry->signature, true, NULL, frame.words, &need)) {
        status = fail(TC_ERROR_ARGUMENT, "the workspace's size is out of range for 64 bits");
    }
    *bytes = need.bytes;
    return status;
}

tc_status tc_max_workspace_size(tc_cache *cache, const char *name, const tc_arg *args, size_t nargs,
                                size_t *bytes)
{
    const struct query query = {cache, name, args, nargs, MATCH_CHOOSE};
    if (!bytes) {
        return fail(TC_ERROR_ARGUMENT, "tc_max_workspace_size: the result is NULL");
    }
    *bytes = 0;
    TRY(query_check(&query, "tc_max_workspace_size"));
    return choose_max_workspace(&query, bytes);
}

tc_status tc_entry_solve(const tc_entry *entry, const tc_arg *args, const tc_symbol_value *given,
                         size_t ngiven, tc_shape *shapes, int64_t *values)
{
    static const tc_arg nothing_known[MAX_PARAMS];
    if (!entry || !shapes || !values || (!given && ngiven > 0)) {
        return fail(TC_ERROR_ARGUMENT, "tc_entry_solve: the entry or an array is NULL");
    }
    TRY(check_count("tc_entry_solve", "ngiven", ngiven, MAX_ARRAY_COUNT));
    const struct signature *signature = entry->signature;
    struct match_request request = {
        .args = args ? args : nothing_known,
        .nargs = signature->positional_count,
        .purpose = MATCH_SOLVE,
        .given = given,
        .given_count = ngiven,
    };
    struct frame frame;
    TRY(solve(entry, request, &frame));
    for (size_t i = 0; i < signature->positional_count; i++) {
        shapes[i] = (tc_shape){0};
        if (signature->positional[i]->info.kind == TC_PARAM_TENSOR) {
            TRY(shape_of(signature->positional[i], &frame, &shapes[i]));
        }
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        values[i] = frame.words[signature->symbols[i]->slot];
    }
    return TC_OK;
}
