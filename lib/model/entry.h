/* All that is known of one kernel, whatever its source and its ABI. */
#ifndef TC_MODEL_ENTRY_H
#define TC_MODEL_ENTRY_H

#include <stdatomic.h>

#include "base/digest.h"
#include "base/hash.h"
#include "model/counters.h"
#include "model/fast_check.h"
#include "model/nearest.h"
#include "model/target.h"

/* Where in a bundle an artifact lies. The bundle owns the digest and the descriptor. */
struct packing {
    const struct digest *digest; /* NULL for an artifact that is a file of its own */
    uint64_t offset;
    int fd;
    bool is_signed; /* a trusted key vouches for the digest */
};

/* A file that an entry refers to, and what it must hold. */
struct artifact {
    const char *path; /* NULL if there is none */
    uint64_t size;
    struct hash hash;
    const char *sha256; /* from a producer's manifest, or NULL */
    struct packing packed;
};

enum {
    MAX_POINT_SIZE = MAX_PARAMS * TC_MAX_RANK,
    MAX_MEASUREMENTS = 32768,
    MAX_LAUNCH_TEXT = 128 * 1024
};

struct tc_entry {
    tc_entry_info info;
    struct arena arena; /* holds the entry and all that it points to */
    struct hash id;
    bool may_have_former_id; /* release 0.1 may have read the same files as another entry */
    const char *former_id;   /* found only for a search by id */
    const struct signature *signature;
    const char *implied;  /* see implied.h; sealing applies it. NULL until it has been worked out */
    const char *obstacle; /* found with that: why no call could ever launch, or NULL */
    const struct fast_check *fast_check; /* made by sealing */
    struct target target;
    struct artifact binary;
    struct artifact source;
    struct artifact source_sequel; /* where a producer keeps the source in two files */
    struct measurement *measurements;
    size_t measurement_count;
    uint32_t *measurement_table; /* finds one by its conditions, once there are many */
    struct hash record;          /* the object that it was read from; zero for a producer's */

    /*
     * Made by sealing. Entries with the same hash take any call to the same point, and have their
     * measurements at the same points, in the same places of their groups.
     */
    struct measurement_groups measurement_groups;
    struct hash measured_conditions;

    /*
     * Where it came from. The source stays open while the entry's variant set lasts, and for good
     * once the entry is handed out. Otherwise neither it nor the artifacts' packing may be used.
     */
    struct layer *layer;
    struct source *origin;

    /*
     * Set when the entry is retained, which happens before a cache hands it out. The original is
     * the first that was retained with this code, and has the kernels and the counters.
     */
    tc_entry *original;
    tc_entry *next_retained;

    /* Only these change once a cache has handed the entry out. */
    tc_cache *cache;
    _Atomic(tc_entry *) retained_code; /* what retain_entry gave for each likeness, or NULL */
    _Atomic(tc_entry *) retained_description;
    _Atomic(tc_kernel *) kernels;
    struct counters counters;
};

/* NULL if memory runs out. The caller fills it in, then seals it. */
tc_entry *entry_new(void);
void entry_free(tc_entry *entry);

tc_status entry_set_signature(tc_entry *entry, const char *text, const char *refinement);

/* Too long a launch description is TC_ERROR_ARGUMENT. */
tc_status entry_check_launch(const char *launch);

/* Copies `info`, replacing any measurement for the same model, target and point. */
tc_status entry_add_measurement(tc_entry *entry, const tc_measurement_info *info);
tc_status entry_copy_measurements(tc_entry *to, const tc_entry *from);

/* Whether it has one for the same model, architecture and point. */
bool entry_has_measurement(const tc_entry *entry, const struct measurement *like);

#define ABI_TARGET_SEPARATOR " for "

/*
 * The ABI as records and ids spell it, or NULL if memory runs out. Release 0.1 fails a whole name
 * over a target that it does not know, but passes over an ABI that it does not know. So an AMD
 * target is made part of the ABI's name, as in "call for gfx942".
 */
const char *entry_stored_abi(const tc_entry *entry, struct arena *arena);

/* Works out the id, and the parts of `info` that follow from the other fields. */
tc_status entry_seal(tc_entry *entry);

/* The point that measurements record for a call: its dimensions and integers. Returns its size. */
size_t entry_point(const tc_entry *entry, const int64_t *words, int64_t point[MAX_POINT_SIZE]);

#endif
