#include "catalog/search_layers.h"

#include <string.h>

enum { MAX_CANDIDATES_SHOWN = 8 };

struct resolution {
    const tc_cache *cache;
    struct variant_set *set; /* the first found */
    size_t rival_count;      /* other entries with the prefix */
    struct text rivals;
    struct kept_error damage;
    bool damage_is_transient; /* so what was found may not be what another try finds */
};

static void list_rival(struct resolution *resolution, const struct variant_set *set, size_t index)
{
    char id[HASH_TEXT_SIZE];
    hash_format(&set->variants.refs[index].id, id);
    if (resolution->rival_count++ < MAX_CANDIDATES_SHOWN) {
        text_add(&resolution->rivals, "\n  @%s (%s)", id, set->name);
    }
}

static tc_status take_variant_set(struct search *search, struct variant_set *set)
{
    struct resolution *resolution = search->context;
    if (!resolution->set) {
        resolution->set = set;
    }
    const struct hash *first = &resolution->set->variants.refs[0].id;
    for (size_t i = 0; search->prefix && i < set->variants.count; i++) {
        if (!hash_equal(&set->variants.refs[i].id, first)) {
            list_rival(resolution, set, i);
        }
    }
    if (set != resolution->set) {
        variant_set_free(set);
    }
    return TC_OK;
}

static void note_damage(struct search *search, const char *subject, tc_status status)
{
    struct resolution *resolution = search->context;
    (void)subject;
    if (error_is_transient(status)) {
        resolution->damage_is_transient = true;
        error_keep(&resolution->damage, status);
    }
    log_message(&resolution->cache->logger, TC_LOG_INFO, "%s", tc_last_error());
    error_keep_first(&resolution->damage, status);
}

static tc_status conclude(struct resolution *resolution, const char *text)
{
    if (resolution->set && resolution->rival_count > 0) {
        list_rival(resolution, resolution->set, 0);
        return fail(TC_ERROR_AMBIGUOUS, "'%s' could mean several entries; give more of the id%s",
                    text, text_view(&resolution->rivals));
    }
    bool is_sure = resolution->set && !resolution->damage_is_transient;
    return is_sure ? TC_OK : error_restore(&resolution->damage);
}

tc_status cache_search_within(tc_cache *cache, const char *text, struct search_bounds bounds,
                              struct variant_set **set)
{
    struct resolution resolution = {.cache = cache};
    struct search search = {
        .name = text[0] == '@' ? bounds.name : text,
        .prefix = text[0] == '@' ? text + 1 : NULL,
        .folders = bounds.folders,
        .found = take_variant_set,
        .damaged = note_damage,
        .context = &resolution,
    };
    tc_status status = TC_OK;
    bool is_settled = false;
    for (size_t i = 0; status == TC_OK && !is_settled && i < cache->layer_count; i++) {
        status = layer_search(&cache->layers[i], &search);
        /* A layer that has a name owns it even when damaged: what lies below is older code. */
        is_settled = search.name ? resolution.set || resolution.damage.status != TC_OK
                                 : resolution.set && strlen(search.prefix) >= HASH_DIGITS;
    }
    if (status == TC_OK) {
        status = conclude(&resolution, text);
    }
    text_free(&resolution.rivals);
    if (status != TC_OK) {
        variant_set_free(resolution.set);
    }
    *set = status == TC_OK ? resolution.set : NULL;
    return status;
}

tc_status cache_search(tc_cache *cache, const char *text, struct variant_set **set)
{
    return cache_search_within(cache, text, (struct search_bounds){0}, set);
}
