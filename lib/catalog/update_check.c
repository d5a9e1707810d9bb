#include "catalog/update_check.h"

#include <limits.h>

#include "kernel/kernel.h"
#include "kernel/variant.h"
#include "sources/store/store.h"

enum { NO_MORE_DEVICES = INT_MAX };

struct update {
    const tc_cache *cache;
    struct variant_set *old; /* may be NULL */
    struct variant_set *set;
};

static const struct variant_ref *find_old(const struct update *update, size_t index)
{
    const struct hash *id = &update->set->variants.refs[index].id;
    return update->old ? variant_list_find(&update->old->variants, id) : NULL;
}

static bool is_new_variant(const struct update *update, size_t index)
{
    const struct variant_ref *before = find_old(update, index);
    return !before || update->old->source->layer != update->set->source->layer ||
           !hash_equal(&before->record, &update->set->variants.refs[index].record);
}

static bool has_new_code(const struct update *update)
{
    bool has_some = false;
    for (size_t i = 0; i < update->set->variants.count; i++) {
        has_some |= !find_old(update, i);
    }
    return has_some;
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

/* A variant that cannot be read counts as one that runs elsewhere. */
static tc_status find_one_that_runs(struct variant_set *set, int device, bool *runs)
{
    *runs = false;
    for (size_t i = 0; set && !*runs && i < set->variants.count; i++) {
        tc_entry *entry = NULL;
        tc_status status = variant_for_device(set, i, device, &entry);
        TRY(error_is_transient(status) ? status : TC_OK);
        *runs = entry != NULL;
    }
    return TC_OK;
}

/* Code for other machines may join what runs here, but not take its place. */
static tc_status check_still_runs(const struct update *update, int device)
{
    bool runs;
    TRY(find_one_that_runs(update->set, device, &runs));
    if (runs) {
        return TC_OK;
    }
    TRY(find_one_that_runs(update->old, device, &runs));
    if (runs) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "none of its new variants runs on the %s where it is loaded; add one that "
                    "does, or remove the name first",
                    device == TC_NO_GPU ? "CPU" : "GPU");
    }
    return TC_OK;
}

/*
 * Where no dispatch may load, an old variant is loaded too, since it may win now. If that fails,
 * the refresh goes on.
 */
static tc_status load_on(const struct update *update, int device)
{
    bool loads_all = update->cache->flags & TC_OPEN_PREPARED_ONLY;
    for (size_t i = 0; i < update->set->variants.count; i++) {
        bool is_new_code = !find_old(update, i);
        tc_status status = is_new_code || loads_all ? variant_load(update->set, i, device) : TC_OK;
        if (error_is_transient(status) || (status != TC_OK && is_new_variant(update, i))) {
            return status;
        }
    }
    return has_new_code(update) ? check_still_runs(update, device) : TC_OK;
}

/* A variant that is sound, but meant for other machines, is no obstacle. */
static tc_status check_variant(struct variant_set *set, size_t index)
{
    tc_entry *entry;
    TRY(variant_set_entry(set, index, &entry));
    tc_status status = tc_check_load(entry);
    return status == TC_ERROR_UNSUPPORTED ? TC_OK : status;
}

static tc_status check_name_permissions(const struct update *update, struct source *source)
{
    bool is_trusting = update->cache->flags & TC_OPEN_TRUST_WORLD_WRITABLE;
    return is_trusting || !source->type->check_permissions
               ? TC_OK
               : source->type->check_permissions(source, update->set->name, NULL);
}

/*
 * A name may leave a layer by a revision, by another bundle, or by a link that leads to other
 * names. Otherwise its files may have been lost, or not yet copied.
 */
static tc_status check_withdrawn(const struct update *update, struct source *newest)
{
    bool is_deliberate = newest->bundle || !same_text(newest->path, update->old->source->path);
    if (newest->store) {
        TRY(is_deliberate ? store_has_any_name(newest, &is_deliberate)
                          : store_has_revision(newest, update->old->name, &is_deliberate));
    }
    if (!is_deliberate) {
        return fail(TC_ERROR_IO,
                    "it has gone from %s, and %s may hold older code; put it back, or open the "
                    "cache again",
                    newest->path, update->set->source->path);
    }
    return check_name_permissions(update, newest);
}

static tc_status check_uncovering(const struct update *update)
{
    struct layer *upper = update->old->source->layer;
    if (upper >= update->set->source->layer || !has_new_code(update)) {
        return TC_OK;
    }
    struct source *newest = layer_next_source(upper, NULL);
    tc_status status = check_withdrawn(update, newest);
    source_release(newest);
    return status;
}

static tc_status check_files(const struct update *update)
{
    struct variant_set *set = update->set;
    struct source *source = set->source;
    TRY(check_uncovering(update));
    for (size_t i = 0; i < set->variants.count; i++) {
        bool is_unchecked = source != update->old->source || is_new_variant(update, i);
        TRY(is_unchecked ? check_variant(set, i) : TC_OK);
    }
    /* Even with no new variant, a revision decides which of the old ones runs. */
    return check_name_permissions(update, source);
}

tc_status update_check(const tc_cache *cache, struct variant_set *old, struct variant_set *set)
{
    const struct update update = {cache, old, set};
    if (variant_set_equal(old, set) && old->source == set->source) {
        return TC_OK;
    }
    TRY(old ? check_files(&update) : TC_OK);
    int device = next_device_in_use(set->retained, TC_NO_GPU - 1);
    for (; device != NO_MORE_DEVICES; device = next_device_in_use(set->retained, device)) {
        TRY(load_on(&update, device));
    }
    return TC_OK;
}
