/* What the sample of each format holds. */
#ifndef TEST_COMPAT_SAMPLE_H
#define TEST_COMPAT_SAMPLE_H

#define ODD_NAME "größe / 大小"
#define SAMPLE_NAMES "scale", "tuned", "tiles", "ffi", "imported", ODD_NAME, "removed", NULL

/* What the host kernels multiply by. */
enum { BUGGY = 3, FIXED = 2, FIXED_FOR_FOUR = 4, REGRETTED = 5 };

#endif
