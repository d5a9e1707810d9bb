/* The tensors of an export's case, on the GPU. */
#ifndef TEST_GPU_FFI_EXPORT_MEMORY_H
#define TEST_GPU_FFI_EXPORT_MEMORY_H

#include "gpu/ffi/exports.h"

/* Allocates them if they have no memory. Fills the inputs, and poisons the outputs. */
void reset_tensors(const struct export_call *call);

void assert_results_are_right(const struct export_call *call);

#endif
