#include "catalog/list.h"

#include <stdlib.h>
#include <string.h>

#include "catalog/refresh.h"
#include "catalog/resolve.h"
#include "sources/store/history.h"

struct listing {
    tc_cache *cache;
    uint64_t refresh_count; /* when the search began */
    struct arena arena;
    const struct known_name **names;
    size_t count;
    variant_set_visitor visit_at_once; /* if set, no names are collected */
    void *visit_context;
    struct source *source; /* being searched */
    bool saw_damage;
    bool damage_lies_above; /* so a name found now may belong to an upper layer after all */
    struct kept_error failure;
};

static void note_problem(struct listing *listing, tc_status status, bool fails_listing)
{
    log_message(&listing->cache->logger, TC_LOG_WARNING, "skipped %s", tc_last_error());
    if (fails_listing) {
        error_keep_first(&listing->failure, status);
    }
}

static void note_damage(struct search *search, const char *subject, tc_status status)
{
    struct listing *listing = search->context;
    (void)subject;
    listing->saw_damage = true;
    note_problem(listing, status, listing->source->type->is_ours);
}

static tc_status add_name(struct listing *listing, const struct known_name *name)
{
    if (listing->visit_at_once) {
        struct variant_set *set = name_table_hold(&listing->cache->names, name);
        if (set && set->source->layer == listing->source->layer) {
            listing->visit_at_once(set, listing->visit_context);
        }
        variant_set_release(set);
        return TC_OK;
    }
    const struct known_name **names = arena_grow(&listing->arena, listing->names, listing->count,
                                                 sizeof(const struct known_name *));
    if (!names) {
        return fail_no_memory();
    }
    names[listing->count++] = name;
    listing->names = names;
    return TC_OK;
}

/* The cache keeps the variant set, so that the entries last and lookups agree with the listing. */
static tc_status take_variant_set(struct search *search, struct variant_set *set)
{
    struct listing *listing = search->context;
    struct known_name *name;
    if (!listing->damage_lies_above) {
        TRY(cache_add_name(listing->cache, listing->refresh_count, set->name, set, &name));
        return add_name(listing, name);
    }
    tc_status status = cache_resolve(listing->cache, set->name, &name);
    variant_set_free(set);
    if (status == TC_OK) {
        return add_name(listing, name);
    }
    return error_is_transient(status) ? status : TC_OK;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct known_name *const *)a)->text,
                  (*(const struct known_name *const *)b)->text);
}

static tc_status find_every_name(struct listing *listing)
{
    struct search search = {.found = take_variant_set, .damaged = note_damage, .context = listing};
    listing->refresh_count = atomic_load(&listing->cache->refresh_count);
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < listing->cache->layer_count; i++) {
        listing->damage_lies_above = listing->saw_damage;
        status = layer_hold_newest(&listing->cache->layers[i], &listing->source);
        if (status == TC_OK) {
            status = listing->source->type->search(listing->source, &search);
            source_release(listing->source);
        }
    }
    if (listing->count > 1) {
        qsort(listing->names, listing->count, sizeof(const struct known_name *), compare_names);
    }
    return status;
}

static tc_status find_one_name(struct listing *listing, const char *text)
{
    struct known_name *name;
    struct variant_set *set;
    TRY(cache_hold_variant_set(listing->cache, text, &name, &set));
    if (set->unreadable) {
        log_message(&listing->cache->logger, TC_LOG_WARNING, "skipped %s", set->unreadable);
    }
    variant_set_release(set);
    return add_name(listing, name);
}

/* Reads the entries ahead, since the name can only be caught up with before any is shown. */
static struct variant_set *hold_for_listing(tc_cache *cache, const struct known_name *name)
{
    struct retry retry = retry_start(cache);
    struct variant_set *set = NULL;
    tc_status status;
    do {
        variant_set_release(set);
        set = name_table_hold(&cache->names, name);
        status = TC_OK;
        for (size_t i = 0; status == TC_OK && set && i < set->variants.count; i++) {
            tc_entry *entry;
            status = variant_set_entry(set, i, &entry);
        }
    } while (retry_if_collected(&retry, name->text, &status));
    return set;
}

static tc_status visit_variant_set(struct listing *listing, struct variant_set *set,
                                   tc_entry_visitor visit, void *context)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < set->variants.count; i++) {
        tc_entry *entry;
        status = variant_set_entry(set, i, &entry);
        if (status == TC_OK) {
            status = retain_entry(set->retained, SAME_DESCRIPTION, &entry);
        }
        if (status == TC_OK) {
            status = visit(entry, context);
        } else if (status != TC_ERROR_NO_MEMORY) {
            error_prefix("an entry of '%s'", set->name);
            note_problem(listing, status, true);
            status = TC_OK;
        }
    }
    return status;
}

static tc_status finish(struct listing *listing, tc_status status)
{
    arena_free(&listing->arena);
    if (status == TC_OK && error_restore(&listing->failure) != TC_OK) {
        return fail_within(listing->failure.status, "the listing is incomplete");
    }
    return status;
}

tc_status cache_find_variant_sets(tc_cache *cache, variant_set_visitor visit, void *context)
{
    struct listing listing = {.cache = cache, .visit_at_once = visit, .visit_context = context};
    return finish(&listing, find_every_name(&listing));
}

tc_status tc_list(tc_cache *cache, const char *name, tc_entry_visitor visit, void *context)
{
    if (!cache || !visit) {
        return fail(TC_ERROR_ARGUMENT, "tc_list: the cache or the visitor is NULL");
    }
    struct listing listing = {.cache = cache};
    tc_status status = name ? find_one_name(&listing, name) : find_every_name(&listing);
    for (size_t i = 0; status == TC_OK && i < listing.count; i++) {
        bool is_repeat = i > 0 && listing.names[i] == listing.names[i - 1];
        struct variant_set *set = is_repeat ? NULL : hold_for_listing(cache, listing.names[i]);
        if (set) {
            status = visit_variant_set(&listing, set, visit, context);
        }
        variant_set_release(set);
    }
    return finish(&listing, status);
}

tc_status tc_list_revisions(tc_cache *cache, const char *name, tc_revision_visitor visit,
                            void *context)
{
    if (!cache || !name || !visit) {
        return fail(TC_ERROR_ARGUMENT, "tc_list_revisions: the cache, name or visitor is NULL");
    }
    for (size_t i = 0; i < cache->layer_count; i++) {
        struct source *source;
        bool found = false;
        TRY(layer_hold_newest(&cache->layers[i], &source));
        tc_status status =
            source->store ? history_visit(source->path, name, visit, context, &found) : TC_OK;
        source_release(source);
        if (status != TC_OK || found) {
            return status;
        }
    }
    return fail(TC_ERROR_NO_MATCH,
                "'%s' has no revisions in %s; bundles and producers' caches keep no history", name,
                cache->path);
}
