/* The dtypes and shapes that TileLang records, in params.json or params.pkl. */
#ifndef TC_SOURCES_TILELANG_PARAMS_H
#define TC_SOURCES_TILELANG_PARAMS_H

#include "base/os.h"
#include "model/signature.h"
#include "sources/tilelang/graph.h"

#define SCRATCH_NAME "_scratch"

struct kernel_param {
    const char *dtype; /* TileLang's name for it; "handle" is a bare pointer */
    size_t ndim;
    const char *shape[TC_MAX_RANK];

    /* The file has none of these. They are for the host source to fill in. */
    const char *name;
    bool is_memory;
    bool is_output;
    bool is_optional;
    const char *strides[TC_MAX_RANK]; /* all NULL if compact */
};

struct kernel_params {
    struct kernel_param *items;
    size_t count;
    struct variables variables;
    const char *scratch_bytes; /* of a workspace called SCRATCH_NAME, or NULL */
};

tc_status params_from_json(const struct bytes *file, struct arena *arena,
                           struct kernel_params *params);
tc_status params_from_pickle(const struct bytes *file, struct arena *arena,
                             struct kernel_params *params);

bool params_parse_dtype(const char *name, tc_dtype *dtype);
bool params_is_sub_byte(const struct kernel_param *param);

/* The signature of parameters that all have their names. One that is a variable keeps its type. */
tc_status params_to_signature(const struct kernel_params *params, tc_entry *entry);

#endif
