#include "catalog/refresh.h"

#include <limits.h>
#include <stdio.h>

#include "catalog/search_layers.h"
#include "kernel/kernel.h"
#include "kernel/variant.h"

/* Only a name that is replaced and collected during every one of them could use these up. */
enum { MAX_ATTEMPTS = 16 };

enum { NO_MORE_DEVICES = INT_MAX };

static bool is_prepared_only(const tc_cache *cache)
{
    return cache->flags & TC_OPEN_PREPARED_ONLY;
}

static bool is_new_variant(const struct variant_set *old, const struct variant_set *set,
                           size_t index)
{
    const struct variant_ref *ref = &set->variants.refs[index];
    const struct variant_ref *before = old ? variant_list_find(&old->variants, &ref->id) : NULL;
    return !before || old->source != set->source || !hash_equal(&before->record, &ref->record);
}

/* The lowest ordinal above `after` on which something is loaded, the host's being TC_NO_GPU. */
static int next_device_in_use(struct retained_entries *retained, int after)
{
    int next = NO_MORE_DEVICES;
    for (tc_entry *entry = retained->newest; entry; entry = entry->next_retained) {
        for (const tc_kernel *kernel = entry->kernels; kernel; kernel = kernel->next_of_entry) {
            int device = kernel->device ? kernel->device->ordinal : TC_NO_GPU;
            if (device > after && device < next) {
                next = device;
            }
        }
    }
    return next;
}

/*
 * New code must load wherever the name's old code did. Where no dispatch may load, an old variant
 * is loaded too, since it may win now; if that fails, the refresh goes on.
 */
static tc_status load_where_used(const tc_cache *cache, const struct variant_set *old,
                                 struct variant_set *set)
{
    int device = next_device_in_use(set->retained, TC_NO_GPU - 1);
    for (; device != NO_MORE_DEVICES; device = next_device_in_use(set->retained, device)) {
        for (size_t i = 0; i < set->variants.count; i++) {
            bool is_new_code =
                !old || !variant_list_find(&old->variants, &set->variants.refs[i].id);
            tc_status status =
                is_new_code || is_prepared_only(cache) ? variant_load(set, i, device) : TC_OK;
            if (error_is_transient(status) || (status != TC_OK && is_new_variant(old, set, i))) {
                return status;
            }
        }
    }
    return TC_OK;
}

/* A variant that is sound, but meant for other machines, is no obstacle. */
static tc_status check_variant(struct variant_set *set, size_t index)
{
    tc_entry *entry;
    TRY(variant_set_entry(set, index, &entry));
    tc_status status = tc_check_load(entry);
    return status == TC_ERROR_UNSUPPORTED ? TC_OK : status;
}

/* Finds what is wrong with new variants while the old ones, if there are any, can still serve. */
static tc_status try_out(const tc_cache *cache, const struct variant_set *old,
                         struct variant_set *set)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && old && i < set->variants.count; i++) {
        status = is_new_variant(old, set, i) ? check_variant(set, i) : TC_OK;
    }
    return status == TC_OK ? load_where_used(cache, old, set) : status;
}

/* `revision` is that of the variant set found, if one was. */
static tc_status read_once(tc_cache *cache, struct known_name *name, int64_t *revision)
{
    uint64_t ticket = name_table_ticket(&cache->names);
    struct variant_set *old = name_table_hold(&cache->names, name);
    struct variant_set *set;
    tc_status status = cache_search(cache, name->text, &set);
    if (set) {
        set->retained = &name->retained;
        *revision = set->revision;
    }
    if (status == TC_OK && set && !variant_set_equal(old, set)) {
        status = try_out(cache, old, set);
    }
    if (status == TC_OK) {
        name_table_replace(&cache->names, name, ticket, set);
    } else {
        variant_set_release(set);
    }
    variant_set_release(old);
    return status;
}

tc_status cache_read_again(tc_cache *cache, struct known_name *name)
{
    int64_t revision = 0;
    for (int attempt = 1;; attempt++) {
        int64_t previous = revision;
        tc_status status = read_once(cache, name, &revision);
        if (!could_be_collected(status) || revision == previous || attempt == MAX_ATTEMPTS) {
            return status;
        }
    }
}

/* A layer that is gone must not pass for one whose names were all removed. */
static tc_status check_layers(tc_cache *cache)
{
    for (size_t i = 0; i < cache->layer_count; i++) {
        TRY(source_renew(&cache->layers[i]));
    }
    return TC_OK;
}

tc_status cache_catch_up(tc_cache *cache, const char *text, tc_status failure)
{
    struct kept_error kept;
    error_keep(&kept, failure);
    struct known_name *name = name_table_find(&cache->names, text);
    tc_status status = name ? check_layers(cache) : TC_OK;
    if (name && status == TC_OK) {
        status = cache_read_again(cache, name);
    }
    return error_is_transient(status) ? status : error_restore(&kept);
}

struct retry retry_start(tc_cache *cache)
{
    return (struct retry){cache, atomic_load(&cache->serial), 1};
}

bool retry_if_changed(struct retry *retry)
{
    uint64_t before = retry->serial;
    retry->serial = atomic_load(&retry->cache->serial);
    return retry->serial != before && retry->attempts++ < MAX_ATTEMPTS;
}

bool retry_if_collected(struct retry *retry, const char *text, tc_status *status)
{
    if (!could_be_collected(*status)) {
        return false;
    }
    /* Reading a name again loads code, which there only a refresh or a preload may do. */
    if (!is_prepared_only(retry->cache)) {
        *status = cache_catch_up(retry->cache, text, *status);
    }
    return retry_if_changed(retry);
}

struct refresh {
    tc_cache *cache;
    tc_refresh_visitor visit;
    void *context;
    struct kept_error first_failure;
};

static void report_failure(struct refresh *refresh, const char *name, tc_status status)
{
    char problem[ERROR_TEXT_SIZE];
    error_prefix("'%s' stays as it was", name);
    snprintf(problem, sizeof problem, "%s", tc_last_error());
    error_keep_first(&refresh->first_failure, status);
    log_message(&refresh->cache->logger, TC_LOG_WARNING, "%s", problem);
    if (refresh->visit) {
        refresh->visit(name, status, problem, refresh->context);
    }
}

static void report_change(const struct refresh *refresh, const struct known_name *name)
{
    struct variant_set *set = name_table_hold(&refresh->cache->names, name);
    tc_status status = set ? TC_OK : TC_ERROR_NO_MATCH;
    variant_set_release(set);
    log_message(&refresh->cache->logger, TC_LOG_INFO, "'%s' %s", name->text,
                status == TC_OK ? "has changed" : "has been removed");
    if (refresh->visit) {
        refresh->visit(name->text, status, NULL, refresh->context);
    }
}

tc_status tc_refresh(tc_cache *cache, tc_refresh_visitor visit, void *context)
{
    if (!cache) {
        return fail(TC_ERROR_ARGUMENT, "tc_refresh: the cache is NULL");
    }
    tc_status status = check_layers(cache);
    if (status != TC_OK) {
        return fail_within(status, "nothing was refreshed");
    }
    atomic_fetch_add(&cache->refresh_count, 1);
    struct refresh refresh = {.cache = cache, .visit = visit, .context = context};
    for (struct known_name *name = atomic_load(&cache->names.newest); name; name = name->older) {
        status = cache_read_again(cache, name);
        if (status != TC_OK) {
            report_failure(&refresh, name->text, status);
        }
        if (atomic_exchange(&name->has_unreported_change, false)) {
            report_change(&refresh, name);
        }
    }
    return error_restore(&refresh.first_failure);
}
