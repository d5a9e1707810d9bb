/* tc_lookup and tc_dispatch: a choice, remembered. */
#include "dispatch/lookup.h"

#include "catalog/refresh.h"
#include "dispatch/only_kernels.h"
#include "kernel/kernel.h"
#include "state/counting.h"

static tc_status repeat_miss(const struct memo_slot *slot)
{
    error_borrow(slot->detail);
    return slot->status;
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

/* Whether the outcome stands until someone repairs the cache, or loads this very entry. */
static bool is_worth_remembering(const struct query *query, tc_status status)
{
    if (status == TC_ERROR_NOT_PREPARED) {
        return query->name[0] != '@';
    }
    return status == TC_OK || status == TC_ERROR_CORRUPT || status == TC_ERROR_UNTRUSTED ||
           status == TC_ERROR_UNSUPPORTED;
}

/* Only a query for a launch gets a kernel. */
static tc_status choose_and_remember(const struct query *query, uint64_t key, struct answer *answer,
                                     tc_kernel **kernel)
{
    *kernel = NULL;
    struct retry retry = retry_start(query->cache);
    tc_status status;
    do {
        status = choose_entry(query, answer);
        if (status == TC_OK && query->purpose == MATCH_LAUNCH) {
            status = obtain_kernel(query, answer, kernel);
            answer->is_lasting = is_worth_remembering(query, status);
        }
    } while (retry_if_collected(&retry, query->name, &status));
    if (answer->is_lasting && !error_is_transient(status)) {
        const char *message = status == TC_OK ? NULL : tc_last_error();
        const struct memo_outcome outcome = {status, *kernel, message,
                                             message ? strlen(message) + 1 : 0};
        memo_store(key, answer, outcome);
    }
    if (*kernel && answer->is_only_choice && !is_counting(query->cache)) {
        only_kernels_add(query, *answer, *kernel);
    }
    return status;
}

static tc_status recall_and_count(const struct query *query, struct answer *answer,
                                  tc_kernel **kernel)
{
    struct memo_search search = memo_find(query, MEMO_COUNTED_CHOICE);
    const struct memo_slot *slot = search.slot;
    tc_status status;
    if (!slot || (slot->status != TC_OK && slot->entry && memo_expire(slot))) {
        status = choose_and_remember(query, search.key, answer, kernel);
    } else {
        *answer = (struct answer){.name = name_with_text(slot->name), .entry = slot->entry};
        *kernel = slot->kernel;
        status = slot->status == TC_OK ? TC_OK : repeat_miss(slot);
    }
    if (status == TC_OK) {
        count_for_entry(answer->entry, COUNTER_HITS);
    } else {
        count_miss(query->cache, answer->name);
    }
    return status;
}

/* For what the warm paths did not find in the memo under that key. */
__attribute__((noinline)) static tc_status answer_query(const struct query *query, uint64_t key,
                                                        struct answer *answer, tc_kernel **kernel)
{
    return is_counting(query->cache) ? recall_and_count(query, answer, kernel)
                                     : choose_and_remember(query, key, answer, kernel);
}

tc_status tc_lookup(tc_cache *cache, const char *name, const tc_arg *args, size_t nargs,
                    const tc_entry **entry)
{
    const struct query query = {cache, name, args, nargs, MATCH_CHOOSE};
    if (!entry) {
        return fail(TC_ERROR_ARGUMENT, "tc_lookup: the place for the entry is NULL");
    }
    *entry = NULL;
    if (!query_is_usable(&query)) {
        return query_check(&query, "tc_lookup");
    }
    struct memo_search search = memo_find(&query, MEMO_CHOICE);
    if (search.slot) {
        *entry = search.slot->entry;
        return *entry ? TC_OK : repeat_miss(search.slot);
    }
    struct answer answer;
    tc_kernel *none;
    tc_status status = answer_query(&query, search.key, &answer, &none);
    *entry = answer.entry;
    return status;
}

__attribute__((noinline)) static tc_status choose_kernel(const struct query *query, uint64_t key,
                                                         tc_kernel **kernel)
{
    struct answer answer;
    return answer_query(query, key, &answer, kernel);
}

/* For a search that found no kernel. */
static tc_status explain_or_choose(const struct query *query, struct memo_search search,
                                   tc_kernel **kernel)
{
    const struct memo_slot *slot = search.slot;
    if (!slot || (slot->entry && memo_expire(slot))) {
        return choose_kernel(query, search.key, kernel);
    }
    return repeat_miss(slot);
}

__attribute__((flatten)) tc_status lookup_kernel(const struct query *query, const char *function,
                                                 tc_kernel **kernel)
{
    if (!query_is_usable(query)) {
        return query_check(query, function);
    }
    struct memo_search search = memo_find(query, MEMO_CHOICE);
    *kernel = search.slot ? search.slot->kernel : NULL;
    return *kernel ? TC_OK : explain_or_choose(query, search, kernel);
}

/* These three take the query in pieces, so that a hit can keep them in registers. */
__attribute__((noinline)) static tc_status refuse_dispatch(tc_cache *cache, const char *name,
                                                           const tc_arg *args, size_t nargs)
{
    return query_check(&(struct query){cache, name, args, nargs, MATCH_LAUNCH}, "tc_dispatch");
}

__attribute__((noinline)) static tc_status dispatch_after_failure(tc_cache *cache, const char *name,
                                                                  const tc_arg *args, size_t nargs,
                                                                  tc_stream stream,
                                                                  const struct memo_slot *slot)
{
    const struct query query = {cache, name, args, nargs, MATCH_LAUNCH};
    tc_kernel *kernel = NULL;
    TRY(explain_or_choose(&query, (struct memo_search){slot->key, slot}, &kernel));
    return tc_launch(kernel, args, nargs, stream);
}

HOT __attribute__((noinline)) static tc_status dispatch_new(tc_cache *cache, const char *name,
                                                            const tc_arg *args, size_t nargs,
                                                            tc_stream stream, uint64_t key)
{
    const struct query query = {cache, name, args, nargs, MATCH_LAUNCH};
    const struct memo_slot *found = only_kernels_find(&query);
    if (found) {
        const struct memo_slot only = *found;
        tc_status status = tc_launch(only.kernel, args, nargs, stream);
        if (status == TC_OK) {
            memo_copy(only, key);
        }
        /* These launch nothing, and a choice has its own status and message for them. */
        if (status != TC_ERROR_ARGUMENT && status != TC_ERROR_LAYOUT) {
            return status;
        }
    }
    tc_kernel *kernel = NULL;
    TRY(choose_kernel(&query, key, &kernel));
    return tc_launch(kernel, args, nargs, stream);
}

HOT __attribute__((flatten)) tc_status
tc_dispatch(tc_cache *cache, const char *name, const tc_arg *args, size_t nargs, tc_stream stream)
{
    const struct query query = {cache, name, args, nargs, MATCH_LAUNCH};
    if (!query_is_usable(&query)) {
        return refuse_dispatch(cache, name, args, nargs);
    }
    struct memo_search search = memo_find(&query, MEMO_CHOICE);
    if (__builtin_expect(search.slot && search.slot->kernel, true)) {
        return tc_launch(search.slot->kernel, args, nargs, stream);
    }
    return search.slot ? dispatch_after_failure(cache, name, args, nargs, stream, search.slot)
                       : dispatch_new(cache, name, args, nargs, stream, search.key);
}
