/* tc_find_gaps: what tc_lookup would say to each of very many calls. */
#include <string.h>

#include "base/sized.h"
#include "catalog/resolve.h"
#include "dispatch/choose.h"
#include "model/coverage/coverage.h"

static tc_status check_request(const tc_cache *cache, const tc_sweep *request)
{
    int64_t last;
    if (!cache->has_target) {
        return fail(TC_ERROR_ARGUMENT, "tc_find_gaps: open the cache with a target in its options");
    }
    if (!request->signature || (!request->given && request->ngiven > 0)) {
        return fail(TC_ERROR_ARGUMENT, "tc_find_gaps: the signature or the given symbols are NULL");
    }
    TRY(check_count("tc_find_gaps", "ngiven", request->ngiven, MAX_ARRAY_COUNT));
    TRY(check_count("tc_find_gaps", "count", request->count, UINT32_MAX));
    if (request->count == 0 || request->step <= 0 ||
        __builtin_mul_overflow(request->count - 1, request->step, &last) ||
        __builtin_add_overflow(request->first, last, &last)) {
        return fail(TC_ERROR_ARGUMENT, "tc_find_gaps: the count and the step must be positive, "
                                       "and the last value must fit in 64 bits");
    }
    return TC_OK;
}

static tc_status strike_variants(const struct query *query, struct variant_set *set,
                                 const struct sweep *sweep, uint64_t *gaps)
{
    const struct placement placement = {sweep->device, .arch = query->cache->arch};
    if (variant_set_is_ambiguous(set)) {
        return TC_OK; /* ambiguous, as the lookup of the first gap will say */
    }
    for (size_t i = 0; i < set->variants.count; i++) {
        tc_entry *entry;
        tc_status status = variant_set_entry(set, i, &entry);
        if (status != TC_OK) {
            return fail_within(status, "a variant of '%s' cannot be read", query->name);
        }
        if (!entry->info.refusal && choice_runs_there(entry, &placement)) {
            coverage_strike(entry->signature, sweep, arch_max_shared_memory(placement.arch), gaps);
        }
    }
    return TC_OK;
}

static tc_status explain_gap(const struct query *query, const struct sweep *sweep, size_t index)
{
    struct answer answer;
    if (!sweep_move(sweep, index)) {
        return fail(TC_ERROR_NO_MATCH, "these values give (%s) no valid shape",
                    sweep->request->signature);
    }
    tc_status status = choose_entry(query, &answer);
    return status == TC_ERROR_AMBIGUOUS || error_is_transient(status) ? status : TC_ERROR_NO_MATCH;
}

static tc_status find_gaps(struct query query, const struct sweep *sweep, uint64_t *gaps)
{
    size_t count = sweep->request->count;
    size_t word_count = TC_GAP_WORDS(count);
    memset(gaps, UINT8_MAX, word_count * sizeof *gaps);
    gaps[word_count - 1] >>= word_count * WORD_BITS - count;
    query.args = sweep->args;
    query.nargs = sweep->nargs;
    struct known_name *name;
    tc_status status = cache_resolve(query.cache, query.name, &name);
    struct variant_set *set = status == TC_OK ? name_table_hold(&query.cache->names, name) : NULL;
    if (set) {
        status = strike_variants(&query, set, sweep, gaps);
        variant_set_release(set);
    }
    for (size_t word = 0; status == TC_OK && word < word_count; word++) {
        if (gaps[word] != 0) {
            size_t index = word * WORD_BITS + (size_t)__builtin_ctzll(gaps[word]);
            status = explain_gap(&query, sweep, index);
        }
    }
    return status;
}

tc_status tc_find_gaps(tc_cache *cache, const char *name, const tc_sweep *sweep, uint64_t *gaps)
{
    const struct query query = {cache, name, .purpose = MATCH_CHOOSE};
    if (!cache || !name || !sweep || !gaps) {
        return fail(TC_ERROR_ARGUMENT, "tc_find_gaps: an argument is NULL");
    }
    tc_sweep request;
    TRY(sized_copy(&request, sizeof request, sweep, "tc_sweep"));
    TRY(check_request(cache, &request));
    struct arena arena = {0};
    struct sweep calls;
    tc_device device = {arch_device_type(cache->arch), 0};
    tc_status status = sweep_start(&request, device, &arena, &calls);
    if (status == TC_OK) {
        status = find_gaps(query, &calls, gaps);
    }
    arena_free(&arena);
    return status;
}
