/*
 * Gathers what an entry's code implies, for model/implied.h. ABIs and producers describe each
 * launch and tensor map in the language of signatures, and this holds them against the limits of
 * cuda.h.
 *
 * A limit that the signature already ensures is dropped, and so is one whose text does not parse:
 * the driver then has the last word. A `condition` is 1 where the launch is made and else 0, or is
 * NULL if it always is. Running out of memory is reported once, at the end.
 */
#ifndef TC_ABI_FINDINGS_H
#define TC_ABI_FINDINGS_H

#include "base/cubin.h"
#include "base/json.h"
#include "device/module.h"
#include "device/tensor_map.h"
#include "model/entry.h"
#include "model/implied.h"

struct findings {
    tc_entry *entry;
    struct arena arena; /* for texts on their way in */
    json_t *facts;
    struct range ranges[FRAME_WORDS]; /* of the symbols */
    bool is_conditional;              /* the latest launch is made only for some calls */
    const char *obstacle;             /* why no call could ever launch, or NULL */
};

void findings_start(tc_entry *entry, struct findings *findings);

/* Sets the entry's `implied`, and frees the rest. With `status` it passes a failure on. */
tc_status findings_finish(struct findings *findings, tc_status status);

/* `key` is one of implied.h, and `param` is NULL for a fact about the whole entry. */
void findings_note(struct findings *findings, const char *key, const struct param *param,
                   json_t *value);

/* `value` must lie in `range`. `subject` says what it is, as in "argument 2 of scale". */
void findings_need_range(struct findings *findings, const char *condition, const char *value,
                         struct range range, const char *subject);
void findings_need_multiple(struct findings *findings, const char *condition, const char *value,
                            const char *divisor, const char *subject);

struct launch_outline {
    const char *kernel;
    const char *condition;
    const char *extents[EXTENT_COUNT]; /* NULL for one that is not known, or for no cluster */
    const struct cubin_kernel *facts;  /* may be NULL */
    bool skips_empty_grid;
};

/* Returns the condition under which it has work to do. */
const char *findings_add_launch(struct findings *findings, const struct launch_outline *launch);

/* The innermost axis comes first. Whatever is not known is NULL. */
struct map_outline {
    const char *tensor;
    const char *condition; /* under which it is made */
    const char *is_used;   /* the condition under which it must not be empty */
    int element_type;
    size_t rank;
    const char *shape[TENSOR_MAP_MAX_RANK];
    const char *strides[TENSOR_MAP_MAX_RANK]; /* in bytes */
    bool has_idle_strides_settled;            /* as tensor_map_encode does it */
};

void findings_add_map(struct findings *findings, const struct map_outline *map);

/* The condition that both hold. Either may be NULL. */
const char *findings_both(struct findings *findings, const char *a, const char *b);

#endif
