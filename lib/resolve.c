/* Finds what a name, or '@' and a prefix, stands for among the layers. */
#include <string.h>

#include "refresh.h"

/* The cache keeps each name that it is asked for. A producer's may be longer than ours. */
enum { MAX_ASKED_NAME = 1024, MAX_CANDIDATES_SHOWN = 8 };

struct resolution {
    const tc_cache *cache;
    struct family *family; /* the first found */
    size_t rival_count;    /* other entries with the prefix */
    struct text rivals;
    struct kept_error damage;
    bool damage_may_pass; /* so what was found may not be what another try finds */
};

static void list_rival(struct resolution *resolution, const struct family *family, size_t index)
{
    char id[HASH_TEXT_SIZE];
    hash_format(&family->roster.members[index].id, id);
    if (resolution->rival_count++ < MAX_CANDIDATES_SHOWN) {
        text_add(&resolution->rivals, "\n  @%s (%s)", id, family->name);
    }
}

static tc_status take_family(struct search *search, struct family *family)
{
    struct resolution *resolution = search->context;
    if (!resolution->family) {
        resolution->family = family;
    }
    const struct hash *first = &resolution->family->roster.members[0].id;
    for (size_t i = 0; search->prefix && i < family->roster.count; i++) {
        if (!hash_equal(&family->roster.members[i].id, first)) {
            list_rival(resolution, family, i);
        }
    }
    if (family != resolution->family) {
        family_free(family);
    }
    return TC_OK;
}

static void note_damage(struct search *search, const char *subject, tc_status status)
{
    struct resolution *resolution = search->context;
    (void)subject;
    if (error_may_pass(status)) {
        resolution->damage_may_pass = true;
        error_keep(&resolution->damage, status);
    }
    log_message(&resolution->cache->logger, TC_LOG_INFO, "%s", tc_last_error());
    error_keep_first(&resolution->damage, status);
}

static tc_status conclude(struct resolution *resolution, const char *text)
{
    if (resolution->family && resolution->rival_count > 0) {
        list_rival(resolution, resolution->family, 0);
        return fail(TC_ERROR_AMBIGUOUS, "'%s' could mean several entries; give more of the id%s",
                    text, text_view(&resolution->rivals));
    }
    bool is_sure = resolution->family && !resolution->damage_may_pass;
    return is_sure ? TC_OK : error_restore(&resolution->damage);
}

tc_status cache_search(tc_cache *cache, const char *text, struct family **family)
{
    struct resolution resolution = {.cache = cache};
    struct search search = {.found = take_family, .damaged = note_damage, .context = &resolution};
    if (text[0] == '@') {
        search.prefix = text + 1;
    } else {
        search.name = text;
    }
    tc_status status = TC_OK;
    bool is_settled = false;
    for (size_t i = 0; status == TC_OK && !is_settled && i < cache->layer_count; i++) {
        status = cache->layers[i].type->search(&cache->layers[i], &search);
        /* A layer that has a name owns it even when damaged: what lies below is older code. */
        is_settled = search.name ? resolution.family || resolution.damage.status != TC_OK
                                 : resolution.family && strlen(search.prefix) >= HASH_DIGITS;
    }
    if (status == TC_OK) {
        status = conclude(&resolution, text);
    }
    text_free(&resolution.rivals);
    *family = resolution.family;
    return status;
}

tc_status cache_add_name(tc_cache *cache, uint64_t refresh_count, const char *text,
                         struct family *family, struct known_name **name)
{
    tc_status status = name_table_add(&cache->names, text, family, name);
    /* A refresh that began meanwhile did not know of the name. The next reports any failure. */
    if (status == TC_OK && atomic_load(&cache->refresh_count) != refresh_count) {
        (void)cache_read_again(cache, *name);
    }
    return status;
}

tc_status cache_resolve(tc_cache *cache, const char *text, struct known_name **name)
{
    *name = name_table_find(&cache->names, text);
    if (*name) {
        return TC_OK;
    }
    if (strcmp(text, "@") == 0) {
        return fail(TC_ERROR_ARGUMENT, "'@' needs an id or a key after it");
    }
    if (strnlen(text, MAX_ASKED_NAME + 1) > MAX_ASKED_NAME) {
        return fail(TC_ERROR_ARGUMENT, "the name '%.40s...' has more than %d bytes", text,
                    MAX_ASKED_NAME);
    }
    uint64_t refresh_count = atomic_load(&cache->refresh_count);
    struct family *family;
    tc_status status = cache_search(cache, text, &family);
    if (status != TC_OK) {
        family_free(family);
        return status;
    }
    return cache_add_name(cache, refresh_count, text, family, name);
}

tc_status cache_hold_family(tc_cache *cache, const char *text, struct known_name **name,
                            struct family **family)
{
    tc_status status = cache_resolve(cache, text, name);
    if (status != TC_OK) {
        return status;
    }
    *family = name_table_hold(&cache->names, *name);
    if (!*family) {
        return fail(TC_ERROR_NO_MATCH,
                    "there is no %s '%s' in %s; `tilecache ls` shows what there is",
                    text[0] == '@' ? "id or key" : "kernel called", text, cache->path);
    }
    return TC_OK;
}
