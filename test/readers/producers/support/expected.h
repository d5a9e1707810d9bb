/* What the library should make of each kernel of tilelang_kernels.py and zoo/launches.py. */
#ifndef TEST_PRODUCERS_SUPPORT_EXPECTED_H
#define TEST_PRODUCERS_SUPPORT_EXPECTED_H

struct expected_kernel {
    const char *name;
    const char *target;
    const char *signature;
    const char *only_in; /* part of the path of the caches where this holds */
};

/* Fails the test if there is no such kernel. `path` is that of any file in the entry. */
const struct expected_kernel *expected_kernel(const char *name, const char *path);

#endif
