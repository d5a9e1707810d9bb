/* tc_lookup and tc_dispatch: a choice, remembered. */
#include "lookup.h"

#include "kernel.h"
#include "memo.h"

static inline bool is_usable(const struct query *query)
{
    return query->cache && query->name && (query->args || query->nargs == 0);
}

static tc_status repeat_miss(const struct memo_slot *slot)
{
    error_borrow(slot->miss_text);
    return slot->status;
}

tc_status tc_lookup(tc_cache *cache, const char *name, const tc_arg *args, size_t nargs,
                    const tc_entry **entry)
{
    const struct query query = {cache, name, args, nargs, MATCH_CHOOSE};
    if (!entry) {
        return fail(TC_ERROR_ARGUMENT, "tc_lookup: the place for the entry is NULL");
    }
    *entry = NULL;
    if (!is_usable(&query)) {
        return query_check(&query, "tc_lookup");
    }
    const struct memo_slot *slot = memo_find(&query);
    if (slot) {
        *entry = slot->entry;
        return slot->entry ? TC_OK : repeat_miss(slot);
    }
    struct answer answer;
    tc_status status = choose_entry(&query, &answer);
    if (answer.is_lasting) {
        memo_store(&query, &answer, status, NULL);
    }
    *entry = answer.entry;
    return status;
}

static tc_status obtain_kernel(const struct query *query, const struct answer *answer,
                               tc_kernel **kernel)
{
    if (!(query->cache->flags & TC_OPEN_PREPARED_ONLY)) {
        return tc_load(answer->entry, answer->device, kernel);
    }
    *kernel = kernel_find(answer->entry, answer->device);
    /* An id has entries of its own, though it may have been loaded under its name. */
    if (!*kernel && query->name[0] == '@') {
        *kernel = kernel_find_by_id(answer->entry, answer->device);
    }
    if (!*kernel) {
        return fail(TC_ERROR_NOT_PREPARED,
                    "the variant @%.12s of '%s' is not loaded for this device, and the cache is "
                    "TC_OPEN_PREPARED_ONLY; call tc_preload or tc_load first",
                    answer->entry->info.id, query->name);
    }
    return TC_OK;
}

/* Whether the outcome stands until someone mends the cache, or loads this very entry. */
static bool is_worth_remembering(const struct query *query, tc_status status)
{
    if (status == TC_ERROR_NOT_PREPARED) {
        return query->name[0] != '@';
    }
    return status == TC_OK || status == TC_ERROR_CORRUPT || status == TC_ERROR_UNTRUSTED ||
           status == TC_ERROR_UNSUPPORTED;
}

__attribute__((noinline)) static tc_status choose_kernel(const struct query *query,
                                                         tc_kernel **kernel)
{
    struct answer answer;
    *kernel = NULL;
    tc_status status = choose_entry(query, &answer);
    if (status == TC_OK) {
        status = obtain_kernel(query, &answer, kernel);
        answer.is_lasting = is_worth_remembering(query, status);
    }
    if (answer.is_lasting) {
        memo_store(query, &answer, status, *kernel);
    }
    return status;
}

static inline tc_status find_kernel(const struct query *query, const char *function,
                                    tc_kernel **kernel)
{
    if (__builtin_expect(!is_usable(query), false)) {
        return query_check(query, function);
    }
    const struct memo_slot *slot = memo_find(query);
    if (__builtin_expect(slot && slot->kernel, true)) {
        *kernel = slot->kernel;
        return TC_OK;
    }
    if (!slot || (slot->entry && memo_expire(slot))) {
        return choose_kernel(query, kernel);
    }
    return repeat_miss(slot);
}

__attribute__((flatten)) tc_status lookup_kernel(const struct query *query, const char *function,
                                                 tc_kernel **kernel)
{
    return find_kernel(query, function, kernel);
}

__attribute__((flatten)) tc_status tc_dispatch(tc_cache *cache, const char *name,
                                               const tc_arg *args, size_t nargs, tc_stream stream)
{
    const struct query query = {cache, name, args, nargs, MATCH_LAUNCH};
    tc_kernel *kernel = NULL;
    tc_status status = find_kernel(&query, "tc_dispatch", &kernel);
    return status == TC_OK ? tc_launch(kernel, args, nargs, stream) : status;
}
