/*
 * A program is a list of steps over its parameters and its workspace, with the code of all their
 * kernels in one file.
 *
 * A step that names a cubin is a launch, just as the cubin ABI makes one. A step that names a
 * library is a call: its arguments become the frame of that library's own signature, and the
 * library's ABI does the rest. The program's signature has been checked by then, and its
 * constraints imply the library's, so nothing is checked again.
 */
#ifndef TC_ABI_PROGRAM_PROGRAM_H
#define TC_ABI_PROGRAM_PROGRAM_H

#include "abi/abi.h"
#include "abi/description/description.h"

/* A part that is a library. */
struct callee {
    const struct abi *abi;
    const struct signature *signature;
    uint16_t *slots; /* in its frame, for each argument */
    size_t slot_count;
    const void *state; /* set by loading */
};

struct program {
    struct launch_description description;
    const struct callee **callees; /* for each step; NULL unless it calls a library */
    bool on_gpu;
};

/* The ABI's `launch`, `launch_into` and `can_launch_into`. */
tc_status program_launch(const void *state, const struct frame *frame);
tc_status program_launch_into(const void *state, const struct frame *frame,
                              const struct gpu_queue *queue);
bool program_can_launch_into(const void *state);

#endif
