/* What a kernel takes. docs/signatures.md describes the language. */
#ifndef TC_MODEL_SIGNATURE_H
#define TC_MODEL_SIGNATURE_H

#include "model/expr.h"

enum {
    MAX_PARAMS = 128,
    MAX_SYMBOLS = 128,
    MAX_CONSTRAINTS = 128,
    MAX_CALL_ARGUMENTS = MAX_PARAMS + MAX_SYMBOLS + 1,
    MAX_GIVEN_RANK = 64, /* of a tensor that is passed, since a pointer parameter takes any rank */
    MAX_SIGNATURE_TEXT = 64 * 1024,
    MAX_ALIGNMENT = 256,
    GPU_ALIGNMENT = 16,
    WORKSPACE_ALIGNMENT = 256
};

/*
 * The values of one call: a word for each parameter, which is its address, its integer or the bits
 * of its real number, and then one for each symbol that is not a parameter. SLOT_ZERO holds 0, a
 * launch fills SLOT_STREAM, and the fast check keeps the bytes of its tc_device in SLOT_DEVICE.
 */
enum { SLOT_ZERO = MAX_PARAMS + MAX_SYMBOLS, SLOT_STREAM, SLOT_DEVICE, FRAME_WORDS };
struct frame {
    int64_t words[FRAME_WORDS];
    bool writes_nothing; /* so the launch can be skipped */
};

static inline tc_stream frame_stream(const struct frame *frame)
{
    return (tc_stream)(uintptr_t)frame->words[SLOT_STREAM];
}

struct param {
    tc_param_info info;
    size_t slot;
    const struct expr *shape[TC_MAX_RANK];
    const struct expr *strides[TC_MAX_RANK]; /* all NULL if compact */
    size_t alignment;                        /* 0 for the default */
    bool role_is_stated;
    bool is_workspace;
    bool repeats_size; /* a workspace of the same size as the one before it */
    bool is_wide;
    bool is_dynamic;   /* its layout depends on symbols */
    bool is_narrow;    /* and is indexed with 32 bits */
    bool is_small;     /* a pointer to less than 2 GiB */
    bool is_truncated; /* a bf16 number that is cut from an f32, and not rounded */
};

struct constraint {
    const struct expr *test;
    const char *text;
    bool is_about_strides;
};

/* A constraint that nobody stated, but that the launch would break. See implied.h. */
struct limit {
    const struct expr *test; /* for shared memory, the number of bytes */
    const char *reason;
    bool is_about_strides;
};

struct limits {
    struct limit *items;
    size_t count;
};

struct signature {
    const char *text; /* canonical */
    struct param *params;
    size_t param_count;
    const struct param **positional; /* all but the workspaces */
    size_t positional_count;
    struct symbol **symbols; /* in the order in which they would follow the parameters */
    size_t symbol_count;
    struct constraint *constraints;
    size_t constraint_count;
    bool has_workspace;
    bool has_zeroed;
    size_t
        final_output_count; /* if all roles are known and just the last tensors are out; else 0 */

    /* What the code implies. None of it is in the text. */
    struct limits limits;
    struct limits shared_memory;
    bool has_separate_outputs; /* no output may overlap another argument */
    const char *no_capture;    /* why its launch would spoil a graph capture, or NULL */
};

/* `refinement` may be NULL. Bad text is TC_ERROR_ARGUMENT. */
tc_status signature_parse(const char *text, const char *refinement, struct arena *arena,
                          const struct signature **signature);

/* NULL if there is none of that name. */
const struct param *signature_find_param(const struct signature *signature, struct token name);
struct symbol *signature_find_symbol(const struct signature *signature, struct token name);

/* Whether the two take the same kinds of argument in the same order and roles, as variants must. */
bool signature_same_interface(const struct signature *a, const struct signature *b);

static inline bool param_is_memory(const struct param *param)
{
    return param->info.kind == TC_PARAM_TENSOR || param->info.kind == TC_PARAM_POINTER;
}

static inline bool param_is_written(const struct param *param)
{
    return param->info.role == TC_ROLE_OUT || param->info.role == TC_ROLE_INOUT;
}

bool param_any_symbol(const struct param *param, symbol_test test, void *context);
bool signature_has_writer(const struct signature *signature);

/* The bits in which a real parameter travels. False if a finite value would overflow. */
bool param_encode_real(const struct param *param, double value, int64_t *word);

/* Parses the whole of `text`, over the signature's symbols. Bad text is TC_ERROR_ARGUMENT. */
tc_status signature_parse_expression(const struct signature *signature, const char *text,
                                     bool is_comparison, struct arena *arena,
                                     const struct expr **expr);

/* Adds dimensions or strides in their brackets. */
void signature_print_axes(const char *const axes[], size_t count, struct text *text);

/* The steps after parsing: check and complete the signature, then give it its canonical text. */
tc_status signature_analyse(struct signature *signature, struct arena *arena);
tc_status signature_print(struct signature *signature, struct arena *arena);

#endif
