/*
 * What gc knows of a cache: every stored file, and which entries need it.
 *
 * It is built in steps. inventory_list finds the files, inventory_mark counts their users, and
 * inventory_date finds out since when the others have been unused. gc then chooses what is to go,
 * and inventory_sweep deletes it. Only that last step writes.
 */
#ifndef TC_SOURCES_STORE_INVENTORY_H
#define TC_SOURCES_STORE_INVENTORY_H

#include "sources/store/record.h"

/* When something happened. Times are in seconds, so `order` tells apart those that are equal. */
struct moment {
    int64_t time;
    int64_t order;
};

/* One file. An object that has been moved aside may have several. */
struct stored_file {
    struct hash hash;
    const char *path;
    uint64_t size;
    struct timespec written;
    bool is_aside;

    size_t users; /* current entries */
    bool is_pinned;
    const char *name;      /* the last that gave it up, or NULL */
    int64_t revision;      /* the last of that name to need it */
    struct moment retired; /* when that revision ended; with no name, when the file was written */

    const struct live_entry *last_user; /* whose eviction frees it, or NULL */
    bool will_be_deleted;
    bool is_gone;
};

/* A current entry. */
struct live_entry {
    const char *name;
    struct variant_ref ref;
    struct references references;
    struct moment created;
    enum { ENTRY_STAYS, ENTRY_IS_CHOSEN, ENTRY_IS_REMOVED } fate;
};

/* It starts zeroed, but for its root. Free its arena. */
struct object_inventory {
    const char *root;
    struct arena arena;
    struct stored_file *files; /* sorted by hash */
    size_t file_count;
    struct live_entry *live_entries;
    size_t live_entry_count;
    int64_t revisions_seen;
    bool is_sweeping;
};

tc_status inventory_list(struct object_inventory *inventory);

/* Finds the pins, users and live entries as they now are. Fails if any name cannot be read. */
tc_status inventory_mark(struct object_inventory *inventory);

/* Finds when each object was given up. */
tc_status inventory_date(struct object_inventory *inventory);

/* Deletes the doomed files that nobody turns out to need, and puts back any other that is aside. */
tc_status inventory_sweep(struct object_inventory *inventory);

/* The next file with that hash, or NULL. Start with `previous` NULL. */
struct stored_file *inventory_find(const struct object_inventory *inventory,
                                   const struct hash *hash, struct stored_file *previous);

int moment_compare(const struct moment *a, const struct moment *b);

#endif
