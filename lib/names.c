#include "names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct known_name *)a)->text, ((const struct known_name *)b)->text);
}

static void free_name(void *name)
{
    family_free(((struct known_name *)name)->family);
    free(name);
}

void name_table_start(struct name_table *table)
{
    *table = (struct name_table){PTHREAD_MUTEX_INITIALIZER, NULL};
}

void name_table_free(struct name_table *table)
{
    tdestroy(table->tree, free_name);
    pthread_mutex_destroy(&table->lock);
}

const struct known_name *name_table_find(struct name_table *table, const char *text)
{
    const struct known_name wanted = {.text = text};
    pthread_mutex_lock(&table->lock);
    const struct known_name **found = tfind(&wanted, &table->tree, compare_names);
    const struct known_name *name = found ? *found : NULL;
    pthread_mutex_unlock(&table->lock);
    return name;
}

const struct known_name *name_with_text(const char *text)
{
    return (const struct known_name *)text - 1;
}

tc_status name_table_add(struct name_table *table, const char *text, struct family *family,
                         const struct known_name **name)
{
    size_t size = strlen(text) + 1;
    struct known_name *added = malloc(sizeof *added + size);
    if (!added) {
        family_free(family);
        return fail_no_memory();
    }
    *added = (struct known_name){.text = memcpy(added + 1, text, size), .family = family};

    pthread_mutex_lock(&table->lock);
    const struct known_name **found = tsearch(added, &table->tree, compare_names);
    *name = found ? *found : NULL;
    pthread_mutex_unlock(&table->lock);

    if (*name != added) {
        free_name(added);
    }
    return *name ? TC_OK : fail_no_memory();
}
