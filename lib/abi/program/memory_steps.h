/*
 * The steps that a program makes without a kernel:
 *
 *     fill(TO, u16(VALUE), i64(COUNT), LOOP...)    each LOOP is a count and a stride
 *     copy(TO, FROM, i64(BYTES), LOOP...)          each LOOP is a count and two strides
 *
 * The loops repeat the step, outermost first, and their strides are in bytes. On a GPU there is
 * only a fill of bytes with no loop.
 */
#ifndef TC_ABI_PROGRAM_MEMORY_STEPS_H
#define TC_ABI_PROGRAM_MEMORY_STEPS_H

#include "abi/description/description.h"

bool is_memory_step(const struct launch_step *step);

/* A misfit is TC_ERROR_ARGUMENT. */
tc_status memory_step_check(const struct launch_step *step, bool on_gpu);

/* `queue` is NULL on the host. Sets `has_written` unless there is nothing to do. */
tc_status memory_step_run(const struct launch_step *step, const struct frame *frame,
                          const struct gpu_queue *queue, bool *has_written);

#endif
