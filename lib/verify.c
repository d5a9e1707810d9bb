#include <stdio.h>
#include <stdlib.h>

#include "abi/binary.h"
#include "cache.h"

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

static tc_status check_member(struct family *family, size_t index)
{
    tc_entry *entry;
    tc_status status = family_entry(family, index, &entry);
    if (status == TC_OK) {
        status = check_artifact(&entry->binary);
    }
    if (status == TC_OK) {
        status = check_artifact(&entry->source);
    }
    return status == TC_OK ? check_artifact(&entry->source_sequel) : status;
}

static tc_status check_family(struct search *search, struct family *family)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < family->roster.count; i++) {
        char id[HASH_TEXT_SIZE];
        hash_format(&family->roster.members[i].id, id);
        const char *subject = arena_format(&family->arena, "%s@%s", family->name, id);
        if (subject) {
            report(search, subject, check_member(family, i));
        }
        status = arena_status(&family->arena);
    }
    family_free(family);
    return status;
}

tc_status tc_verify(tc_cache *cache, tc_verify_visitor visit, void *context)
{
    if (!cache) {
        return fail(TC_ERROR_ARGUMENT, "tc_verify: the cache is NULL");
    }
    struct inspection inspection = {.visit = visit, .context = context};
    struct search search = {
        .is_thorough = true, .found = check_family, .damaged = report, .context = &inspection};
    for (size_t i = 0; i < cache->layer_count; i++) {
        const struct source *layer = &cache->layers[i];
        tc_status status = layer->type->search(layer, &search);
        if (status != TC_OK) {
            report(&search, layer->path, status);
        }
    }
    return error_restore(&inspection.first_failure);
}
