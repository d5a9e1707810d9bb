/* Sequences of TileLang's kernels, changed between replays. */
#include "gpu/support/kit.h"
#include "gpu/support/replay.h"

static void pointers_and_scalars_are_patched(void **state)
{
    (void)state;
    struct replay *replay = open_replay(tilelang_cache_path());
    struct problem *affine = affine_problem(5);
    set_step(replay, 0, "increment", increment_problem());
    set_step(replay, 1, "three_stages", three_stages_problem());
    set_step(replay, 2, "affine", affine);
    assert_rebuilt(replay);
    assert_patched(replay);

    const struct problem *replaced = replay->problems[1];
    poison_outputs(replaced);
    set_step(replay, 1, "three_stages", three_stages_problem());
    assert_patched(replay);
    assert_untouched(replaced);

    const struct array *y = affine->arrays[4];
    affine->args[3].value.integer += 10;
    for (size_t i = 0; i < y->count; i++) {
        y->values[i] += 10;
    }
    set_step(replay, 2, "affine", affine);
    set_step(replay, 0, "increment", increment_problem());
    assert_patched(replay);

    /* One node is patched again after all were at once. */
    set_step(replay, 0, "increment", increment_problem());
    assert_patched(replay);
    close_replay(replay);
}

static void shapes_and_tensor_maps_are_patched(void **state)
{
    (void)state;
    struct replay *replay = open_replay(tilelang_cache_path());
    static const int64_t heights[] = {100, 1, 300, 129};
    for (size_t i = 0; i < COUNT_OF(heights); i++) {
        set_step(replay, 0, "gemm_dynamic", gemm_problem(heights[i]));
        set_step(replay, 1, "row_sums", row_sums_problem(heights[i], 7 + heights[i]));
        assert_int_equal(check_replay(replay), i == 0);
    }
    close_replay(replay);
}

/* The second needs more shared memory than a kernel gets unasked. */
static void another_variant_is_patched_in(void **state)
{
    (void)state;
    const char *path = scratch_path("cache");
    import_as(path, "reverse", TC_WRITE_APPEND, "reverse_4k", NULL);
    import_as(path, "reverse", TC_WRITE_APPEND, "reverse_64k", NULL);
    struct replay *replay = open_replay(path);
    static const int64_t lengths[] = {1024, 16384, 1024};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        set_step(replay, 0, "reverse", reverse_problem(lengths[i]));
        assert_int_equal(check_replay(replay), i == 0);
    }
    close_replay(replay);
}

static void only_another_topology_is_rebuilt(void **state)
{
    (void)state;
    struct replay *replay = open_replay(tilelang_cache_path());
    set_step(replay, 0, "increment", increment_problem());
    assert_rebuilt(replay);
    set_step(replay, 1, "affine", affine_problem(3));
    assert_rebuilt(replay);
    set_step(replay, 0, "gemm_dynamic", gemm_problem(2));
    assert_patched(replay);
    set_step(replay, 0, "three_stages", three_stages_problem());
    assert_rebuilt(replay);
    close_replay(replay);
}

static void a_graph_may_be_empty(void **state)
{
    (void)state;
    const char *path = scratch_path("cache");
    import_as(path, "affine", TC_WRITE_NEW, "affine", "out Y");
    struct replay *replay = open_replay(path);
    const struct problem *empty = affine_problem(0);
    assert_ok(tc_sequence_set(replay->sequence, 0, "affine", empty->args, empty->nargs));
    assert_ok(tc_sequence_launch(replay->sequence, replay->stream));
    set_step(replay, 0, "affine", affine_problem(3));
    assert_rebuilt(replay);
    close_replay(replay);
}

static void a_zeroed_output_is_cleared_wherever_it_moves(void **state)
{
    (void)state;
    const char *path = scratch_path("cache");
    import_as(path, "split_k", TC_WRITE_NEW, "split_k", "zeroed out C");
    struct replay *replay = open_replay(path);
    for (int round = 0; round < 3; round++) {
        set_step(replay, 0, "split_k", split_k_problem());
        assert_int_equal(check_replay(replay), round == 0);
        assert_ok(tc_sequence_launch(replay->sequence, replay->stream));
        assert_steps_solved(replay);
    }
    close_replay(replay);
}

static void special_launches_are_patched(void **state)
{
    (void)state;
    struct replay *replay = open_replay(zoo_cache_path());
    for (int round = 0; round < 3; round++) {
        set_step(replay, 0, "cluster_ranks", cluster_ranks_problem());
        set_step(replay, 1, "dependent_launch", exchange_problem());
        set_step(replay, 2, "grid_sync", exchange_problem());
        assert_int_equal(check_replay(replay), round == 0);
    }
    set_step(replay, 0, "grid_sync", exchange_problem());
    assert_rebuilt(replay);
    set_step(replay, 0, "cluster_ranks", cluster_ranks_problem());
    assert_rebuilt(replay);
    close_replay(replay);
}

static void it_can_be_part_of_the_callers_capture(void **state)
{
    (void)state;
    struct replay *own = open_replay(tilelang_cache_path());
    set_step(own, 0, "three_stages", three_stages_problem());
    set_step(own, 1, "gemm_dynamic", gemm_problem(3));
    assert_rebuilt(own);
    poison_steps(own);

    begin_capture(own->stream);
    assert_ok(tc_sequence_launch(own->sequence, own->stream));
    cudaGraphExec_t graph = end_capture(own->stream, 4);
    assert_untouched(own->problems[1]);
    close_replay(own);
    replay(graph, own->stream);
    assert_steps_solved(own);
}

static void its_whole_life_leaves_another_streams_capture_valid(void **state)
{
    (void)state;
    struct replay *replay = open_replay(tilelang_cache_path());
    const struct problem *problems[] = {affine_problem(1), affine_problem(2), affine_problem(3)};
    cudaStream_t other = new_stream();

    begin_capture(other);
    for (size_t i = 0; i < COUNT_OF(problems); i++) {
        set_step(replay, i / 2, "affine", problems[i]);
        assert_ok(tc_sequence_launch(replay->sequence, replay->stream));
    }
    close_replay(replay);
    end_capture(other, 0);

    assert_steps_solved(replay);
    assert_solved(problems[0]);
    assert_int_equal(replay->builds, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pointers_and_scalars_are_patched),
        cmocka_unit_test(shapes_and_tensor_maps_are_patched),
        cmocka_unit_test(another_variant_is_patched_in),
        cmocka_unit_test(only_another_topology_is_rebuilt),
        cmocka_unit_test(a_graph_may_be_empty),
        cmocka_unit_test(a_zeroed_output_is_cleared_wherever_it_moves),
        cmocka_unit_test(special_launches_are_patched),
        cmocka_unit_test(it_can_be_part_of_the_callers_capture),
        cmocka_unit_test(its_whole_life_leaves_another_streams_capture_valid),
    };
    return run_on_each_backend(tests, COUNT_OF(tests));
}
