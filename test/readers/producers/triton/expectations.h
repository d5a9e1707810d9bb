/* How Triton's entries must be described and launched, whether they are fresh or fixtures. */
#ifndef TEST_PRODUCERS_TRITON_EXPECTATIONS_H
#define TEST_PRODUCERS_TRITON_EXPECTATIONS_H

struct written_cache;

/*
 * Each of a cache's `kernels` is a line such as "add KEY add(8, 8, 8, 4)": a label, the key, and
 * the sizes of the kernel's parameters. These return the parts after the label, or NULL.
 */
const char *triton_key(const struct written_cache *written, const char *label);
const char *triton_parameters(const struct written_cache *written, const char *label);

/* Returns how many failed. */
int run_triton_tests(struct written_cache *written);

#endif
