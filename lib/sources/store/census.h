/* Every object in a cache, and who needs it. Only the sweep writes. */
#ifndef TC_SOURCES_STORE_CENSUS_H
#define TC_SOURCES_STORE_CENSUS_H

#include "sources/store/record.h"

/* When something happened. Times are in seconds, so `order` tells apart those that are equal. */
struct moment {
    int64_t time;
    int64_t order;
};

/* One file. An object that has been moved aside may have several. */
struct stored {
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

    bool is_doomed;
    bool is_gone;
};

/* A current entry. */
struct resident {
    const char *name;
    struct member member;
    struct references references;
    struct moment created;
    bool is_evicted;
};

/* It starts zeroed, but for its root. Free its arena. */
struct census {
    const char *root;
    struct arena arena;
    struct stored *files; /* sorted by hash */
    size_t file_count;
    struct resident *residents;
    size_t resident_count;
    int64_t revisions_seen;
    bool is_sweeping;
};

tc_status census_list(struct census *census);

/* Finds the pins, users and residents as they now are. Fails if any name cannot be read. */
tc_status census_mark(struct census *census);

/* Finds when each object was given up. */
tc_status census_date(struct census *census);

/* Deletes the doomed files that nobody turns out to need, and puts back any other that is aside. */
tc_status census_sweep(struct census *census);

/* The next file with that hash, or NULL. Start with `previous` NULL. */
struct stored *census_find(const struct census *census, const struct hash *hash,
                           struct stored *previous);

int moment_compare(const struct moment *a, const struct moment *b);

#endif
