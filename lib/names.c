#include "names.h"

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
    family_release(name->family);
    shelf_free(&name->shelf);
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

struct known_name *name_with_text(const char *text)
{
    return (struct known_name *)text - 1;
}

tc_status name_table_add(struct name_table *table, const char *text, struct family *family,
                         struct known_name **name)
{
    size_t size = strlen(text) + 1;
    struct known_name *added = malloc(sizeof *added + size);
    if (!added) {
        family_free(family);
        return fail_no_memory();
    }
    *added = (struct known_name){.text = memcpy(added + 1, text, size), .family = family};
    shelf_start(&added->shelf);
    if (family) {
        family->shelf = &added->shelf;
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

struct family *name_table_hold(struct name_table *table, const struct known_name *name)
{
    pthread_mutex_lock(&table->lock);
    struct family *family = family_hold(name->family);
    pthread_mutex_unlock(&table->lock);
    return family;
}

uint64_t name_table_ticket(struct name_table *table)
{
    return atomic_fetch_add(&table->last_ticket, 1) + 1;
}

void name_table_replace(struct name_table *table, struct known_name *name, uint64_t ticket,
                        struct family *family)
{
    struct family *spare = family;
    pthread_mutex_lock(&table->lock);
    if (ticket > name->ticket) {
        name->ticket = ticket;
        bool is_news = !family_equal(name->family, family);
        /* A change that was undone is no news, but a call that fell between must try again. */
        if (is_news || (family && family->revision != name->family->revision)) {
            spare = name->family;
            name->family = family;
            *table->serial = new_serial();
        }
        if (is_news) {
            name->has_news = true;
        }
    }
    pthread_mutex_unlock(&table->lock);
    family_release(spare);
}
