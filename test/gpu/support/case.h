/* A saved call of a producer's kernel, with the result that it must give. */
#ifndef TEST_GPU_SUPPORT_CASE_H
#define TEST_GPU_SUPPORT_CASE_H

#include <jansson.h>

#include "support/test.h"

enum { MAX_CASE_ARGS = 32 };

enum role { ROLE_IN, ROLE_OUT, ROLE_ZEROED, ROLE_WORKSPACE };

struct case_tensor {
    enum role role;
    tc_tensor tensor; /* its data is NULL until a test allocates it */
    size_t size;      /* of its memory, in bytes */
    const void *saved;
    bool has_tolerance;
    double absolute;
    double relative;
};

struct saved_case {
    json_t *record; /* owns the strings */
    const char *cache;
    const char *kernel;
    tc_refinement refinement;
    size_t nargs;
    struct case_tensor *tensors[MAX_CASE_ARGS]; /* NULL for an argument that is not one */
    tc_arg others[MAX_CASE_ARGS];
};

/* Needs no GPU. */
struct saved_case *read_case(const char *path);

int64_t case_symbol(const struct saved_case *saved, const char *name);
size_t count_elements(const tc_tensor *tensor);

#endif
