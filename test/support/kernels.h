/* Kernel libraries, compiled with $CC while the test runs. Each function returns a path. */
#ifndef TEST_SUPPORT_KERNELS_H
#define TEST_SUPPORT_KERNELS_H

/* `source` is C, and may use <stddef.h> and <stdint.h> without including them. */
const char *compile_kernel(const char *source);
const char *compile_kernel_with(const char *source, const char *flags);

/* A host kernel that computes y = factor * x. */
#define SCALE_SIGNATURE "x: f32[n], out y: f32[n]"
const char *scale_kernel(int factor);

#endif
