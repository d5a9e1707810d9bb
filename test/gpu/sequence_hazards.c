/* What a patch could get wrong, shown with the kernels of kernels/add.cu. */
#include "gpu/support/kit.h"
#include "gpu/support/replay.h"
#include "gpu/support/threads.h"

enum { LENGTH = 256, WAITING_AMOUNT = 100 };

static struct replay *open_adders(void)
{
    const char *path = scratch_path("cache");
    publish_adder(path, "add", "add", "");
    publish_adder(path, "slow", "add_slowly", "");
    publish_adder(path, "waiting", "add_after_waiting", "programmatic");
    publish_adder(path, "cooperative", "add", "cooperative");
    publish_adder(path, "rank of 1", "add_rank", "");
    publish_adder(path, "rank of 2", "add_rank", "cluster 2");
    publish_adder(path, "rank of 4", "add_rank_of_four", "");
    publish(path, "call", build_path("test/kernels/add.so"), ADDER_SIGNATURE);
    return open_replay(path);
}

static struct problem *fresh_sum(int64_t length, int cluster)
{
    return add_problem(random_vector(TC_F32, length), 1, cluster);
}

static void set_reader(struct replay *replay, const char *name, float amount)
{
    set_step(replay, 1, name, add_problem(replay->problems[0]->arrays[1], amount, 1));
}

static void check_that_only_waiters_start_early(const char *waiter, const char *other)
{
    struct replay *replay = open_adders();
    set_step(replay, 0, "slow", fresh_sum(LENGTH, 1));
    set_reader(replay, waiter, WAITING_AMOUNT);
    assert_rebuilt(replay);
    set_reader(replay, waiter, WAITING_AMOUNT + 1);
    assert_patched(replay);
    set_reader(replay, other, 1);
    assert_rebuilt(replay);
    set_reader(replay, waiter, WAITING_AMOUNT);
    assert_patched(replay);
    close_replay(replay);
}

static void a_kernel_that_does_not_wait_never_starts_early(void **state)
{
    (void)state;
    check_that_only_waiters_start_early("waiting", "add");
    check_that_only_waiters_start_early("call", "call");
    check_that_only_waiters_start_early("waiting", "call");
    check_that_only_waiters_start_early("call", "add");
}

static void another_cluster_is_rebuilt(void **state)
{
    (void)state;
    struct replay *replay = open_adders();
    static const int clusters[] = {1, 2, 4, 1, 4, 2, 1};
    for (size_t i = 0; i < COUNT_OF(clusters); i++) {
        const char *name = format("rank of %d", clusters[i]);
        set_step(replay, 0, name, fresh_sum(LENGTH, clusters[i]));
        assert_rebuilt(replay);
        set_step(replay, 0, name, fresh_sum(2 * (int64_t)LENGTH, clusters[i]));
        assert_patched(replay);
    }
    close_replay(replay);
}

struct way {
    float amount;
    int cluster;
};

static void set_calls(struct replay *replay, struct way way)
{
    for (size_t i = 1; i < 4; i++) {
        struct array *x = replay->problems[0]->arrays[1];
        set_step(replay, i, "call", add_problem(x, way.amount, way.cluster));
    }
}

/* The driver decides what such a patch can do, so only the results are checked. */
static void any_way_to_launch_can_follow_a_patch_of_all_nodes(void **state)
{
    (void)state;
    static const struct way ways[] = {{1, 1}, {20, 2}, {40, 4}, {WAITING_AMOUNT, 1}};
    for (size_t from = 0; from < COUNT_OF(ways); from++) {
        for (size_t to = 0; to < COUNT_OF(ways); to++) {
            struct replay *replay = open_adders();
            set_step(replay, 0, "slow", fresh_sum(LENGTH, 1));
            set_calls(replay, ways[from]);
            assert_rebuilt(replay);
            set_calls(replay, ways[to]);
            assert_in_range(check_replay(replay), 0, from != to);

            struct array *x = replay->problems[0]->arrays[1];
            set_step(replay, 1, "call", add_problem(x, ways[from].amount, ways[from].cluster));
            check_replay(replay);
            close_replay(replay);
        }
    }
}

static void a_cooperative_grid_must_be_resident(void **state)
{
    (void)state;
    struct replay *replay = open_adders();
    set_step(replay, 0, "cooperative", fresh_sum(LENGTH, 1));
    assert_rebuilt(replay);
    set_step(replay, 0, "cooperative", fresh_sum(1 << 20, 1));
    assert_error(tc_sequence_launch(replay->sequence, replay->stream), TC_ERROR_KERNEL, "step 0");
    set_step(replay, 0, "cooperative", fresh_sum(LENGTH, 1));
    assert_rebuilt(replay);
    close_replay(replay);
}

static void a_grid_must_be_whole_clusters(void **state)
{
    (void)state;
    struct replay *replay = open_adders();
    set_step(replay, 0, "rank of 2", fresh_sum(LENGTH, 2));
    const struct problem *odd = fresh_sum(96, 2);
    assert_error(tc_sequence_set(replay->sequence, 0, "rank of 2", odd->args, odd->nargs),
                 TC_ERROR_NO_MATCH, "a multiple of 2");
    assert_rebuilt(replay);
    close_replay(replay);
}

static void check_replays_in_flight(const char *last_name)
{
    enum { ROUNDS = 24 };
    struct replay *replay = open_adders();
    const struct problem *problems[ROUNDS][3];
    for (size_t round = 0; round < ROUNDS; round++) {
        problems[round][0] = fresh_sum(LENGTH + 32 * (int64_t)round, 1);
        problems[round][1] = add_problem(problems[round][0]->arrays[1], 2, 1);
        problems[round][2] = add_problem(problems[round][1]->arrays[1], 3, 1);
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        set_step(replay, 0, "slow", problems[round][0]);
        set_step(replay, 1, "call", problems[round][1]);
        set_step(replay, 2, round % 3 > 0 ? last_name : "rank of 1", problems[round][2]);
        assert_ok(tc_sequence_launch(replay->sequence, replay->stream));
    }
    close_replay(replay);
    assert_cuda(cudaStreamSynchronize(replay->stream));
    for (size_t round = 0; round < ROUNDS; round++) {
        assert_solved(problems[round][2]);
    }
    assert_int_equal(replay->builds, 1);
}

/* With mostly calls, the whole graph is patched at once. */
static void replays_in_flight_keep_their_own_arguments(void **state)
{
    (void)state;
    check_replays_in_flight("add");
    check_replays_in_flight("call");
}

static void a_call_that_synchronises_is_refused(void **state)
{
    (void)state;
    struct replay *replay = open_adders();
    set_step(replay, 0, "call", fresh_sum(LENGTH, 1));
    set_reader(replay, "call", -1);
    assert_error(tc_sequence_launch(replay->sequence, replay->stream), TC_ERROR_KERNEL, "step 1",
                 "cannot be captured");
    assert_untouched(replay->problems[0]);
    set_reader(replay, "call", 1);
    assert_rebuilt(replay);
    close_replay(replay);
}

static tc_status launch_and_free(size_t thread, void *context)
{
    (void)thread;
    struct replay *replay = context;
    tc_status status = tc_sequence_launch(replay->sequence, NULL);
    close_replay(replay);
    return status;
}

static void a_thread_needs_no_context(void **state)
{
    (void)state;
    struct replay *replay = open_adders();
    set_step(replay, 0, "slow", fresh_sum(LENGTH, 1));
    set_reader(replay, "call", 1);
    run_on_threads(1, launch_and_free, replay);
    assert_steps_solved(replay);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_that_does_not_wait_never_starts_early),
        cmocka_unit_test(another_cluster_is_rebuilt),
        cmocka_unit_test(any_way_to_launch_can_follow_a_patch_of_all_nodes),
        cmocka_unit_test(replays_in_flight_keep_their_own_arguments),
        cmocka_unit_test(a_call_that_synchronises_is_refused),
        cmocka_unit_test(a_thread_needs_no_context),
        cmocka_unit_test(a_cooperative_grid_must_be_resident),
        cmocka_unit_test(a_grid_must_be_whole_clusters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
