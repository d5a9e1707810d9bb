/* A sequence whose steps are problems, and which counts the graphs that its log says it built. */
#ifndef TEST_GPU_SUPPORT_REPLAY_H
#define TEST_GPU_SUPPORT_REPLAY_H

#include <tilecache/sequence.h>

#include "gpu/support/gpu.h"
#include "gpu/support/problem.h"

enum { MAX_STEPS = 8 };

struct replay {
    tc_cache *cache;
    tc_sequence *sequence;
    cudaStream_t stream;
    int builds;
    const char *names[MAX_STEPS];
    const struct problem *problems[MAX_STEPS];
    size_t length;
};

/* Starts with require_gpu. */
struct replay *open_replay(const char *cache_path);
void close_replay(struct replay *replay);

void set_step(struct replay *replay, size_t index, const char *name, const struct problem *problem);
void poison_steps(const struct replay *replay);
void assert_steps_solved(const struct replay *replay);

/* The steps must give their results both one by one and replayed. Returns the graphs built. */
int check_replay(struct replay *replay);

#define assert_rebuilt(replay) assert_int_equal(check_replay(replay), 1)
#define assert_patched(replay) assert_int_equal(check_replay(replay), 0)

#endif
