#include "choose.h"

#include <string.h>

#include "../cli/memory.h"
#include "../data/tensor_view.h"

enum { MAX_SHOWN = 8 };

struct misses {
    struct text reasons;
    size_t count;
    const char *lookup_error; /* which speaks for all the variants; NULL if none got that far */
    tc_status lookup_status;
};

/* Whether another variant might do better, as it cannot with a file that is missing. */
static bool is_miss(tc_status status)
{
    return status == TC_ERROR_NO_MATCH || status == TC_ERROR_ARGUMENT || status == TC_ERROR_LAYOUT;
}

static void add_miss(struct misses *misses, const tc_entry *variant)
{
    if (misses->count++ < MAX_SHOWN) {
        text_add(&misses->reasons, "\n  @%.12s: %s", tc_entry_describe(variant)->id,
                 tc_last_error());
    }
}

static bool same_shape(const tc_shape *a, const tc_shape *b)
{
    return same_dtype(a->dtype, b->dtype) && a->ndim == b->ndim &&
           memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof a->shape[0]) == 0;
}

static bool same_call(const struct plan *a, const struct plan *b)
{
    bool same = a->operand_count == b->operand_count;
    for (size_t i = 0; same && i < a->operand_count; i++) {
        same = !operand_has_memory(&a->operands[i]) ||
               same_shape(&a->operands[i].shape, &b->operands[i].shape);
    }
    return same;
}

static size_t count_rounded_files(const struct plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->operand_count; i++) {
        const struct operand *operand = &plan->operands[i];
        count += operand->origin == ORIGIN_FILE &&
                 tensor_rounds(&operand->assignment->file->array, operand->shape.dtype);
    }
    return count;
}

/* The calls found so far that take the user's files most nearly as they are. */
struct nearest_call {
    struct call best;
    const tc_entry *rival; /* a variant that makes another call, or NULL */
};

static void enter(struct nearest_call *nearest, const struct call *call)
{
    size_t rounded = count_rounded_files(&call->plan);
    size_t best_rounded = nearest->best.entry ? count_rounded_files(&nearest->best.plan) : SIZE_MAX;
    if (rounded < best_rounded) {
        *nearest = (struct nearest_call){.best = *call};
    } else if (rounded == best_rounded) {
        nearest->rival = call->plan.entry;
    }
}

static tc_status refuse_rivals(const char *name, const struct nearest_call *nearest)
{
    struct entries both = {0};
    entries_add(&both, nearest->best.plan.entry);
    entries_add(&both, nearest->rival);
    return fail(TC_ERROR_AMBIGUOUS,
                "the variants of '%s' differ in dtype or shape; give input files that tell them "
                "apart, or run one by its @ID%s",
                name, entries_text(&both));
}

tc_status call_choose(tc_cache *cache, const char *name, const struct entries *variants,
                      const struct plan_request *request, struct call *call)
{
    struct nearest_call nearest = {0};
    struct misses misses = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < variants->count && (status == TC_OK || is_miss(status)); i++) {
        struct call candidate = {0};
        const struct plan *plan = &candidate.plan;
        status = plan_make(variants->items[i], request, &candidate.plan);
        if (status != TC_OK) {
            add_miss(&misses, variants->items[i]);
        } else if (!nearest.best.entry || !same_call(plan, &nearest.best.plan)) {
            status = tc_lookup(cache, name, plan->args, plan->arg_count, &candidate.entry);
            if (status == TC_OK) {
                enter(&nearest, &candidate);
            } else {
                misses.lookup_error = format("%s", tc_last_error());
                misses.lookup_status = status;
            }
        }
    }
    const char *reasons = finish(&misses.reasons);
    *call = nearest.best;
    if (status != TC_OK && (!is_miss(status) || variants->count == 1)) {
        return status;
    }
    if (nearest.best.entry) {
        return nearest.rival ? refuse_rivals(name, &nearest) : TC_OK;
    }
    if (misses.lookup_error) {
        return fail(misses.lookup_status, "%s", misses.lookup_error);
    }
    return fail(TC_ERROR_NO_MATCH, "none of the %zu variants of '%s' fits%s", variants->count, name,
                reasons);
}
