#include "sources/layer.h"

tc_status layer_open(struct layer *layer)
{
    layer->renewal = (struct slow_lock){.mutex = PTHREAD_MUTEX_INITIALIZER};
    layer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return source_open(layer, true, &layer->newest);
}

void layer_close(struct layer *layer)
{
    source_close(layer->newest);
}

struct source *source_hold(struct source *source)
{
    pthread_mutex_lock(&source->layer->lock);
    source->holder_count++;
    pthread_mutex_unlock(&source->layer->lock);
    return source;
}

void source_release(struct source *source)
{
    if (!source) {
        return;
    }
    struct layer *layer = source->layer;
    pthread_mutex_lock(&layer->lock);
    bool is_last = --source->holder_count == 0;
    if (is_last) {
        struct source **link = &layer->newest;
        while (*link != source) {
            link = &(*link)->older;
        }
        *link = source->older;
    }
    pthread_mutex_unlock(&layer->lock);
    source_close(is_last ? source : NULL);
}

struct source *layer_next_source(struct layer *layer, struct source *previous)
{
    pthread_mutex_lock(&layer->lock);
    struct source *next = previous ? previous->older : layer->newest;
    if (next) {
        next->holder_count++;
    }
    pthread_mutex_unlock(&layer->lock);
    source_release(previous);
    return next;
}

/* A volume that has been unmounted must not pass for a cache whose names were all removed. */
static tc_status check_succession(const struct source *current, const struct source *found)
{
    if (found->type == &vacant_source && (current->type->is_ours || current->has_had_entries)) {
        return fail(TC_ERROR_IO,
                    "the cache in %s has gone since it was opened; mount it or put it back",
                    found->path);
    }
    if (current->type->is_ours && !found->type->is_ours) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "%s has become another kind of cache; put it back, or open the cache again",
                    found->path);
    }
    return TC_OK;
}

static bool is_same(const struct source *current, const struct source *found)
{
    return current->type == found->type && hash_equal(&current->identity, &found->identity) &&
           (!current->has_failed || hash_equal(&current->file_identity, &found->file_identity));
}

/* Only the holder of the renewal lock changes the newest source, so it may read that freely. */
static tc_status take_up(struct layer *layer)
{
    struct source *current = layer->newest;
    struct source *found;
    TRY(source_open(layer, current->is_missing, &found));
    struct source *next = is_same(current, found) ? current : found;
    tc_status status = check_succession(current, found);
    if (status == TC_OK && next->type->check_whole && next->type == current->type &&
        same_text(next->path, current->path)) {
        status = next->type->check_whole(next, current);
    }
    if (status != TC_OK || next == current) {
        source_close(found);
        return status;
    }
    pthread_mutex_lock(&layer->lock);
    found->older = current;
    layer->newest = found;
    pthread_mutex_unlock(&layer->lock);
    source_release(current);
    return TC_OK;
}

tc_status layer_renew(struct layer *layer)
{
    slow_lock_take(&layer->renewal);
    tc_status status = take_up(layer);
    slow_lock_release(&layer->renewal);
    return status;
}

tc_status layer_hold_newest(struct layer *layer, struct source **source)
{
    *source = layer_next_source(layer, NULL);
    if ((*source)->type != &vacant_source) {
        return TC_OK;
    }
    source_release(*source);
    *source = NULL;
    tc_status status = layer_renew(layer);
    if (status != TC_OK && !os_is_absence(status)) {
        return status;
    }
    *source = layer_next_source(layer, NULL);
    return TC_OK;
}

tc_status layer_search(struct layer *layer, struct search *search)
{
    struct source *source;
    TRY(layer_hold_newest(layer, &source));
    tc_status status = source->type->search(source, search);
    source_release(source);
    return status;
}
