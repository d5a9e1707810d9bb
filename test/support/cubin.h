/* Stand-ins for cubins, with all that the library reads and no code. Only the fake driver loads
 * them. */
#ifndef TEST_SUPPORT_CUBIN_H
#define TEST_SUPPORT_CUBIN_H

/*
 * `kernels` gives each one's name and the sizes of its parameters: "scale(8, 8, 4) reduce(8)".
 * Returns a path. Each call gives other bytes.
 */
const char *stand_in_cubin(const char *target, const char *kernels);

/* PTX for compute_80 whose kernel `scale` takes two addresses and an int. */
#define STAND_IN_PTX                                                                               \
    ".version 8.0\n.target sm_80 // a comment\n.address_size 64\n"                                 \
    ".entry scale(.param .u64 x, .param .align 8 .b8 y[8], .param .u32 n) .maxntid 32, 1 {}\n"

/* A fat binary of a cubin for sm_90 with that kernel, and of that PTX, which LZ4 must unpack. */
const char *stand_in_fatbin(void);

#endif
