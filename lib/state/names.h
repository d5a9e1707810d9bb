/*
 * The names that a cache has read.
 *
 * A known_name is made when a name is first asked for, even if no layer has it, and lasts until the
 * cache closes. Its variant set does not: a refresh puts a new one in its place. So a reader takes
 * a reference with name_table_hold, and the last to release a set frees it. Entries that must
 * outlive their set move to the name's retained entries.
 */
#ifndef TC_STATE_NAMES_H
#define TC_STATE_NAMES_H

#include <pthread.h>

#include "sources/variant_set.h"

struct known_name {
    const char *text;         /* which follows the struct */
    struct known_name *older; /* in the table */
    struct retained_entries retained;
    struct counters counters;          /* of misses; the entries count the rest */
    atomic_bool has_unreported_change; /* it has changed since tc_refresh last said so */

    /* The table's lock guards these. */
    struct variant_set *set; /* NULL if there was no such name */
    uint64_t ticket;         /* of the reading that gave it */

    size_t length; /* of the text, and next to it */
};

struct name_table {
    _Atomic(uint64_t) *serial;
    _Atomic(uint64_t) last_ticket;
    _Atomic(struct known_name *) newest;
    pthread_mutex_t lock;
    void *tree; /* for tsearch */
};

/* Sets `serial`, now and whenever a name changes, to a value that is new in this process. */
void name_table_start(struct name_table *table, _Atomic(uint64_t) *serial);
void name_table_free(struct name_table *table);

/* NULL if it has not been read. */
struct known_name *name_table_find(struct name_table *table, const char *text);

/* Given the very pointer that is an item's `text`. */
static inline struct known_name *name_with_text(const char *text)
{
    return (struct known_name *)text - 1;
}

/* Takes the variant set over, whatever the result. If the name is known already, that stands. */
tc_status name_table_add(struct name_table *table, const char *text, struct variant_set *set,
                         struct known_name **name);

/* The name's present variant set, or NULL. Give it back with variant_set_release. */
struct variant_set *name_table_hold(struct name_table *table, const struct known_name *name);

/* Take one before reading a name again, so that a slow reading cannot undo a later one. */
uint64_t name_table_ticket(struct name_table *table);

/* Takes the variant set over, which may be NULL, and serves it unless it is what the name has. */
void name_table_replace(struct name_table *table, struct known_name *name, uint64_t ticket,
                        struct variant_set *set);

#endif
