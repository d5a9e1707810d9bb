/*
 * Looking inside a cache. Nothing here writes, calls the driver or runs cached code.
 *
 * Structs that the library hands out by pointer belong to it and may grow at the end. Unless said
 * otherwise they stay valid until the cache closes. Their text comes from files, so escape it
 * before it reaches a terminal or generated code.
 */
#ifndef TILECACHE_INSPECT_H
#define TILECACHE_INSPECT_H

#include <tilecache.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Listing ---- */

/* Any status but TC_OK ends the listing and is returned from it. */
typedef tc_status (*tc_entry_visitor)(const tc_entry *entry, void *context);

/*
 * Visits the entries of `name`, even an ambiguous one, or of the whole cache if it is NULL, sorted
 * by name and then id. A name with no entries is NO_MATCH. What cannot be read is logged as a
 * warning and left out; if it was in a cache of ours, the listing goes on and then fails.
 */
TC_API tc_status tc_list(tc_cache *cache, const char *name, tc_entry_visitor visit, void *context);

/* ---- Describing an entry ---- */

typedef struct tc_entry_info {
    const char *name;
    const char *id;        /* 32 hex digits */
    const char *signature; /* in canonical form */
    const char *assumed;   /* what the signature assumes rather than knows, or NULL */
    const char *abi;       /* how the binary is called, such as "call" */
    const char *launch;    /* the ABI's launch description, such as the prototype of call() */
    const char *target; /* "host", or GPU targets joined by commas: "sm_90a,compute_80", "gfx942" */
    const char *cpu;    /* what the host code was built for ("x86_64"), or NULL if none */
    const char *producer;    /* such as "tilelang", or NULL */
    const char *key;         /* the producer's own key, or NULL */
    const char *config;      /* a JSON object of tuning parameters, or NULL */
    const char *refusal;     /* why tc_load will refuse the entry on any machine, or NULL */
    const char *binary_path; /* absolute */
    uint64_t binary_offset;  /* in the bundle at that path; 0 if the binary is the whole file */
    uint64_t binary_size;
    int64_t created; /* seconds since 1970 */
    int32_t is_default;
    int32_t has_source;
    int32_t is_filed; /* a person chose the name; 0 for an entry read in a producer's cache */
} tc_entry_info;

/* What is known of an entry without reading its code. */
TC_API const tc_entry_info *tc_entry_describe(const tc_entry *entry);

/* The source kept with the entry, as a string to free(). NO_MATCH if there is none. */
TC_API tc_status tc_entry_source(const tc_entry *entry, char **source);

typedef enum tc_param_kind {
    TC_PARAM_TENSOR = 1,
    TC_PARAM_POINTER = 2, /* memory of unknown shape */
    TC_PARAM_INT = 3,
    TC_PARAM_FLOAT = 4
} tc_param_kind;

typedef enum tc_role {
    TC_ROLE_UNKNOWN = 0,
    TC_ROLE_IN = 1,
    TC_ROLE_OUT = 2,
    TC_ROLE_INOUT = 3
} tc_role;

typedef struct tc_param_info {
    const char *name;
    tc_param_kind kind;
    tc_role role;
    tc_dtype dtype; /* all zero for an untyped pointer */
    int32_t ndim;
    const char *shape[TC_MAX_RANK];   /* each dimension as an expression: "1024", "b + 1" */
    const char *strides[TC_MAX_RANK]; /* likewise; all NULL if compact */
    int32_t is_optional;
    int32_t is_zeroed;
} tc_param_info;

/* The parameter that `args[index]` stands for, or NULL past the last. */
TC_API const tc_param_info *tc_entry_param(const tc_entry *entry, size_t index);

typedef struct tc_symbol_info {
    const char *name;
    tc_dtype dtype;
    int32_t is_param; /* an integer parameter bears this name */
    int32_t is_free;  /* no tensor or parameter determines it, so it always follows as an integer */
} tc_symbol_info;

/* The signature's symbols in the order in which they follow the parameters; NULL past the last. */
TC_API const tc_symbol_info *tc_entry_symbol(const tc_entry *entry, size_t index);

typedef struct tc_measurement_info {
    const char *gpu_model; /* NULL if not known, or on the host */
    const char *target;    /* "sm_90" or "host" */
    const int64_t *point;  /* every tensor's dimensions and every integer parameter, in order */
    size_t point_size;     /* 0 if not known */
    int64_t latency_ns;
    const char *details; /* a JSON object that the measurer supplied, or NULL */
} tc_measurement_info;

/* One of the entry's timings, or NULL past the last. */
TC_API const tc_measurement_info *tc_entry_measurement(const tc_entry *entry, size_t index);

/* Writes the name that signatures use, such as "f16". */
#define TC_DTYPE_NAME_SIZE 32
TC_API void tc_dtype_name(tc_dtype dtype, char name[TC_DTYPE_NAME_SIZE]);

/* Reads any name of a dtype that a signature takes. Another is ARGUMENT. */
TC_API tc_status tc_dtype_from_name(const char *name, tc_dtype *dtype);

/* ---- Making up arguments ---- */

typedef struct tc_symbol_value {
    const char *name;
    int64_t value;
} tc_symbol_value;

/*
 * Completes a partly known call, for tools that allocate arguments. `args` is NULL or has one item
 * per parameter, any of which may be none; only the tensors and integers among them are used.
 * `given` adds symbols by name, and names that the entry lacks are ignored. Strides left open are
 * compact. Fills one `shapes` item per parameter (zeroed for all but tensors) and one `values` item
 * per symbol; an integer parameter that is left open and that nothing depends on gets 0.
 * Fails with NO_MATCH if what is known contradicts the signature, and with ARGUMENT, naming the
 * symbols, if it is not enough.
 */
TC_API tc_status tc_entry_solve(const tc_entry *entry, const tc_arg *args,
                                const tc_symbol_value *given, size_t ngiven, tc_shape *shapes,
                                int64_t *values);

/* ---- Coverage ---- */

/* Calls that differ in one symbol. Start from TC_SWEEP_INIT. */
typedef struct tc_sweep {
    uint32_t size;
    uint32_t reserved;
    const char *signature;        /* of the calls; its constraints are ignored */
    const tc_symbol_value *given; /* the other symbols, and the optional parameters to pass */
    size_t ngiven;
    const char *symbol; /* the one that varies, or NULL */
    int64_t first;
    int64_t step;
    size_t count;
} tc_sweep;

/* clang-format off */
#define TC_SWEEP_INIT {sizeof(tc_sweep), 0, NULL, NULL, 0, NULL, 0, 1, 1}
/* clang-format on */

#define TC_GAP_WORDS(count) (((count) + 63) / 64)

/*
 * Finds the calls of a sweep for which tc_lookup would fail, much faster than by asking it. The
 * cache must have been opened with a target. The calls pass aligned tensors and enough workspace.
 * `gaps` has TC_GAP_WORDS(count) items; bit i % 64 of item i / 64 is set if call i would fail.
 * Returns OK if none would, and else NO_MATCH with the lookup's message for the first. After any
 * other status, as for an ambiguous name or a variant that cannot be read, `gaps` means nothing.
 */
TC_API tc_status tc_find_gaps(tc_cache *cache, const char *name, const tc_sweep *sweep,
                              uint64_t *gaps);

/* ---- Counters, of a cache that is TC_OPEN_COUNT ---- */

/* Start from TC_COUNTERS_INIT. Each count is exact, but they are not read at one instant. */
typedef struct tc_counters {
    uint32_t size;
    uint32_t reserved;
    uint64_t hits;     /* lookups that gave an entry; dispatches and steps that got a kernel */
    uint64_t misses;   /* those that did not, for whatever reason */
    uint64_t loads;    /* one for each entry and device */
    uint64_t launches; /* that succeeded, alone or as a step of a sequence */
} tc_counters;

/* clang-format off */
#define TC_COUNTERS_INIT {sizeof(tc_counters), 0, 0, 0, 0, 0}
/* clang-format on */

/*
 * The counts for `name` as callers spell it, even one that the cache lacks, or with NULL for the
 * whole cache. Reads no file. Fails with ARGUMENT if the cache does not count.
 */
TC_API tc_status tc_cache_counters(tc_cache *cache, const char *name, tc_counters *counters);

/* The same for one variant, which has no misses. */
TC_API tc_status tc_entry_counters(const tc_entry *entry, tc_counters *counters);

/* ---- History and health ---- */

/* A revision that cannot be read has only its number, and the action "damaged". */
typedef struct tc_revision_info {
    int64_t number;     /* from 1 */
    int64_t created;    /* seconds since 1970 */
    const char *action; /* such as "add", "append", "replace", "remove" or "rollback" */
    int64_t base;       /* the revision that this one changed or restored; 0 is the empty name */
    size_t added;
    size_t removed;
} tc_revision_info;

/* `revision` is valid during the call only. */
typedef tc_status (*tc_revision_visitor)(const tc_revision_info *revision, void *context);

/* Visits the revisions of `name`, newest first. NO_MATCH if no cache of ours has any. */
TC_API tc_status tc_list_revisions(tc_cache *cache, const char *name, tc_revision_visitor visit,
                                   void *context);

/* `subject` is a name, with "@id" after it for an entry, or a path. `problem` is NULL if OK. */
typedef void (*tc_verify_visitor)(const char *subject, tc_status status, const char *problem,
                                  void *context);

/*
 * Reads and checks every file that the current entries of every layer need, and reports on each
 * entry and on whatever could not be read as one. Returns the first problem's status.
 */
TC_API tc_status tc_verify(tc_cache *cache, tc_verify_visitor visit, void *context);

/*
 * Makes the checks of tc_load that need no GPU and run no code: of the entry's ABI, CPU, content,
 * permissions, mount and stack. Fails as tc_load would, with UNSUPPORTED, CORRUPT, UNTRUSTED or IO.
 */
TC_API tc_status tc_check_load(const tc_entry *entry);

#ifdef __cplusplus
}
#endif

#endif
