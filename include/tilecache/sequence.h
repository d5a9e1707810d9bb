/*
 * A series of launches that is replayed as one CUDA graph, and can change between replays:
 *
 *     tc_new_sequence(cache, &sequence);
 *     for each token:
 *         tc_sequence_set(sequence, 0, "norm", norm_args, 3);
 *         tc_sequence_set(sequence, 1, "matmul", matmul_args, 3);
 *         tc_sequence_launch(sequence, stream);
 *     tc_free_sequence(sequence);
 *
 * Only the steps that have changed are patched. One thread at a time may use a sequence, and its
 * cache must stay open for all but tc_free_sequence.
 */
#ifndef TILECACHE_SEQUENCE_H
#define TILECACHE_SEQUENCE_H

#include <tilecache.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tc_sequence tc_sequence;

/* Makes an empty sequence. It makes no driver call. */
TC_API tc_status tc_new_sequence(tc_cache *cache, tc_sequence **sequence);

/* Frees a sequence. Work already launched goes on. Accepts NULL. */
TC_API void tc_free_sequence(tc_sequence *sequence);

/*
 * Chooses, loads and checks as tc_dispatch does, but launches nothing: the call becomes step
 * `index`, which is an existing one or the next. It keeps the addresses and the values, and no
 * pointer to `args`. All steps must be for one device, or for the host. A failure changes nothing.
 */
TC_API tc_status tc_sequence_set(tc_sequence *sequence, size_t index, const char *name,
                                 const tc_arg *args, size_t nargs);

/*
 * Drops the steps from `length` on. Setting them again as they were costs no patch, so a caller may
 * start each round from 0. Fails with ARGUMENT if there are fewer.
 */
TC_API tc_status tc_sequence_truncate(tc_sequence *sequence, size_t length);

/*
 * Runs the steps in order on `stream`, without waiting for them. With no change since the last
 * launch it allocates nothing; when it has to build the graph, it logs why. Under the caller's own
 * capture, on the host and with HIP, it launches the steps one by one. Fails as tc_launch does,
 * naming the step, or with NO_MEMORY. The sequence can then be changed and launched again.
 */
TC_API tc_status tc_sequence_launch(tc_sequence *sequence, tc_stream stream);

#ifdef __cplusplus
}
#endif

#endif
