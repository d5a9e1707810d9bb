#include "sources/shelf.h"

#include <search.h>
#include <string.h>

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

/* The same id at another path is kept apart: the first file may be gone before it is loaded. */
static int compare_code(const void *a_pointer, const void *b_pointer)
{
    const tc_entry *a = a_pointer;
    const tc_entry *b = b_pointer;
    int order = hash_compare(&a->id, &b->id);
    if (order == 0) {
        order = compare_texts(a->info.target, b->info.target);
    }
    return order != 0 ? order : compare_texts(a->binary.path, b->binary.path);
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
    return order != 0 ? order : a->info.is_default - b->info.is_default;
}

static void leave_entry(void *entry)
{
    (void)entry;
}

void shelf_start(struct shelf *shelf)
{
    *shelf = (struct shelf){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void shelf_free(struct shelf *shelf)
{
    tdestroy(shelf->by_code, leave_entry);
    tdestroy(shelf->by_description, leave_entry);
    tc_entry *entry = shelf->newest;
    while (entry) {
        tc_entry *next = entry->next_on_shelf;
        entry_free(entry);
        entry = next;
    }
    pthread_mutex_destroy(&shelf->lock);
}

static void take_over(struct shelf *shelf, tc_entry *entry, tc_entry *original)
{
    if (!entry->original) {
        entry->original = original;
        entry->next_on_shelf = shelf->newest;
        shelf->newest = entry;
    }
}

/* NULL if memory runs out. */
static tc_entry *find_or_add(struct shelf *shelf, enum likeness likeness, tc_entry *entry)
{
    tc_entry **found = tsearch(entry, &shelf->by_code, compare_code);
    if (!found) {
        return NULL;
    }
    tc_entry *original = *found;
    take_over(shelf, original, original);
    if (likeness == SAME_CODE || compare_descriptions(entry, original) == 0) {
        return original;
    }
    found = tsearch(entry, &shelf->by_description, compare_descriptions);
    if (!found) {
        return NULL;
    }
    take_over(shelf, *found, original);
    return *found;
}

tc_status shelf_keep(struct shelf *shelf, enum likeness likeness, tc_entry **entry)
{
    pthread_mutex_lock(&shelf->lock);
    *entry = find_or_add(shelf, likeness, *entry);
    pthread_mutex_unlock(&shelf->lock);
    return *entry ? TC_OK : fail_no_memory();
}
