/* Stand-ins for cubins, with all that the library reads and no code. Only the fake driver loads
 * them. */
#ifndef TEST_SUPPORT_CUBIN_H
#define TEST_SUPPORT_CUBIN_H

/*
 * `kernels` gives each one's name and the sizes of its parameters: "scale(8, 8, 4) reduce(8)".
 * Returns a path. Each call gives other bytes.
 */
const char *stand_in_cubin(const char *target, const char *kernels);

#endif
