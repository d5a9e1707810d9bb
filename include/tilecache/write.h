/*
 * Changing a cache. A change collects edits to one name, and commits them as one revision:
 *
 *     tc_begin_change(path, "matmul", TC_WRITE_APPEND, &change);
 *     tc_change_add_file(change, &file, id);
 *     tc_commit_change(change, NULL);
 *     tc_free_change(change);
 *
 * Any number of processes and threads may write at once, each with a change of its own. A reader
 * sees a revision whole or not at all, and a revision is on disk when the commit returns.
 * These calls block, and never run the code that they store.
 */
#ifndef TILECACHE_WRITE_H
#define TILECACHE_WRITE_H

#include <tilecache.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TC_ID_SIZE 33        /* 32 hex digits and a terminator */
#define TC_MAX_NAME_SIZE 200 /* in bytes, without a terminator */

typedef struct tc_change tc_change;

typedef enum tc_write_mode {
    TC_WRITE_NEW = 0,    /* fail with NAME_IN_USE rather than put new code beside other code */
    TC_WRITE_APPEND = 1, /* keep what the name holds */
    TC_WRITE_REPLACE = 2 /* drop what the name holds; with nothing added, this removes the name */
} tc_write_mode;

/*
 * Starts a change to one name. `path` is as for tc_open_cache; of several layers, the first is
 * written, and the others must exist. The cache is created when something is first stored, unless
 * the directory holds other files. A name is up to 200 bytes of UTF-8 with no control character,
 * and does not start with '@'.
 */
TC_API tc_status tc_begin_change(const char *path, const char *name, tc_write_mode mode,
                                 tc_change **change);

/* Start from TC_KERNEL_FILE_INIT. Only `path` and `signature` are required. */
typedef struct tc_kernel_file {
    uint32_t size;
    uint32_t reserved;
    const char *path;
    const char *signature;
    const char *launch;      /* how to launch device code, or which function to call and how */
    const char *target;      /* for a library that uses a GPU but holds no device code: "sm_90" */
    const char *source_path; /* a text file to keep with the entry */
    const char *config;      /* a JSON object of tuning parameters */
} tc_kernel_file;

/* clang-format off */
#define TC_KERNEL_FILE_INIT {sizeof(tc_kernel_file), 0, NULL, NULL, NULL, NULL, NULL, NULL}
/* clang-format on */

/* Stores a compiled kernel, mending a damaged copy if there is one. `id` may be NULL. */
TC_API tc_status tc_change_add_file(tc_change *change, const tc_kernel_file *file,
                                    char id[TC_ID_SIZE]);

/* What a producer did not record. Start from TC_REFINEMENT_INIT; any field may stay NULL. */
typedef struct tc_refinement {
    uint32_t size;
    uint32_t reserved;
    const char *signature; /* additions to it: "out C, X: strides [s, 1] where m % 16 == 0" */
    const char *grid;      /* for grid_x, grid_y and grid_z: "ceildiv(m, 64), ceildiv(n, 64)" */
    const char *config;    /* a JSON object, in place of the entry's own */
} tc_refinement;

/* clang-format off */
#define TC_REFINEMENT_INIT {sizeof(tc_refinement), 0, NULL, NULL, NULL}
/* clang-format on */

/*
 * Copies an entry of any open cache, with its source, config and measurements. `refinement` and
 * `id` may be NULL.
 */
TC_API tc_status tc_change_add_entry(tc_change *change, const tc_entry *entry,
                                     const tc_refinement *refinement, char id[TC_ID_SIZE]);

/*
 * Removes an entry, or makes it the default, given its whole id. The commit fails with NO_MATCH if
 * the name turns out not to hold it.
 */
TC_API tc_status tc_change_remove(tc_change *change, const char *id);
TC_API tc_status tc_change_set_default(tc_change *change, const char *id);

/* Start from TC_MEASUREMENT_INIT. The fields mean what they do in tc_measurement_info. */
typedef struct tc_measurement {
    uint32_t size;
    uint32_t reserved;
    const char *gpu_model;
    const char *target;
    const int64_t *point;
    size_t point_size;
    int64_t latency_ns;
    const char *details;
} tc_measurement;

/* clang-format off */
#define TC_MEASUREMENT_INIT {sizeof(tc_measurement), 0, NULL, NULL, NULL, 0, 0, NULL}
/* clang-format on */

/* Records a timing of entry `id`, in place of any for the same model, target and point. */
TC_API tc_status tc_change_measure(tc_change *change, const char *id,
                                   const tc_measurement *measurement);

/*
 * Applies the edits to the name as it now stands. `revision` may be NULL; it gets the new
 * revision's number, or 0 if the name already was as asked. Fails with NAME_IN_USE, or with
 * ARGUMENT if the variants would disagree in their parameters' order, kinds or roles.
 */
TC_API tc_status tc_commit_change(tc_change *change, int64_t *revision);

/* Frees a change, committed or not. Accepts NULL. */
TC_API void tc_free_change(tc_change *change);

/* How to sign a bundle. Start from TC_SIGNER_INIT. */
typedef struct tc_signer {
    uint32_t size;
    uint32_t reserved;
    const char *secret_key;                   /* the text of a minisign secret key file */
    const char *(*passphrase)(void *context); /* called once, if that key is encrypted */
    void *context;
} tc_signer;

/* clang-format off */
#define TC_SIGNER_INIT {sizeof(tc_signer), 0, NULL, NULL, NULL}
/* clang-format on */

#define TC_BUNDLE_COMMENT_SIZE 96

/*
 * Writes entries of open caches to a bundle, one file that tc_open_cache reads in place. Each keeps
 * its name, source, measurements and standing as the default. The same entries give the same bytes,
 * in whatever order. Unless `signer` is NULL, it also writes a signature, to `path` and ".minisig".
 * `comment` may be NULL; it gets the trusted comment that a signature of this bundle must have.
 * Replaces only a bundle or an empty file. Fails with AMBIGUOUS if entries share a name but were
 * not filed as variants in one cache, and with ARGUMENT for a bad key or passphrase.
 */
TC_API tc_status tc_write_bundle(const char *path, const tc_entry *const *entries, size_t count,
                                 const tc_signer *signer, char comment[TC_BUNDLE_COMMENT_SIZE]);

#define TC_ROLLBACK_PREVIOUS (-1)

/*
 * Makes `name` what it was at revision `to`, as a new revision. TC_ROLLBACK_PREVIOUS undoes the
 * latest change, and used again, the one before. NO_MATCH if there is nothing to go back to, or
 * tc_gc has deleted its files.
 */
TC_API tc_status tc_rollback(const char *path, const char *name, int64_t to, int64_t *revision);

enum {
    TC_GC_BY_SIZE = 1, /* heed max_size */
    TC_GC_BY_AGE = 2,  /* heed max_age */
    TC_GC_EVICT = 4,   /* current entries may go too */
    TC_GC_DRY_RUN = 8  /* report what would go, and write nothing */
};

/* Something that goes. It is valid during the visit. */
typedef struct tc_gc_item {
    const char *kind; /* "leftover", "builds", "unused", "revision" or "entry" */
    const char *name; /* of a revision or an entry, or NULL */
    const char *id;   /* of an entry, or NULL */
    int64_t revision; /* the last that needed the files, or 0 */
    uint64_t size;    /* in bytes */
    int64_t time;     /* what its age counts from, in seconds since 1970 */
} tc_gc_item;

typedef void (*tc_gc_visitor)(const tc_gc_item *item, void *context);

/* Start from TC_GC_OPTIONS_INIT. */
typedef struct tc_gc_options {
    uint32_t size;
    uint32_t flags;
    uint64_t max_size;   /* of all the cache's files together, in bytes */
    int64_t max_age;     /* in seconds; a revision's counts from when it was superseded */
    int64_t keep_age;    /* spares revisions replaced this recently, but none that it evicts */
    tc_gc_visitor visit; /* may be NULL */
    void *context;
} tc_gc_options;

/* clang-format off */
#define TC_GC_OPTIONS_INIT {sizeof(tc_gc_options), 0, 0, 0, 0, NULL, NULL}
/* clang-format on */

typedef struct tc_gc_result {
    uint64_t size_before;
    uint64_t size_after;
} tc_gc_result;

/*
 * Frees disk space in a cache. Dead writers' files go first, then the tuner's builds, then the
 * files of old revisions, oldest first, and with TC_GC_EVICT current entries. It is safe beside
 * readers, writers and other collectors, and if killed. A reader that still sees a collected
 * revision keeps what it has loaded, and moves to the latest if it needs more; see keep_age.
 * NO_MATCH if the cache stays over max_size; CORRUPT, with no object deleted, if a name cannot be
 * read. `path` is as for tc_begin_change, and `result` may be NULL.
 */
TC_API tc_status tc_gc(const char *path, const tc_gc_options *options, tc_gc_result *result);

/* One thing that was done. It is valid during the visit. */
typedef struct tc_repair_item {
    const char *name;
    const char *id;      /* of an entry, or NULL if the name's revisions were damaged */
    const char *action;  /* "set aside" for an entry; "restored from its index" or "emptied" */
    const char *problem; /* what was wrong */
    const char *kept;    /* where the damaged file now is, or NULL */
    int64_t revision;    /* that made the repair */
} tc_repair_item;

typedef void (*tc_repair_visitor)(const tc_repair_item *item, void *context);

/*
 * Removes damaged entries from their names, as a revision of each, and rebuilds every index.
 * Damaged objects are moved to .damaged in the cache. If a name cannot be repaired, the others
 * still are, and its error is returned. `path` is as for tc_begin_change, and `visit` may be NULL.
 */
TC_API tc_status tc_repair(const char *path, tc_repair_visitor visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
