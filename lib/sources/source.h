/*
 * Where entries come from: the directory or the bundle that stood at a layer's path at some time.
 *
 * Threads share a source, and count their references to it through its layer.
 */
#ifndef TC_SOURCES_SOURCE_H
#define TC_SOURCES_SOURCE_H

#include <stdatomic.h>

#include "base/os.h"
#include "sources/search.h"

struct layer;

/* All but `search` may be NULL. */
struct source_type {
    bool is_ours; /* so that damage to it is our failure, and not just a producer's leftovers */
    tc_status (*search)(struct source *source, struct search *search);

    /* NULL if the type's variant sets come with all their entries. */
    tc_status (*read_entry)(const struct source *source, const struct variant_ref *ref,
                            tc_entry **entry);

    /* Given an artifact with its hash and size, says where it lies. It may point to `path`. */
    tc_status (*locate)(const struct source *source, struct artifact *artifact,
                        char path[PATH_MAX]);

    /* Fails if it lacks a part that `earlier` has had. That is itself, or was at the same path. */
    tc_status (*check_whole)(struct source *source, const struct source *earlier);

    /* Checks the permissions of what gives a name its variants, and of a record unless NULL. */
    tc_status (*check_permissions)(struct source *source, const char *name,
                                   const struct hash *record);

    void (*close)(struct source *source);
};

struct source {
    const struct source_type *type;
    struct layer *layer;
    const char *path;            /* with all links followed */
    struct hash identity;        /* another source with the same one would give the same answers */
    bool is_missing;             /* the cache in the user's home need not exist yet */
    atomic_bool has_had_entries; /* a directory of other files is no producer's cache until then */
    struct bundle *bundle;
    struct store *store;

    /* If a bundle could not be read, another file is worth taking, even with the same table. */
    struct hash file_identity;
    atomic_bool has_failed;

    /* The layer's lock guards these. */
    size_t holder_count;
    struct source *older;
};

extern const struct source_type producer_source;
extern const struct source_type vacant_source; /* an empty directory */

/*
 * Opens what the layer's path now leads to. If the layer has trusted keys, that must be a bundle
 * which one of them signed.
 */
tc_status source_open(struct layer *layer, bool may_be_missing, struct source **source);

/* Accepts NULL. */
void source_close(struct source *source);

/* Passes on the outcome of reading an object. */
tc_status source_note_outcome(struct source *source, tc_status status);

#endif
