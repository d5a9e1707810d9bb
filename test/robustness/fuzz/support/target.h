/* What a fuzz target includes, and the one function that it defines. */
#ifndef TEST_FUZZ_SUPPORT_TARGET_H
#define TEST_FUZZ_SUPPORT_TARGET_H

#include <stdlib.h>
#include <string.h>

#include "lib/harness/random.h"
#include "robustness/fuzz/support/disk.h"
#include "robustness/fuzz/support/input.h"
#include "robustness/fuzz/support/properties.h"
#include "support/assertions.h"

/* Returns whether the parser took the input, which it may alter. Asserts all else. */
bool fuzz_target(const struct bytes *input);

/* For the engines. All that the target does follows from these bytes, random numbers included. */
bool run_target(const void *data, size_t size);

#endif
