/* What BitBLAS's Matmul operator takes, which its config and its prototype say between them. */
#ifndef TC_SOURCES_BITBLAS_MATMUL_H
#define TC_SOURCES_BITBLAS_MATMUL_H

#include "abi/call/prototype.h"
#include "base/json.h"

/* Such as matmul_m1n4096k4096_f16xu4. NULL if memory runs out. */
const char *matmul_name(const json_t *config, struct arena *arena);

bool matmul_permutes_input(const json_t *config);

/*
 * Gives the prototype's arguments the signature's names, unless it is NULL. Fails with
 * TC_ERROR_UNSUPPORTED if the config is beyond us or the two disagree.
 */
tc_status matmul_signature(const json_t *config, struct prototype *prototype, struct arena *arena,
                           const char **signature);

#endif
