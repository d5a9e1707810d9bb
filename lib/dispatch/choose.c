#include "dispatch/choose.h"

#include <stdlib.h>
#include <string.h>

#include "catalog/refresh.h"
#include "catalog/resolve.h"
#include "model/size_range.h"

/* To explain a miss, this many variants that plainly do not fit are read all the same. */
enum { MAX_EXPLAINED = 64, MAX_CANDIDATES_SHOWN = 16, FEW_VARIANTS = 16 };

struct choosing {
    const struct query *query;
    struct answer *answer;
    struct variant_set *set; /* held */
    tc_entry **variants;
    tc_entry **allocated;    /* unless the variants are few, and lie below */
    const tc_entry *refused; /* one that was left out because it can never be loaded */
    struct choice_request request;
    tc_entry *few[FEW_VARIANTS];
};

tc_status query_check(const struct query *query, const char *function)
{
    if (!query->cache || !query->name) {
        return fail(TC_ERROR_ARGUMENT, "%s: the cache or the name is NULL", function);
    }
    if (!query->args && query->nargs > 0) {
        return fail(TC_ERROR_ARGUMENT, "%s: args is NULL, but nargs is %zu", function,
                    query->nargs);
    }
    return check_count(function, "nargs", query->nargs, MAX_CALL_ARGUMENTS);
}

static void explain_shared_name(struct variant_set *set)
{
    error_set("'%s' is a producer's name, which does not show that its entries compute the same; "
              "look one up by its id, or import those that do under a name of yours",
              set->name);
    size_t count = set->variants.count;
    for (size_t i = 0; i < count && i < MAX_CANDIDATES_SHOWN; i++) {
        const tc_entry_info *info = &set->entries[i]->info;
        error_append("\n  @%.12s (%.160s) for %s", info->id, info->signature, info->target);
    }
    if (count > MAX_CANDIDATES_SHOWN) {
        error_append("\n  and %zu more", count - MAX_CANDIDATES_SHOWN);
    }
    if (set->unreadable) {
        error_append("\n  one that cannot be read: %s", set->unreadable);
    }
}

static tc_status find_variant_set(struct choosing *choosing)
{
    const struct query *query = choosing->query;
    struct answer *answer = choosing->answer;
    tc_status status =
        cache_hold_variant_set(query->cache, query->name, &answer->name, &choosing->set);
    /* A name that was read stays unknown, or ambiguous, until it is read again. */
    answer->is_lasting = answer->name != NULL;
    if (status != TC_OK) {
        return status;
    }
    struct variant_set *set = choosing->set;
    if (variant_set_is_ambiguous(set)) {
        explain_shared_name(set);
        return TC_ERROR_AMBIGUOUS;
    }
    answer->is_lasting = false;
    choosing->variants = choosing->few;
    if (set->variants.count > FEW_VARIANTS) {
        choosing->variants = choosing->allocated = malloc(set->variants.count * sizeof(tc_entry *));
    }
    choosing->request.variants = choosing->variants;
    return choosing->variants ? TC_OK : fail_no_memory();
}

/* Reads the variants that could fit, and up to `extra` of those that cannot. */
static tc_status gather_variants(struct choosing *choosing, size_t extra)
{
    const struct variant_list *variants = &choosing->set->variants;
    struct choice_request *request = &choosing->request;
    struct sifter sifter = sifter_start(request->args, request->nargs);
    request->variant_count = 0;
    request->unseen_count = 0;
    bool could_fit = false;
    for (size_t i = 0; i < variants->count; i++) {
        const struct sieve *sieve = &variants->refs[i].sieve;
        if (i == 0 || memcmp(sieve, &variants->refs[i - 1].sieve, sizeof *sieve) != 0) {
            could_fit = sifter_passes(&sifter, sieve);
        }
        if (!could_fit && extra == 0) {
            request->unseen_count++;
            continue;
        }
        extra -= !could_fit;
        tc_entry *entry;
        tc_status status = variant_set_entry(choosing->set, i, &entry);
        if (status != TC_OK && (could_fit || error_is_transient(status))) {
            return fail_within(status, "a variant of '%s' cannot be read", request->name);
        }
        if (status != TC_OK) {
            request->unseen_count++;
        } else if (entry->info.refusal) {
            choosing->refused = entry;
        } else {
            choosing->variants[request->variant_count++] = entry;
        }
    }
    return TC_OK;
}

static void end_choosing(struct choosing *choosing)
{
    free(choosing->allocated);
    variant_set_release(choosing->set);
}

/* End the choosing, whatever the result. */
static tc_status prepare(const struct query *query, struct answer *answer,
                         struct choosing *choosing)
{
    *choosing = (struct choosing){
        .query = query,
        .answer = answer,
        .request = {query->name, query->args, query->nargs, .purpose = query->purpose},
    };
    TRY(find_variant_set(choosing));
    TRY(gather_variants(choosing, 0));
    if (choosing->request.variant_count == 0) {
        TRY(gather_variants(choosing, MAX_EXPLAINED));
    }
    if (choosing->refused && choosing->request.variant_count == 0) {
        return fail(TC_ERROR_UNSUPPORTED, "'%s' cannot be loaded: %s", query->name,
                    choosing->refused->info.refusal);
    }
    return place_request(query->cache, &choosing->request, &answer->current);
}

/* Why tuning would help a call that ended so, or NULL. */
static const char *reason_to_tune(const struct choosing *choosing, tc_status status)
{
    switch (status) {
    case TC_OK:
        return choice_is_guess(&choosing->request, choosing->answer->entry) ? RECORDED_HIT : NULL;
    case TC_ERROR_NO_MATCH:
        return choosing->set ? "no match" : "unknown name";
    case TC_ERROR_LAYOUT:
        return "layout";
    default:
        return NULL;
    }
}

/* Returns whether it did. */
static bool log_borrowed_timings(const struct choosing *choosing)
{
    const struct logger *logger = &choosing->query->cache->logger;
    const struct choice_request *request = &choosing->request;
    const tc_entry *chosen = choosing->answer->entry;
    const char *model = logger->write ? choice_borrowed_model(request, chosen) : NULL;
    if (model) {
        log_message(logger, TC_LOG_INFO,
                    "chose '%s' @%.12s by timings from %s, as no variant that fits has any for %s; "
                    "tune it there",
                    request->name, chosen->info.id, model, request->placement.gpu_model);
    }
    return model != NULL;
}

static bool is_any_symbol(struct symbol *symbol, void *context)
{
    (void)symbol;
    (void)context;
    return true;
}

/* A launch checks all that a choice does, but for shared memory. An empty call skips that too. */
static bool always_has_room(const struct signature *signature, const struct placement *placement)
{
    for (size_t i = 0; i < signature->shared_memory.count; i++) {
        if (expr_any_symbol(signature->shared_memory.items[i].test, is_any_symbol, NULL)) {
            return false;
        }
    }
    return !match_shared_memory(signature, NULL, placement->max_shared_memory);
}

static bool is_only_choice(const struct choosing *choosing)
{
    const struct choice_request *request = &choosing->request;
    const tc_entry *chosen = choosing->answer->entry;
    const struct size_range range = size_range_of(chosen->signature);
    bool is_only = request->variant_count == choosing->set->variants.count;
    for (size_t i = 0; is_only && i < request->variant_count; i++) {
        const tc_entry *other = request->variants[i];
        is_only = other == chosen || size_range_rules_out(&range, other->signature);
    }
    return is_only && always_has_room(chosen->signature, &request->placement);
}

tc_status choose_entry_for(const struct query *query, int device, struct answer *answer)
{
    struct choosing choosing;
    *answer =
        (struct answer){.serial = atomic_load(&query->cache->serial), .current.ordinal = device};
    tc_status status = prepare(query, answer, &choosing);
    if (status == TC_OK) {
        answer->device = choosing.request.placement.device.device_id;
        status = choice_make(&choosing.request, &answer->entry);
        bool is_miss = status != TC_OK && status != TC_ERROR_AMBIGUOUS;
        if (is_miss && choosing.request.unseen_count > 0) {
            status = gather_variants(&choosing, MAX_EXPLAINED);
            status = status == TC_OK ? choice_explain_miss(&choosing.request) : status;
        }
        answer->is_lasting = !error_is_transient(status);
    }
    bool is_recording = query->cache->flags & TC_OPEN_RECORD_SHAPES;
    const char *why = is_recording ? reason_to_tune(&choosing, status) : NULL;
    if (why) {
        recorder_note(&query->cache->recorder, &choosing.request, why);
    }
    if (status == TC_OK) {
        answer->is_only_choice = !log_borrowed_timings(&choosing) && !is_recording &&
                                 query->purpose == MATCH_LAUNCH && is_only_choice(&choosing);
        enum likeness likeness = query->purpose == MATCH_LAUNCH ? SAME_CODE : SAME_DESCRIPTION;
        status = retain_entry(choosing.set->retained, likeness, &answer->entry);
        answer->is_lasting = status == TC_OK;
    }
    end_choosing(&choosing);
    return status;
}

tc_status choose_entry(const struct query *query, struct answer *answer)
{
    return choose_entry_for(query, CONTEXT_NOT_ASKED, answer);
}

tc_status choose_max_workspace(const struct query *query, size_t *bytes)
{
    struct answer answer = {.current.ordinal = CONTEXT_NOT_ASKED};
    struct retry retry = retry_start(query->cache);
    tc_status status;
    do {
        struct choosing choosing;
        status = prepare(query, &answer, &choosing);
        if (status == TC_OK) {
            status = choice_max_workspace(&choosing.request, bytes);
        }
        end_choosing(&choosing);
    } while (retry_if_collected(&retry, query->name, &status));
    return status;
}

static tc_status find_loadable(struct variant_set *set, const char *name, tc_entry **entry)
{
    tc_status status = TC_ERROR_NO_MATCH;
    for (size_t i = 0; status != TC_OK && !error_is_transient(status) && i < set->variants.count;
         i++) {
        tc_entry *variant = NULL;
        status = variant_set_entry(set, i, &variant);
        if (status == TC_OK && variant->info.refusal) {
            status = fail(TC_ERROR_UNSUPPORTED, "'%s' cannot be loaded: %s", name,
                          variant->info.refusal);
        }
        if (status == TC_OK) {
            status = retain_entry(set->retained, SAME_DESCRIPTION, &variant);
            *entry = variant;
        }
    }
    return status;
}

tc_status choose_any_entry(const struct query *query, struct answer *answer)
{
    struct retry retry = retry_start(query->cache);
    tc_status status;
    do {
        *answer = (struct answer){.serial = retry.serial, .current.ordinal = CONTEXT_NOT_ASKED};
        struct choosing choosing = {.query = query, .answer = answer};
        status = find_variant_set(&choosing);
        if (status == TC_OK) {
            status = find_loadable(choosing.set, query->name, &answer->entry);
        }
        end_choosing(&choosing);
    } while (retry_if_collected(&retry, query->name, &status));
    return status;
}
