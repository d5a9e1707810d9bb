/*
 * How to launch the kernels of a cubin. docs/signatures.md describes the text:
 *
 *     scale<<<ceildiv(n, 256), 256>>>(x, y, n)
 */
#ifndef TC_ABI_CUBIN_DESCRIPTION_H
#define TC_ABI_CUBIN_DESCRIPTION_H

#include "device/module.h"
#include "device/tensor_map.h"
#include "model/signature.h"

enum { MAX_LAUNCH_STEPS = 64, MAX_STEP_ARGUMENTS = 256, MAX_STEP_MAPS = 32 };

enum argument_kind { ARGUMENT_WORD, ARGUMENT_VALUE, ARGUMENT_TENSOR_MAP };

/* One argument of a kernel. */
struct kernel_argument {
    enum argument_kind kind;
    size_t size; /* in bytes */
    size_t slot; /* of a word */
    const char *name;

    const struct expr *value;
    tc_dtype dtype;

    const struct param *tensor;
    uint32_t box[TENSOR_MAP_MAX_RANK]; /* in the order of the tensor's axes */
    int swizzle_bytes;
};

struct launch_step {
    const char *kernel;
    const struct expr *extents[EXTENT_COUNT];
    bool has_cluster;
    bool is_cooperative;
    bool is_programmatic;
    struct kernel_argument *arguments;
    size_t argument_count;

    /* Set by loading. */
    struct gpu_launch launch;
    unsigned varying_extents; /* a bit for each that the launch does not hold already */
};

struct launch_description {
    struct launch_step *steps;
    size_t step_count;
    int device; /* set by loading */
};

/* Bad text is TC_ERROR_ARGUMENT. */
tc_status description_parse(const char *text, const struct signature *signature,
                            struct arena *arena, struct launch_description *description);

/* The canonical text. Ids hash it, so it must never change for the same input. */
const char *description_print(const struct launch_description *description, struct arena *arena);

/* Launches a loaded description, as an ABI's `launch_into` does. */
tc_status description_run(const struct launch_description *description, const struct frame *frame,
                          const struct gpu_queue *queue);

static inline bool expr_is_number(const struct expr *expr, int64_t number)
{
    return expr->operation == EXPR_NUMBER && expr->number == number;
}

#endif
