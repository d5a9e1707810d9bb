/*
 * The steps of a launch, as expressions over a signature. docs/binaries.md describes the text:
 *
 *     scale<<<ceildiv(n, 256), 256>>>(x, y, n)
 *
 * A cubin's steps are all launches like this one. A program may also have calls, which lack the
 * chevrons.
 */
#ifndef TC_ABI_DESCRIPTION_DESCRIPTION_H
#define TC_ABI_DESCRIPTION_DESCRIPTION_H

#include "abi/description/device_code.h"
#include "abi/findings.h"

enum {
    MAX_CUBIN_STEPS = 64,
    MAX_PROGRAM_STEPS = 4096,
    MAX_STEP_ARGUMENTS = 256,
    MAX_STEP_MAPS = 32,
    MAX_STEP_MEMBERS = 512, /* of all its structs */
    MAX_STRUCT_DEPTH = 8
};

enum description_kind { DESCRIBES_CUBIN, DESCRIBES_PROGRAM };

enum argument_kind {
    ARGUMENT_WORD,     /* a parameter, a symbol or null, as it lies in the frame */
    ARGUMENT_CONSTANT, /* i32(4), f32(0.5) */
    ARGUMENT_VALUE,    /* i32(n + 1) */
    ARGUMENT_OFFSET,   /* at(x, 4 * n) */
    ARGUMENT_TENSOR_MAP,
    ARGUMENT_STRUCT /* {x, n, f32(0.5)} */
};

struct kernel_argument {
    enum argument_kind kind;
    size_t size;    /* in bytes */
    tc_dtype dtype; /* all zero for an address, a tensor map or a struct */

    size_t slot; /* and name, of a word or of the parameter that an address lies in */
    const char *name;
    int64_t bits;             /* of a constant */
    const struct expr *value; /* or the offset in bytes; NULL for a tensor map that has none */
    struct range range;       /* that a value or an offset must lie in */

    const struct param *tensor; /* of a tensor map: a parameter, or a view of one with no name */
    uint32_t box[TENSOR_MAP_MAX_RANK]; /* in the order of the tensor's axes */
    int swizzle_bytes;

    struct kernel_argument *members; /* of a struct, whose slot counts the step's earlier members */
    size_t member_count;
    size_t offset; /* of a member in its struct */
};

struct launch_step {
    const char *kernel;
    bool is_call; /* so it has no extents */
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
    bool has_new_arguments; /* of a kind that release 0.1 cannot read */
    int device;             /* set by loading */
};

/* Bad text is TC_ERROR_ARGUMENT. */
tc_status description_parse(const char *text, enum description_kind kind,
                            const struct signature *signature, struct arena *arena,
                            struct launch_description *description);

/* The canonical text. Ids hash it, so it must never change for the same input. */
const char *description_print(const struct launch_description *description, struct arena *arena);

/* Launches a cubin's loaded description, as an ABI's `launch_into` does. */
tc_status description_run(const struct launch_description *description, const struct frame *frame,
                          const struct gpu_queue *queue);

/* Holds a launch against what each image records of `kernel`. A misfit is TC_ERROR_ARGUMENT. */
tc_status step_check(const struct launch_step *step, const struct device_code *code,
                     const char *kernel);

/* For a step that has passed that check. A call needs neither `code` nor `kernel`. */
tc_status step_imply(const struct launch_step *step, const struct device_code *code,
                     const char *kernel, struct findings *findings);

tc_status step_load(struct launch_step *step, const struct device *device, cu_module module,
                    const char *kernel);

/* Sets `has_launched` if it puts work on the queue. */
tc_status step_launch(const struct launch_step *step, int device, const struct frame *frame,
                      const struct gpu_queue *queue, bool *has_launched);

/* Gives a word for each argument of a call, which are all single. */
tc_status step_evaluate(const struct launch_step *step, const struct frame *frame, int64_t *values);

/* Whether it is one number or address. */
static inline bool argument_is_single(const struct kernel_argument *argument)
{
    return argument->kind != ARGUMENT_TENSOR_MAP && argument->kind != ARGUMENT_STRUCT;
}

static inline bool argument_is_address(const struct kernel_argument *argument)
{
    return argument_is_single(argument) && argument->dtype.bits == 0;
}

static inline bool expr_is_number(const struct expr *expr, int64_t number)
{
    return expr->operation == EXPR_NUMBER && expr->number == number;
}

#endif
