#include <stdio.h>
#include <stdlib.h>

#include "abi/binary.h"
#include "state/cache.h"

struct inspection {
    tc_verify_visitor visit;
    void *context;
    struct kept_error first_failure;
};

static void report(struct search *search, const char *subject, tc_status status)
{
    struct inspection *inspection = search->context;
    char problem[ERROR_TEXT_SIZE];
    snprintf(problem, sizeof problem, "%s", tc_last_error());
    error_keep_first(&inspection->first_failure, status);
    if (inspection->visit) {
        inspection->visit(subject, status, status == TC_OK ? NULL : problem, inspection->context);
    }
}

static tc_status check_artifact(const struct artifact *artifact)
{
    struct bytes bytes = {0};
    tc_status status = artifact->path ? artifact_read(artifact, &bytes) : TC_OK;
    free(bytes.data);
    return status;
}

static tc_status check_ref(struct variant_set *set, size_t index)
{
    tc_entry *entry;
    TRY(variant_set_entry(set, index, &entry));
    TRY(check_artifact(&entry->binary));
    TRY(check_artifact(&entry->source));
    return check_artifact(&entry->source_sequel);
}

static tc_status check_variant_set(struct search *search, struct variant_set *set)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < set->variants.count; i++) {
        char id[HASH_TEXT_SIZE];
        hash_format(&set->variants.refs[i].id, id);
        const char *subject = arena_format(&set->arena, "%s@%s", set->name, id);
        if (subject) {
            report(search, subject, check_ref(set, i));
        }
        status = arena_status(&set->arena);
    }
    variant_set_free(set);
    return status;
}

tc_status tc_verify(tc_cache *cache, tc_verify_visitor visit, void *context)
{
    if (!cache) {
        return fail(TC_ERROR_ARGUMENT, "tc_verify: the cache is NULL");
    }
    struct inspection inspection = {.visit = visit, .context = context};
    struct search search = {
        .is_thorough = true, .found = check_variant_set, .damaged = report, .context = &inspection};
    for (size_t i = 0; i < cache->layer_count; i++) {
        struct layer *layer = &cache->layers[i];
        tc_status status = layer_search(layer, &search);
        if (status != TC_OK) {
            report(&search, layer->path, status);
        }
    }
    return error_restore(&inspection.first_failure);
}
