/*
 * The plainest ways to load and launch a kernel that takes two pointers and one block of 32
 * threads, with no checks. Only the table of the driver's functions is borrowed from the library.
 */
#ifndef TEST_BENCH_BARE_H
#define TEST_BENCH_BARE_H

#include "device/driver.h"

enum { BARE_COLUMNS = 32 };

struct bare_kernel {
    void *entry_point;
    cu_function function;
};

struct bare_abi {
    void (*load)(const char *path, struct bare_kernel *kernel);
    void (*launch)(const struct bare_kernel *kernel, tc_tensor *x, tc_tensor *y);
};

extern const struct bare_abi bare_cubin;
extern const struct bare_abi bare_call;
extern const struct bare_abi bare_ffi;

#endif
