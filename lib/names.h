/* The names that a cache has read. An item lasts as long as the table; only its tally changes. */
#ifndef TC_NAMES_H
#define TC_NAMES_H

#include <pthread.h>

#include "sources/family.h"

struct known_name {
    const char *text;
    struct family *family; /* NULL if there was no such name */
    struct tally tally;    /* of misses; the entries count the rest */
};

struct name_table {
    pthread_mutex_t lock;
    void *tree; /* for tsearch */
};

void name_table_start(struct name_table *table);
void name_table_free(struct name_table *table);

/* NULL if it has not been read. */
const struct known_name *name_table_find(struct name_table *table, const char *text);

/* Given the very pointer that is an item's `text`. */
const struct known_name *name_with_text(const char *text);

/* Takes the family over, whatever the result. If the name is known already, that stands. */
tc_status name_table_add(struct name_table *table, const char *text, struct family *family,
                         const struct known_name **name);

#endif
