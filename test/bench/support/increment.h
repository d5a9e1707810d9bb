/* The one trivial kernel that the kit has in each ABI: Y = X + 1. */
#ifndef TEST_BENCH_INCREMENT_H
#define TEST_BENCH_INCREMENT_H

#include <tilecache/write.h>

/* `abi` is "cubin", "call" or "tvm-ffi". */
tc_kernel_file increment_file(const char *abi);

#endif
