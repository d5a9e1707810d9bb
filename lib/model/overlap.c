#include "model/overlap.h"

#include "model/layout.h"

struct region {
    uintptr_t start;
    size_t size;
};

static bool overlap(struct region a, struct region b)
{
    return a.start < b.start ? b.start - a.start < a.size && b.size > 0
                             : a.start - b.start < b.size && a.size > 0;
}

static size_t compact_bytes(const tc_tensor *tensor)
{
    int64_t bits = dtype_bits(tensor->dtype);
    for (int axis = 0; axis < tensor->ndim; axis++) {
        bits = saturating_product(bits, tensor->shape[axis]);
    }
    return ((size_t)bits + 7) / 8;
}

/* Of a raw pointer with no shape, only the first byte is known. */
static struct region region_of(const struct param *param, const tc_arg *arg, const int64_t *words)
{
    struct region region = {(uintptr_t)words[param->slot], 0};
    if (!param_is_memory(param) || region.start == 0) {
        return region;
    }
    if (arg->kind == TC_ARG_TENSOR && !param->strides[0]) {
        region.size = compact_bytes(arg->value.tensor);
    } else if (param->info.kind == TC_PARAM_TENSOR) {
        layout_bytes(param, words, &region.size);
    } else {
        region.size = 1;
    }
    return region;
}

bool overlap_needs_arguments(const struct signature *signature)
{
    for (size_t i = 0; i < signature->param_count; i++) {
        if (signature->params[i].info.kind == TC_PARAM_POINTER) {
            return true;
        }
    }
    return false;
}

/* From the start of its first piece to the end of its last. */
static struct region region_of_workspace(const struct signature *signature, const int64_t *words)
{
    const struct param *first = NULL;
    const struct param *last = NULL;
    for (size_t i = 0; signature->has_workspace && i < signature->param_count; i++) {
        if (signature->params[i].is_workspace) {
            last = &signature->params[i];
            first = first ? first : last;
        }
    }
    struct region region = {0};
    if (last && layout_bytes(last, words, &region.size)) {
        region.start = (uintptr_t)words[first->slot];
        region.size += (uintptr_t)words[last->slot] - region.start;
    }
    return region;
}

static bool must_be_separate(const struct signature *signature, const struct param *param)
{
    return param->info.is_zeroed ||
           (signature->has_separate_outputs && param->info.role == TC_ROLE_OUT);
}

tc_status overlap_check(const struct signature *signature, const tc_arg *args,
                        const struct frame *frame)
{
    struct region regions[MAX_PARAMS];
    const struct region workspace = region_of_workspace(signature, frame->words);
    const struct param *const *params = signature->positional;
    size_t count = signature->positional_count;
    for (size_t i = 0; i < count; i++) {
        regions[i] = region_of(params[i], &args[i], frame->words);
        if (overlap(regions[i], workspace)) {
            return fail(TC_ERROR_ARGUMENT, "the workspace overlaps %s; give it memory of its own",
                        params[i]->info.name);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!must_be_separate(signature, params[i])) {
            continue;
        }
        for (size_t j = 0; j < count; j++) {
            if (j != i && overlap(regions[i], regions[j])) {
                return fail(TC_ERROR_ARGUMENT,
                            "%s overlaps %s, and may be written before that is used; give it "
                            "memory of its own",
                            params[i]->info.name, params[j]->info.name);
            }
        }
    }
    return TC_OK;
}
