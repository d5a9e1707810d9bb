#include "catalog/survey.h"

#include <string.h>

#include "catalog/search_layers.h"

/* A search for a producer's key is direct, so a few of them cost less than reading everything. */
enum { MAX_WHOLE_SEARCHES = 4 };

void survey_free(struct survey *survey)
{
    json_decref(survey->folders);
    json_decref(survey->names);
}

static tc_status note_start(struct survey *survey, const char *id_or_key, const char *name)
{
    size_t length = id_or_key ? strnlen(id_or_key, KEY_START_SIZE) : 0;
    if (length == 0) {
        return TC_OK;
    }
    const json_t *known = json_object_getn(survey->names, id_or_key, length);
    bool is_shared = known && !same_text(json_string_value(known), name);
    json_t *owner = is_shared ? json_null() : json_string_nocheck(name);
    return json_object_setn_new_nocheck(survey->names, id_or_key, length, owner) == 0
               ? TC_OK
               : fail_no_memory();
}

static tc_status note_variant(struct survey *survey, struct variant_set *set, size_t index)
{
    const struct variant_ref *ref = &set->variants.refs[index];
    char id[HASH_TEXT_SIZE];
    hash_format(&ref->id, id);
    TRY(note_start(survey, id, set->name));
    if (set->is_filed && ref->is_summarised) {
        return note_start(survey, ref->key_start, set->name);
    }
    tc_entry *entry;
    TRY(variant_set_entry(set, index, &entry));
    TRY(note_start(survey, entry->former_id, set->name));
    return note_start(survey, entry->info.key, set->name);
}

/* Only damage to a cache of ours can hide an id. A producer's unfinished folder has none. */
static void note_damage(struct search *search, const char *subject, tc_status status)
{
    struct survey *survey = search->context;
    (void)subject;
    if (survey->is_in_own_cache || error_is_transient(status)) {
        error_keep_first(&survey->damage, status);
    }
}

static tc_status note_variant_set(struct search *search, struct variant_set *set)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < set->variants.count; i++) {
        status = note_variant(search->context, set, i);
        status = status == TC_OK ? TC_OK : search_pass_over(search, set->name, status);
    }
    variant_set_free(set);
    return status;
}

static tc_status read_everything(struct survey *survey)
{
    struct search search = {
        .prefix = "", .found = note_variant_set, .damaged = note_damage, .context = survey};
    survey->names = json_object();
    tc_status status = survey->names ? TC_OK : fail_no_memory();
    for (size_t i = 0; status == TC_OK && i < survey->cache->layer_count; i++) {
        struct source *source;
        status = layer_hold_newest(&survey->cache->layers[i], &source);
        if (status == TC_OK) {
            survey->is_in_own_cache = source->type->is_ours;
            status = source->type->search(source, &search);
            source_release(source);
        }
    }
    if (status != TC_OK) {
        json_decref(survey->names);
        survey->names = NULL;
    }
    return status;
}

static tc_status search_anywhere(struct survey *survey, const char *text, struct variant_set **set)
{
    const char *prefix = text + 1;
    if (strlen(prefix) < KEY_START_SIZE || survey->whole_search_count++ < MAX_WHOLE_SEARCHES) {
        return cache_search(survey->cache, text, set);
    }
    *set = NULL;
    TRY(survey->names ? TC_OK : read_everything(survey));
    const json_t *owner = json_object_getn(survey->names, prefix, KEY_START_SIZE);
    if (owner) {
        const struct search_bounds bounds = {json_string_value(owner), survey->folders};
        TRY(cache_search_within(survey->cache, text, bounds, set));
    }
    return *set ? TC_OK : error_restore(&survey->damage);
}

tc_status survey_search(struct survey *survey, const char *text, const struct variant_set *old,
                        struct variant_set **set)
{
    *set = NULL;
    survey->folders = survey->folders ? survey->folders : json_object();
    if (!survey->folders) {
        return fail_no_memory();
    }
    if (text[0] == '@' && !old) {
        return search_anywhere(survey, text, set);
    }
    const struct search_bounds bounds = {old ? old->name : NULL, survey->folders};
    TRY(cache_search_within(survey->cache, text, bounds, set));
    return *set || text[0] != '@' ? TC_OK : search_anywhere(survey, text, set);
}
