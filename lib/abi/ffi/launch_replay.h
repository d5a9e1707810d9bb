/*
 * Repeats the launches that a library's host code made for an earlier call.
 *
 * Those launches follow from the arguments alone. So they are recorded, and when the same arguments
 * come again we make them ourselves, which spares the host code's checks and its tensor maps.
 * A library that launches anything for itself is never replayed.
 */
#ifndef TC_ABI_FFI_LAUNCH_REPLAY_H
#define TC_ABI_FFI_LAUNCH_REPLAY_H

#include "abi/ffi/invoke.h"

/* An ABI's `launch`, whose state is an invocation. Recent replays are shared, without a lock. */
tc_status invoke_or_replay(const void *state, const struct frame *frame);

/* Notes a launch that the host code has made. */
void launch_replay_record(struct launch_replay *replay, const struct ffi_function *function,
                          const struct gpu_launch *launch);

#endif
