/*
 * Calling a kernel as a framework does: give the inputs, and learn what to allocate.
 *
 *     tc_operator_plan(cache, "matmul", inputs, 2, &plan);
 *     ... allocate plan.outputs and plan.workspace_size bytes ...
 *     tc_operator_run(cache, "matmul", inputs, 2, outputs, plan.noutputs, workspace, stream);
 *
 * The inputs are the parameters that are not `out`, in order, with tensors for all memory. Then
 * comes an integer for each symbol that they leave open. The outputs are the `out` parameters.
 * Every call here is thread-safe.
 */
#ifndef TILECACHE_OPERATOR_H
#define TILECACHE_OPERATOR_H

#include <tilecache.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * One entry of `name`, whose parameters have the kinds and roles that all its variants share.
 * Calls no driver. Fails with NO_MATCH or AMBIGUOUS as a lookup would, and with UNSUPPORTED if a
 * role or an output's shape is unknown, nothing is written, or there are too many outputs.
 */
TC_API tc_status tc_operator_entry(tc_cache *cache, const char *name, const tc_entry **entry);

#define TC_MAX_OUTPUTS 16

typedef struct tc_plan {
    const tc_entry *entry; /* the variant that was chosen */
    tc_device device;      /* of the first tensor; the outputs and the workspace belong there */
    size_t workspace_size;
    size_t noutputs;
    tc_shape outputs[TC_MAX_OUTPUTS]; /* the first `noutputs`, which are always compact */
} tc_plan;

/*
 * Chooses a variant for the inputs, of which one must be a tensor. Data pointers may be NULL.
 * Fails as tc_operator_entry and tc_lookup do.
 */
TC_API tc_status tc_operator_plan(tc_cache *cache, const char *name, const tc_arg *inputs,
                                  size_t ninputs, tc_plan *plan);

/* tc_dispatch, with each argument put in its place. `workspace` is a tc_arg_workspace. */
TC_API tc_status tc_operator_run(tc_cache *cache, const char *name, const tc_arg *inputs,
                                 size_t ninputs, const tc_tensor *outputs, size_t noutputs,
                                 tc_arg workspace, tc_stream stream);

/*
 * The shape of the entry's parameter `index` in terms of the inputs, for compilers that trace with
 * symbolic sizes: "[inputs[0].shape[1] - 1, ceildiv(inputs[2], 4), 64]". It has the operators of a
 * signature and no name from it, and is to be free()d. NO_MATCH if the parameter has no shape, or
 * needs a symbol that is not an integer parameter and that no one dimension of an input gives.
 */
TC_API tc_status tc_operator_formula(const tc_entry *entry, size_t index, char **formula);

#ifdef __cplusplus
}
#endif

#endif
