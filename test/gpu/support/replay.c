#include "gpu/support/replay.h"

#include <string.h>

static void count_builds(tc_log_level level, const char *message, void *context)
{
    (void)level;
    struct replay *replay = context;
    replay->builds += strstr(message, "building a graph") != NULL;
}

struct replay *open_replay(const char *cache_path)
{
    require_gpu();
    struct replay *replay = scratch_memory(sizeof *replay);
    tc_options options = TC_OPTIONS_INIT;
    options.log = count_builds;
    options.log_context = replay;
    assert_ok(tc_open_cache(cache_path, &options, &replay->cache));
    assert_ok(tc_new_sequence(replay->cache, &replay->sequence));
    replay->stream = new_stream();
    return replay;
}

void close_replay(struct replay *replay)
{
    tc_close_cache(replay->cache);
    tc_free_sequence(replay->sequence);
}

void set_step(struct replay *replay, size_t index, const char *name, const struct problem *problem)
{
    assert_true(index < MAX_STEPS);
    assert_ok(tc_sequence_set(replay->sequence, index, name, problem->args, problem->nargs));
    replay->names[index] = name;
    replay->problems[index] = problem;
    replay->length += index == replay->length;
}

void poison_steps(const struct replay *replay)
{
    for (size_t i = 0; i < replay->length; i++) {
        poison_outputs(replay->problems[i]);
    }
}

void assert_steps_solved(const struct replay *replay)
{
    assert_cuda(cudaStreamSynchronize(replay->stream));
    for (size_t i = 0; i < replay->length; i++) {
        assert_solved(replay->problems[i]);
    }
}

int check_replay(struct replay *replay)
{
    poison_steps(replay);
    for (size_t i = 0; i < replay->length; i++) {
        const struct problem *problem = replay->problems[i];
        assert_ok(tc_dispatch(replay->cache, replay->names[i], problem->args, problem->nargs,
                              replay->stream));
    }
    assert_steps_solved(replay);

    poison_steps(replay);
    replay->builds = 0;
    assert_ok(tc_sequence_launch(replay->sequence, replay->stream));
    assert_steps_solved(replay);
    return replay->builds;
}
