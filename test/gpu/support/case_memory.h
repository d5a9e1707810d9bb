/* A case's tensors on the device. Each has a guard after it that no kernel may write. */
#ifndef TEST_GPU_SUPPORT_CASE_MEMORY_H
#define TEST_GPU_SUPPORT_CASE_MEMORY_H

#include "gpu/support/case.h"

/* Allocates the memory if need be, and fills it: an input from its file, any other with poison. */
void reset_tensor(struct case_tensor *tensor);

/* An input must be unchanged, and an output as expected. `name` is for messages. */
void assert_tensor_is_right(const struct case_tensor *tensor, const char *name);

void assert_tensor_is_poison(const struct case_tensor *tensor, const char *name);

#endif
