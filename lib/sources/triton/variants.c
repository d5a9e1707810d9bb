#include "sources/triton/variants.h"

#include "sources/producers/producer.h"
#include "sources/triton/ir.h"

bool is_triton_entry(const tc_entry *entry)
{
    return same_text(entry->info.producer, triton_producer.name);
}

static bool lacks_names(const struct signature *signature)
{
    for (size_t i = 0; i < signature->param_count; i++) {
        if (ir_is_numbered(signature->params[i].info.name, i)) {
            return true;
        }
    }
    return false;
}

static bool same_names(const struct signature *a, const struct signature *b)
{
    bool same = a->positional_count == b->positional_count;
    for (size_t i = 0; same && i < a->positional_count; i++) {
        same = same_text(a->positional[i]->info.name, b->positional[i]->info.name);
    }
    return same;
}

tc_status triton_check_variants(const char *name, const tc_entry *a, const tc_entry *b)
{
    bool is_same_code = hash_equal(&a->binary.hash, &b->binary.hash);
    const char *problem = NULL;
    if (!is_same_code && (lacks_names(a->signature) || lacks_names(b->signature))) {
        problem = "this release does not record which are left; use a newer one, or another name";
    } else if (!same_names(a->signature, b->signature)) {
        problem = "these are left with different ones; compile them with do_not_specialize, or use "
                  "another name";
    }
    if (!problem) {
        return TC_OK;
    }
    return fail(TC_ERROR_ARGUMENT,
                "the variants of '%s' must take the same arguments, but Triton drops those that "
                "were None or 1, and %s\n  @%.12s (%s)\n  @%.12s (%s)",
                name, problem, a->info.id, a->info.signature, b->info.id, b->info.signature);
}
