/* What the library should make of each kernel of tilelang_kernels.py, whichever release built it.
 */
#ifndef TEST_PRODUCERS_SUPPORT_EXPECTED_H
#define TEST_PRODUCERS_SUPPORT_EXPECTED_H

struct expected_kernel {
    const char *name;
    const char *target;
    const char *signature;
};

/* Fails the test if there is no such kernel. */
const struct expected_kernel *expected_kernel(const char *name);

#endif
