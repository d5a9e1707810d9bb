/* tc_preload: lookups and loads, shared out among threads. */
#include "preload.h"

#include <stdlib.h>

#include "abi/abi.h"
#include "base/crew.h"
#include "choose.h"
#include "refresh.h"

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
    struct crew crew;
    size_t names_found; /* in a whole cache, where each ranks as a call */

    pthread_mutex_t lock; /* guards the rest */
    size_t failure_count;
    struct rank first_rank;
    struct kept_error first_failure;
};

struct step {
    struct job job;
    struct preload *preload;
    struct rank rank;
    struct family *family; /* held, to find a variant in; NULL if the step is to serve a call */
    tc_entry *entry;       /* to load, once it is known */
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

/* Fails if that is for the driver to say, and it cannot. */
static tc_status check_runs_there(const tc_entry *entry, int ordinal, bool *runs)
{
    struct placement placement = {0};
    if (!entry->info.refusal && !target_is_host(&entry->target) && ordinal != TC_NO_GPU) {
        const struct device *device;
        tc_status status = device_find(ordinal, &device);
        if (status != TC_OK) {
            return fail_within(status, "cannot load '%s' @%.12s", entry->info.name, entry->info.id);
        }
        placement.arch = device->arch;
    }
    *runs = !entry->info.refusal && choice_runs_there(entry, &placement);
    return TC_OK;
}

/* Sets `found` only if the variant runs on the device. */
static tc_status find_variant(struct family *family, size_t index, int device, tc_entry **found)
{
    tc_entry *entry;
    tc_status status = family_entry(family, index, &entry);
    if (status != TC_OK) {
        return fail_within(status, "a variant of '%s' cannot be read", family->name);
    }
    bool runs = false;
    status = check_runs_there(entry, device, &runs);
    if (runs) {
        status = shelf_keep(family->shelf, SAME_CODE, &entry);
    }
    *found = runs ? entry : NULL;
    return status;
}

tc_status preload_variant(struct family *family, size_t index, int device)
{
    tc_entry *entry = NULL;
    tc_kernel *kernel;
    tc_status status = find_variant(family, index, device, &entry);
    return entry ? tc_load(entry, device, &kernel) : status;
}

static void take_step(struct job *job);

static void add_step(struct preload *preload, struct rank rank, struct family *family)
{
    struct step *step = malloc(sizeof *step);
    if (!step) {
        note_outcome(preload, rank, fail_no_memory());
        return;
    }
    *step = (struct step){{.run = take_step}, preload, rank, family_hold(family), NULL};
    crew_add(&preload->crew, &step->job);
}

static void add_variants(struct preload *preload, size_t call, struct family *family)
{
    for (size_t i = 0; i < family->roster.count; i++) {
        add_step(preload, (struct rank){call, i}, family);
    }
}

/* A variant that cannot be examined is reported by its own step. */
static bool has_variant_to_try(struct family *family, int device)
{
    for (size_t i = 0; i < family->roster.count; i++) {
        tc_entry *entry = NULL;
        if (find_variant(family, i, device, &entry) != TC_OK || entry) {
            return true;
        }
    }
    return false;
}

static tc_status serve_name(struct preload *preload, size_t call, const char *text)
{
    struct known_name *name;
    struct family *family;
    tc_status status = cache_hold_family(preload->cache, text, &name, &family);
    if (status != TC_OK) {
        return status;
    }
    if (has_variant_to_try(family, preload->device)) {
        add_variants(preload, call, family);
    } else {
        status = fail(
            TC_ERROR_NO_MATCH,
            "no variant of '%s' runs on this device; `tilecache show` says what they need", text);
    }
    family_release(family);
    return status;
}

static tc_status serve_arguments(const struct query *query, int device, tc_entry **chosen)
{
    struct answer answer;
    tc_status status = choose_entry_for(query, device, &answer);
    if (status != TC_OK) {
        return status;
    }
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

static void end_step(struct step *step, tc_status status)
{
    struct preload *preload = step->preload;
    if (could_be_collected(status)) {
        bool is_from_listing = step->family && !preload->calls;
        const char *name =
            is_from_listing ? step->family->name : preload->calls[step->rank.call].name;
        status = cache_catch_up(preload->cache, name, status);
    }
    note_outcome(preload, step->rank, status);
    family_release(step->family);
    free(step);
}

static void load_entry(struct job *job)
{
    struct step *step = (struct step *)job;
    tc_kernel *kernel;
    end_step(step, tc_load(step->entry, step->preload->device, &kernel));
}

static void take_step(struct job *job)
{
    struct step *step = (struct step *)job;
    struct preload *preload = step->preload;
    tc_status status =
        step->family ? find_variant(step->family, step->rank.variant, preload->device, &step->entry)
                     : serve_call(preload, step->rank.call, &step->entry);

    const struct abi *abi;
    if (!step->entry) {
        end_step(step, status);
    } else if (abi_find(step->entry->info.abi, &abi) == TC_OK && abi->loads_one_at_a_time) {
        job->run = load_entry;
        crew_add_for_caller(&preload->crew, job);
    } else {
        load_entry(job);
    }
}

static void take_family(struct family *family, void *context)
{
    struct preload *preload = context;
    add_variants(preload, preload->names_found++, family);
}

static void list_cache(struct job *job)
{
    struct preload *preload = (struct preload *)job;
    tc_status status = cache_find_families(preload->cache, take_family, preload);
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
    crew_start(&preload.crew);
    for (size_t i = 0; i < count; i++) {
        add_step(&preload, (struct rank){i, 0}, NULL);
    }
    if (!calls) {
        crew_add(&preload.crew, &preload.listing);
    }
    crew_finish(&preload.crew);
    pthread_mutex_destroy(&preload.lock);
    return conclude(&preload);
}

tc_status tc_preload(tc_cache *cache, const tc_call *calls, size_t count, int device)
{
    if (!cache) {
        return fail(TC_ERROR_ARGUMENT, "tc_preload: the cache is NULL");
    }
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
