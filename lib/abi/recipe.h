/*
 * How to launch the kernels of a cubin. docs/signatures.md describes the text:
 *
 *     scale<<<ceildiv(n, 256), 256>>>(x, y, n)
 */
#ifndef TC_ABI_RECIPE_H
#define TC_ABI_RECIPE_H

#include "device/module.h"
#include "device/tensor_map.h"
#include "model/signature.h"

enum { MAX_RECIPE_STEPS = 64, MAX_RECIPE_ARGUMENTS = 256, MAX_RECIPE_MAPS = 32 };

enum ingredient_kind { INGREDIENT_WORD, INGREDIENT_VALUE, INGREDIENT_TENSOR_MAP };

/* One argument of a kernel. */
struct ingredient {
    enum ingredient_kind kind;
    size_t size; /* in bytes */
    size_t slot; /* of a word */
    const char *name;

    const struct expr *value;
    tc_dtype dtype;

    const struct param *tensor;
    uint32_t box[TENSOR_MAP_MAX_RANK]; /* in the order of the tensor's axes */
    int swizzle_bytes;
};

struct recipe_step {
    const char *kernel;
    const struct expr *extents[EXTENT_COUNT];
    bool has_cluster;
    bool is_cooperative;
    bool is_programmatic;
    struct ingredient *arguments;
    size_t argument_count;

    /* Set by loading. */
    struct gpu_launch launch;
    unsigned varying_extents; /* a bit for each that the launch does not hold already */
};

struct recipe {
    struct recipe_step *steps;
    size_t step_count;
    int device; /* set by loading */
};

/* Bad text is TC_ERROR_ARGUMENT. */
tc_status recipe_parse(const char *text, const struct signature *signature, struct arena *arena,
                       struct recipe *recipe);

/* The canonical text. Ids hash it, so it must never change for the same input. */
const char *recipe_print(const struct recipe *recipe, struct arena *arena);

/* Launches a loaded recipe, as an ABI's `launch_into` does. */
tc_status recipe_run(const struct recipe *recipe, const struct frame *frame,
                     const struct gpu_queue *queue);

static inline bool recipe_is_number(const struct expr *expr, int64_t number)
{
    return expr->operation == EXPR_NUMBER && expr->number == number;
}

#endif
