#include "sources/retained_entries.h"

#include <search.h>
#include <string.h>

#include "sources/layer.h"

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

/* A filed entry is loaded from wherever its layer has its binary, but a producer's from its path.
 */
static int compare_code(const void *a_pointer, const void *b_pointer)
{
    const tc_entry *a = a_pointer;
    const tc_entry *b = b_pointer;
    int order = hash_compare(&a->id, &b->id);
    if (order == 0) {
        order = compare_texts(a->info.target, b->info.target);
    }
    if (order == 0) {
        order = (a->layer > b->layer) - (a->layer < b->layer);
    }
    return order != 0 ? order
                      : compare_texts(a->info.is_filed ? NULL : a->binary.path,
                                      b->info.is_filed ? NULL : b->binary.path);
}

/* An open bundle can be read whatever becomes of its path. */
static const char *needed_path(const tc_entry *entry)
{
    return entry->binary.packed.digest ? NULL : entry->binary.path;
}

static int compare_descriptions(const void *a_pointer, const void *b_pointer)
{
    const tc_entry *a = a_pointer;
    const tc_entry *b = b_pointer;
    int order = compare_code(a, b);
    if (order == 0) {
        order = hash_compare(&a->record, &b->record);
    }
    if (order == 0) {
        order = compare_texts(a->info.name, b->info.name);
    }
    if (order == 0) {
        order = compare_texts(needed_path(a), needed_path(b));
    }
    return order != 0 ? order : a->info.is_default - b->info.is_default;
}

static void leave_entry(void *entry)
{
    (void)entry;
}

static void release_origin(void *entry)
{
    source_release(((tc_entry *)entry)->origin);
}

void retained_entries_start(struct retained_entries *retained)
{
    *retained = (struct retained_entries){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void retained_entries_free(struct retained_entries *retained)
{
    tdestroy(retained->by_code, leave_entry);
    tdestroy(retained->by_description, release_origin);
    tc_entry *entry = retained->newest;
    while (entry) {
        tc_entry *next = entry->next_retained;
        entry_free(entry);
        entry = next;
    }
    pthread_mutex_destroy(&retained->lock);
}

static void take_over(struct retained_entries *retained, tc_entry *entry, tc_entry *original)
{
    if (!entry->original) {
        entry->original = original;
        entry->next_retained = retained->newest;
        retained->newest = entry;
    }
}

/* NULL if memory runs out. */
static tc_entry *find_or_add(struct retained_entries *retained, enum likeness likeness,
                             tc_entry *entry)
{
    tc_entry **found = tsearch(entry, &retained->by_code, compare_code);
    if (!found) {
        return NULL;
    }
    tc_entry *original = *found;
    take_over(retained, original, original);
    if (likeness == SAME_CODE) {
        return original;
    }
    found = tfind(entry, &retained->by_description, compare_descriptions);
    if (found) {
        return *found;
    }
    if (!tsearch(entry, &retained->by_description, compare_descriptions)) {
        return NULL;
    }
    source_hold(entry->origin);
    take_over(retained, entry, original);
    return entry;
}

tc_status retain_entry(struct retained_entries *retained, enum likeness likeness, tc_entry **entry)
{
    _Atomic(tc_entry *) *known =
        likeness == SAME_CODE ? &(*entry)->retained_code : &(*entry)->retained_description;
    tc_entry *equal = atomic_load_explicit(known, memory_order_acquire);
    if (!equal) {
        pthread_mutex_lock(&retained->lock);
        equal = find_or_add(retained, likeness, *entry);
        atomic_store_explicit(known, equal, memory_order_release);
        pthread_mutex_unlock(&retained->lock);
    }
    *entry = equal;
    return *entry ? TC_OK : fail_no_memory();
}
