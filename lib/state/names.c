#include "state/names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct known_name *)a)->text, ((const struct known_name *)b)->text);
}

static void free_name(void *item)
{
    struct known_name *name = item;
    variant_set_release(name->set);
    retained_entries_free(&name->retained);
    free(name);
}

static uint64_t new_serial(void)
{
    static _Atomic(uint64_t) last_serial;
    return atomic_fetch_add(&last_serial, 1) + 1;
}

void name_table_start(struct name_table *table, _Atomic(uint64_t) *serial)
{
    *serial = new_serial();
    *table = (struct name_table){.serial = serial, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void name_table_free(struct name_table *table)
{
    tdestroy(table->tree, free_name);
    pthread_mutex_destroy(&table->lock);
}

struct known_name *name_table_find(struct name_table *table, const char *text)
{
    const struct known_name wanted = {.text = text};
    pthread_mutex_lock(&table->lock);
    struct known_name **found = tfind(&wanted, &table->tree, compare_names);
    struct known_name *name = found ? *found : NULL;
    pthread_mutex_unlock(&table->lock);
    return name;
}

tc_status name_table_add(struct name_table *table, const char *text, struct variant_set *set,
                         struct known_name **name)
{
    size_t size = strlen(text) + 1;
    struct known_name *added = malloc(sizeof *added + size);
    if (!added) {
        variant_set_free(set);
        return fail_no_memory();
    }
    *added =
        (struct known_name){.text = memcpy(added + 1, text, size), .set = set, .length = size - 1};
    retained_entries_start(&added->retained);
    if (set) {
        set->retained = &added->retained;
    }

    pthread_mutex_lock(&table->lock);
    struct known_name **found = tsearch(added, &table->tree, compare_names);
    *name = found ? *found : NULL;
    if (*name == added) {
        added->older = table->newest;
        table->newest = added;
    }
    pthread_mutex_unlock(&table->lock);

    if (*name != added) {
        free_name(added);
    }
    return *name ? TC_OK : fail_no_memory();
}

struct variant_set *name_table_hold(struct name_table *table, const struct known_name *name)
{
    pthread_mutex_lock(&table->lock);
    struct variant_set *set = variant_set_hold(name->set);
    pthread_mutex_unlock(&table->lock);
    return set;
}

uint64_t name_table_ticket(struct name_table *table)
{
    return atomic_fetch_add(&table->last_ticket, 1) + 1;
}

void name_table_replace(struct name_table *table, struct known_name *name, uint64_t ticket,
                        struct variant_set *set)
{
    struct variant_set *spare = set;
    pthread_mutex_lock(&table->lock);
    if (ticket > name->ticket) {
        name->ticket = ticket;
        bool is_news = !variant_set_equal(name->set, set);
        /*
         * A change that was undone is no news, but a call that fell between must try again. Nor are
         * the same variants in a newer source, but the older one must be let go.
         */
        if (is_news ||
            (set && (set->revision != name->set->revision || set->source != name->set->source))) {
            spare = name->set;
            name->set = set;
            *table->serial = new_serial();
        }
        if (is_news) {
            name->has_unreported_change = true;
        }
    }
    pthread_mutex_unlock(&table->lock);
    variant_set_release(spare);
}
