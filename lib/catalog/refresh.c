#include "catalog/refresh.h"

#include <stdio.h>

#include "catalog/survey.h"
#include "catalog/update_check.h"

/* Only a name that is replaced and collected during every one of them could use these up. */
enum { MAX_ATTEMPTS = 16 };

/* `revision` is that of the variant set found, if one was. */
static tc_status read_once(struct survey *survey, struct known_name *name, int64_t *revision)
{
    tc_cache *cache = survey->cache;
    uint64_t ticket = name_table_ticket(&cache->names);
    struct variant_set *old = name_table_hold(&cache->names, name);
    struct variant_set *set;
    tc_status status = survey_search(survey, name->text, old, &set);
    if (set) {
        set->retained = &name->retained;
        *revision = set->revision;
        status = update_check(cache, old, set);
    }
    if (status == TC_OK) {
        name_table_replace(&cache->names, name, ticket, set);
    } else {
        variant_set_release(set);
    }
    variant_set_release(old);
    return status;
}

static tc_status read_again(struct survey *survey, struct known_name *name)
{
    int64_t revision = 0;
    for (int attempt = 1;; attempt++) {
        int64_t previous = revision;
        tc_status status = read_once(survey, name, &revision);
        if (!could_be_collected(status) || revision == previous || attempt == MAX_ATTEMPTS) {
            return status;
        }
    }
}

tc_status cache_read_again(tc_cache *cache, struct known_name *name)
{
    struct survey survey = {.cache = cache};
    tc_status status = read_again(&survey, name);
    survey_free(&survey);
    return status;
}

/* A layer that is gone must not pass for one whose names were all removed. */
static tc_status check_layers(tc_cache *cache)
{
    for (size_t i = 0; i < cache->layer_count; i++) {
        TRY(layer_renew(&cache->layers[i]));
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
    if (!(retry->cache->flags & TC_OPEN_PREPARED_ONLY)) {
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
    struct survey survey = {.cache = cache};
    for (struct known_name *name = atomic_load(&cache->names.newest); name; name = name->older) {
        status = read_again(&survey, name);
        if (status != TC_OK) {
            report_failure(&refresh, name->text, status);
        }
        if (atomic_exchange(&name->has_unreported_change, false)) {
            report_change(&refresh, name);
        }
    }
    survey_free(&survey);
    return error_restore(&refresh.first_failure);
}
