/* Calls that give inputs and outputs apart, as frameworks make them. */
#include <tilecache/operator.h>

#include <string.h>

#include "dispatch/memo.h"
#include "kernel/kernel.h"
#include "state/counting.h"

struct call {
    tc_arg args[MAX_CALL_ARGUMENTS];
    size_t count;
};

static bool is_output(const struct param *param)
{
    return param->info.role == TC_ROLE_OUT;
}

static size_t count_outputs(const struct signature *signature)
{
    size_t count = 0;
    for (size_t i = 0; i < signature->positional_count; i++) {
        count += is_output(signature->positional[i]);
    }
    return count;
}

static tc_status check_roles(const char *name, const struct signature *signature)
{
    for (size_t i = 0; i < signature->positional_count; i++) {
        const struct param *param = signature->positional[i];
        const char *subject = param->info.name;
        if (param_is_memory(param) && param->info.role == TC_ROLE_UNKNOWN) {
            return fail(TC_ERROR_UNSUPPORTED,
                        "nothing says whether '%s' reads or writes %s; mark its parameters in, out "
                        "or inout, as in `tilecache import DIR --name NAME --refine 'in A, out B'` "
                        "or in the signature for `tilecache add`. It is now (%s)",
                        name, subject, signature->text);
        }
        if (is_output(param) && param->info.kind != TC_PARAM_TENSOR) {
            return fail(TC_ERROR_UNSUPPORTED,
                        "the output %s of '%s' has no shape to allocate; give it one with "
                        "`tilecache import --refine`, or mark it inout and pass it",
                        subject, name);
        }
    }
    if (!signature_has_writer(signature)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "'%s' writes nothing, by its signature (%s); mark its outputs out or inout",
                    name, signature->text);
    }
    if (count_outputs(signature) > TC_MAX_OUTPUTS) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "'%s' has more than %d outputs; mark the rest inout and pass them", name,
                    TC_MAX_OUTPUTS);
    }
    return TC_OK;
}

__attribute__((noinline)) static tc_status choose_operator(const struct query *by_name,
                                                           uint64_t key, struct answer *answer)
{
    TRY(choose_any_entry(by_name, answer));
    TRY(check_roles(by_name->name, answer->entry->signature));
    memo_store(key, answer, (struct memo_outcome){.status = TC_OK});
    return TC_OK;
}

/* The answer's entry has the kinds and roles that all the name's variants share. */
static inline tc_status find_operator(const struct query *query, const char *function,
                                      struct answer *answer)
{
    if (!query_is_usable(query)) {
        (void)query_check(query, function);
        return TC_ERROR_ARGUMENT;
    }
    const struct query by_name = {query->cache, query->name, .purpose = MATCH_CHOOSE};
    struct memo_search search = memo_find(&by_name, MEMO_OPERATOR_ENTRY);
    const struct memo_slot *slot = search.slot;
    if (!slot) {
        return choose_operator(&by_name, search.key, answer);
    }
    *answer = (struct answer){name_with_text(slot->name), slot->serial, slot->entry,
                              .current.ordinal = CONTEXT_NOT_ASKED};
    return TC_OK;
}

HOT __attribute__((flatten)) tc_status tc_operator_entry(tc_cache *cache, const char *name,
                                                         const tc_entry **entry)
{
    const struct query query = {cache, name, NULL, 0, MATCH_CHOOSE};
    if (!entry) {
        return fail(TC_ERROR_ARGUMENT, "tc_operator_entry: the place for the entry is NULL");
    }
    struct answer found;
    tc_status status = find_operator(&query, "tc_operator_entry", &found);
    *entry = status == TC_OK ? found.entry : NULL;
    return status;
}

/* The arguments of a lookup: the inputs, none for each output, and room for any workspace. */
static tc_status spread_inputs(const struct query *query, const struct signature *signature,
                               struct call *call)
{
    size_t expected = signature->positional_count - count_outputs(signature);
    if (query->nargs < expected || query->nargs - expected > MAX_SYMBOLS) {
        return fail(TC_ERROR_ARGUMENT,
                    "'%s' got %zu input%s, expected %zu; pass all but the outputs of (%s)",
                    query->name, query->nargs, query->nargs == 1 ? "" : "s", expected,
                    signature->text);
    }
    size_t taken = 0;
    call->count = 0;
    for (size_t i = 0; i < signature->positional_count || taken < query->nargs; i++) {
        bool is_gap = i < signature->positional_count && is_output(signature->positional[i]);
        tc_arg arg = is_gap ? tc_arg_none() : query->args[taken++];
        if (arg.kind == TC_ARG_POINTER || arg.kind == TC_ARG_WORKSPACE) {
            return fail(TC_ERROR_ARGUMENT, "input %zu of '%s' is raw memory; pass a tensor",
                        taken - 1, query->name);
        }
        call->args[call->count++] = arg;
    }
    call->args[call->count++] = tc_arg_workspace(NULL, SIZE_MAX);
    return TC_OK;
}

/* Chooses by the inputs alone, and finds the value of each symbol. */
static tc_status solve_inputs(const struct query *query, const struct call *call,
                              const tc_entry **entry, struct frame *frame)
{
    TRY(tc_lookup(query->cache, query->name, call->args, call->count, entry));
    struct match_request request = {(*entry)->signature, call->args, call->count,
                                    .purpose = MATCH_DESCRIBE, .explain = true};
    return match_arguments(&request, frame) == FITS ? TC_OK : TC_ERROR_ARGUMENT;
}

static bool has_following_symbols(const struct call *call, const struct signature *signature)
{
    return call->count > signature->positional_count + 1;
}

/* Once the outputs are there, they give the symbols in their shapes: only the free ones follow. */
static void keep_free_symbols(struct call *call, const struct signature *signature,
                              const struct frame *frame)
{
    call->count = signature->positional_count;
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const struct symbol *symbol = signature->symbols[i];
        if (symbol->info.is_free) {
            call->args[call->count++] = tc_arg_int(frame->words[symbol->slot]);
        }
    }
    call->args[call->count++] = tc_arg_workspace(NULL, SIZE_MAX);
}

static void place_outputs(struct call *call, const struct signature *signature,
                          const tc_tensor *outputs)
{
    for (size_t i = 0; i < signature->positional_count; i++) {
        if (is_output(signature->positional[i])) {
            call->args[i] = tc_arg_tensor(outputs++);
        }
    }
}

static tc_status find_device(const struct query *query, tc_device *device)
{
    for (size_t i = 0; i < query->nargs; i++) {
        if (query->args[i].kind == TC_ARG_TENSOR && query->args[i].value.tensor) {
            *device = query->args[i].value.tensor->device;
            return TC_OK;
        }
    }
    return fail(TC_ERROR_ARGUMENT,
                "no input of '%s' is a tensor, so nothing says where it runs; pass one, if need "
                "be by marking an output inout",
                query->name);
}

/* Fills in the plan's outputs, and as many `tensors`, which have no data. */
static tc_status describe_outputs(const struct signature *signature, const struct frame *frame,
                                  tc_plan *plan, tc_tensor *tensors)
{
    for (size_t i = 0; i < signature->positional_count; i++) {
        if (!is_output(signature->positional[i])) {
            continue;
        }
        struct param compact = *signature->positional[i];
        memset(compact.strides, 0, sizeof compact.strides);
        struct layout layout = {0};
        if (!layout_of(&compact, frame->words, &layout)) {
            return fail(TC_ERROR_ARGUMENT, "%s has no valid shape for these inputs",
                        compact.info.name);
        }
        tc_shape *shape = &plan->outputs[plan->noutputs];
        *shape = layout.shape;
        tensors[plan->noutputs++] = (tc_tensor){
            .device = plan->device,
            .ndim = shape->ndim,
            .dtype = shape->dtype,
            .shape = shape->shape,
        };
    }
    return TC_OK;
}

static tc_status plan_call(const struct query *query, struct call *call, tc_plan *plan)
{
    const tc_entry *entry;
    struct frame frame;
    tc_tensor outputs[TC_MAX_OUTPUTS];
    TRY(solve_inputs(query, call, &entry, &frame));
    TRY(describe_outputs(entry->signature, &frame, plan, outputs));
    if (has_following_symbols(call, entry->signature)) {
        keep_free_symbols(call, entry->signature, &frame);
    }
    /* Compact outputs may rule out the variant that the inputs chose. */
    place_outputs(call, entry->signature, outputs);
    tc_status status = tc_lookup(query->cache, query->name, call->args, call->count, &plan->entry);
    if (status != TC_OK || !plan->entry->signature->has_workspace) {
        return status;
    }
    return tc_workspace_size(plan->entry, call->args, call->count, &plan->workspace_size);
}

/* Only the outputs that it has are kept. */
static size_t used_size_of(const tc_plan *plan)
{
    return offsetof(tc_plan, outputs) + plan->noutputs * sizeof *plan->outputs;
}

__attribute__((noinline)) static tc_status plan_and_remember(const struct query *query,
                                                             uint64_t key, tc_plan *plan)
{
    *plan = (tc_plan){0};
    struct answer found;
    struct call call;
    TRY(find_operator(query, "tc_operator_plan", &found));
    TRY(spread_inputs(query, found.entry->signature, &call));
    TRY(find_device(query, &plan->device));
    TRY(plan_call(query, &call, plan));
    /* Its lookups have to be repeated if they are counted, or may depend on the context. */
    if (!is_counting(query->cache) && !device_is_pinned(plan->device)) {
        memo_store(key, &found,
                   (struct memo_outcome){.detail = plan, .detail_size = used_size_of(plan)});
    }
    return TC_OK;
}

HOT __attribute__((flatten)) tc_status tc_operator_plan(tc_cache *cache, const char *name,
                                                        const tc_arg *inputs, size_t ninputs,
                                                        tc_plan *plan)
{
    const struct query query = {cache, name, inputs, ninputs, MATCH_CHOOSE};
    if (!plan) {
        return fail(TC_ERROR_ARGUMENT, "tc_operator_plan: the place for the plan is NULL");
    }
    struct memo_search search =
        query_is_usable(&query) ? memo_find(&query, MEMO_OPERATOR_PLAN) : (struct memo_search){0};
    if (!search.slot) {
        return plan_and_remember(&query, search.key, plan);
    }
    memcpy(plan, search.slot->detail, search.slot->detail_size);
    return TC_OK;
}

static tc_status settle_symbols(const struct query *query, struct call *call)
{
    const tc_entry *entry;
    struct frame frame;
    TRY(solve_inputs(query, call, &entry, &frame));
    keep_free_symbols(call, entry->signature, &frame);
    return TC_OK;
}

__attribute__((noinline)) static tc_status arrange_and_dispatch(const struct query *query,
                                                                const tc_tensor *outputs,
                                                                size_t noutputs, tc_arg workspace,
                                                                tc_stream stream)
{
    struct answer found;
    TRY(find_operator(query, "tc_operator_run", &found));
    const struct signature *signature = found.entry->signature;
    if (noutputs != count_outputs(signature)) {
        return fail(TC_ERROR_ARGUMENT, "'%s' has %zu outputs, not %zu; pass those of (%s)",
                    query->name, count_outputs(signature), noutputs, signature->text);
    }
    struct call call;
    TRY(spread_inputs(query, signature, &call));
    if (has_following_symbols(&call, signature)) {
        TRY(settle_symbols(query, &call));
    }
    place_outputs(&call, signature, outputs);
    call.args[call.count - 1] = workspace;
    return tc_dispatch(query->cache, query->name, call.args, call.count, stream);
}

/* Nearly every operator has its outputs last. Then a dispatch that is remembered says all. */
static inline tc_kernel *recall_kernel(const struct query *query, const tc_tensor *outputs,
                                       size_t noutputs, tc_arg workspace, struct call *call)
{
    if (!query_is_usable(query) || query->nargs > MAX_PARAMS || noutputs == 0 ||
        noutputs > TC_MAX_OUTPUTS) {
        return NULL;
    }
    tc_arg *arg = call->args;
    for (size_t i = 0; i < query->nargs; i++) {
        if (query->args[i].kind == TC_ARG_POINTER) {
            return NULL;
        }
        *arg++ = query->args[i];
    }
    for (size_t i = 0; i < noutputs; i++) {
        *arg++ = tc_arg_tensor(&outputs[i]);
    }
    *arg = workspace;
    call->count = query->nargs + noutputs + 1;
    const struct query whole = {query->cache, query->name, call->args, call->count, MATCH_LAUNCH};
    const struct memo_slot *slot = memo_find(&whole, MEMO_CHOICE).slot;
    if (!slot || !slot->kernel) {
        return NULL;
    }
    const struct signature *signature = slot->entry->signature;
    bool is_in_order = signature->final_output_count == noutputs &&
                       signature->positional_count == query->nargs + noutputs;
    return is_in_order ? slot->kernel : NULL;
}

HOT __attribute__((flatten)) tc_status tc_operator_run(tc_cache *cache, const char *name,
                                                       const tc_arg *inputs, size_t ninputs,
                                                       const tc_tensor *outputs, size_t noutputs,
                                                       tc_arg workspace, tc_stream stream)
{
    const struct query query = {cache, name, inputs, ninputs, MATCH_LAUNCH};
    if ((!outputs && noutputs > 0) || workspace.kind != TC_ARG_WORKSPACE) {
        return fail(TC_ERROR_ARGUMENT, "tc_operator_run: the outputs are NULL, or the workspace "
                                       "was not made by tc_arg_workspace");
    }
    struct call call;
    tc_kernel *kernel = recall_kernel(&query, outputs, noutputs, workspace, &call);
    if (!kernel) {
        return arrange_and_dispatch(&query, outputs, noutputs, workspace, stream);
    }
    /* The check is quicker without a workspace that nothing needs. */
    return tc_launch(kernel, call.args, call.count - !kernel->entry->signature->has_workspace,
                     stream);
}
