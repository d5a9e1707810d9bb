/* tc_preload: lookups and loads, shared out among threads. */
#include <stdlib.h>

#include "abi/abi.h"
#include "base/thread_pool.h"
#include "catalog/list.h"
#include "catalog/refresh.h"
#include "catalog/resolve.h"
#include "dispatch/choose.h"
#include "kernel/variant.h"

/* Where a step stands in the order in which one thread would take them all. */
struct rank {
    size_t call;
    size_t variant;
};

struct preload {
    struct job listing; /* of a whole cache */
    tc_cache *cache;
    const tc_call *calls;
    int device;
    struct thread_pool pool;
    size_t names_found; /* in a whole cache, where each ranks as a call */

    pthread_mutex_t lock; /* guards the rest */
    size_t failure_count;
    struct rank first_rank;
    struct kept_error first_failure;
};

struct preload_job {
    struct job job;
    struct preload *preload;
    struct rank rank;
    struct variant_set *set; /* held, to find a variant in; NULL if the step is to serve a call */
    tc_entry *entry;         /* to load, once it is known */
};

static bool comes_before(struct rank a, struct rank b)
{
    return a.call != b.call ? a.call < b.call : a.variant < b.variant;
}

static void note_outcome(struct preload *preload, struct rank rank, tc_status status)
{
    if (status == TC_OK) {
        return;
    }
    pthread_mutex_lock(&preload->lock);
    if (preload->failure_count++ == 0 || comes_before(rank, preload->first_rank)) {
        preload->first_rank = rank;
        error_keep(&preload->first_failure, status);
    }
    pthread_mutex_unlock(&preload->lock);
    log_message(&preload->cache->logger, TC_LOG_WARNING, "not preloaded: %s", tc_last_error());
}

static void take_step(struct job *job);

static void add_step(struct preload *preload, struct rank rank, struct variant_set *set)
{
    struct preload_job *step = malloc(sizeof *step);
    if (!step) {
        note_outcome(preload, rank, fail_no_memory());
        return;
    }
    *step = (struct preload_job){{.run = take_step}, preload, rank, variant_set_hold(set), NULL};
    thread_pool_add(&preload->pool, &step->job);
}

static void add_variants(struct preload *preload, size_t call, struct variant_set *set)
{
    for (size_t i = 0; i < set->variants.count; i++) {
        add_step(preload, (struct rank){call, i}, set);
    }
}

/* A variant that cannot be examined is reported by its own step. */
static bool has_variant_to_try(struct variant_set *set, int device)
{
    for (size_t i = 0; i < set->variants.count; i++) {
        tc_entry *entry = NULL;
        if (variant_for_device(set, i, device, &entry) != TC_OK || entry) {
            return true;
        }
    }
    return false;
}

static tc_status serve_name(struct preload *preload, size_t call, const char *text)
{
    struct known_name *name;
    struct variant_set *set;
    TRY(cache_hold_variant_set(preload->cache, text, &name, &set));
    tc_status status = TC_OK;
    if (has_variant_to_try(set, preload->device)) {
        add_variants(preload, call, set);
    } else {
        status = fail(
            TC_ERROR_NO_MATCH,
            "no variant of '%s' runs on this device; `tilecache show` says what they need", text);
    }
    variant_set_release(set);
    return status;
}

static tc_status serve_arguments(const struct query *query, int device, tc_entry **chosen)
{
    struct answer answer;
    TRY(choose_entry_for(query, device, &answer));
    if (!target_is_host(&answer.entry->target) && answer.device != device) {
        return fail(TC_ERROR_ARGUMENT, "this call of '%s' would run on device %d; pass that device",
                    query->name, answer.device);
    }
    *chosen = answer.entry;
    return TC_OK;
}

static tc_status serve_call(struct preload *preload, size_t index, tc_entry **chosen)
{
    const tc_call *call = &preload->calls[index];
    const struct query query = {preload->cache, call->name, call->args, call->nargs, MATCH_CHOOSE};
    tc_status status = query_check(&query, "tc_preload");
    if (status == TC_OK) {
        status = call->args ? serve_arguments(&query, preload->device, chosen)
                            : serve_name(preload, index, call->name);
    }
    return status == TC_OK ? TC_OK : fail_within(status, "calls[%zu]", index);
}

static void end_step(struct preload_job *step, tc_status status)
{
    struct preload *preload = step->preload;
    if (could_be_collected(status)) {
        bool is_from_listing = step->set && !preload->calls;
        const char *name = is_from_listing ? step->set->name : preload->calls[step->rank.call].name;
        status = cache_catch_up(preload->cache, name, status);
    }
    note_outcome(preload, step->rank, status);
    variant_set_release(step->set);
    free(step);
}

static void load_entry(struct job *job)
{
    struct preload_job *step = (struct preload_job *)job;
    tc_kernel *kernel;
    end_step(step, tc_load(step->entry, step->preload->device, &kernel));
}

static void take_step(struct job *job)
{
    struct preload_job *step = (struct preload_job *)job;
    struct preload *preload = step->preload;
    tc_status status =
        step->set ? variant_for_device(step->set, step->rank.variant, preload->device, &step->entry)
                  : serve_call(preload, step->rank.call, &step->entry);

    const struct abi *abi;
    if (!step->entry) {
        end_step(step, status);
    } else if (abi_find(step->entry->info.abi, &abi) == TC_OK && abi->loads_one_at_a_time) {
        job->run = load_entry;
        thread_pool_add_for_caller(&preload->pool, job);
    } else {
        load_entry(job);
    }
}

static void take_variant_set(struct variant_set *set, void *context)
{
    struct preload *preload = context;
    add_variants(preload, preload->names_found++, set);
}

static void list_cache(struct job *job)
{
    struct preload *preload = (struct preload *)job;
    tc_status status = cache_find_variant_sets(preload->cache, take_variant_set, preload);
    note_outcome(preload, (struct rank){preload->names_found, 0}, status);
}

static tc_status conclude(const struct preload *preload)
{
    tc_status status = error_restore(&preload->first_failure);
    if (preload->failure_count > 1) {
        return fail_within(status, "preloading had %zu failures; the first",
                           preload->failure_count);
    }
    return status == TC_OK ? TC_OK : fail_within(status, "preloading had 1 failure");
}

static tc_status preload_once(tc_cache *cache, const tc_call *calls, size_t count, int device)
{
    struct preload preload = {
        {.run = list_cache}, cache, calls, device, .lock = PTHREAD_MUTEX_INITIALIZER};
    thread_pool_start(&preload.pool);
    for (size_t i = 0; i < count; i++) {
        add_step(&preload, (struct rank){i, 0}, NULL);
    }
    if (!calls) {
        thread_pool_add(&preload.pool, &preload.listing);
    }
    thread_pool_finish(&preload.pool);
    pthread_mutex_destroy(&preload.lock);
    return conclude(&preload);
}

tc_status tc_preload(tc_cache *cache, const tc_call *calls, size_t count, int device)
{
    if (!cache) {
        return fail(TC_ERROR_ARGUMENT, "tc_preload: the cache is NULL");
    }
    TRY(check_count("tc_preload", "count", count, MAX_ARRAY_COUNT));
    if (!calls && count > 0) {
        return fail(TC_ERROR_ARGUMENT, "tc_preload: calls is NULL, but count is %zu", count);
    }
    if (device < TC_NO_GPU) {
        return fail(TC_ERROR_ARGUMENT, "there is no device %d: pass an ordinal or TC_NO_GPU",
                    device);
    }
    struct retry retry = retry_start(cache);
    tc_status status;
    do {
        status = preload_once(cache, calls, count, device);
    } while (status != TC_OK && retry_if_changed(&retry));
    return status;
}
