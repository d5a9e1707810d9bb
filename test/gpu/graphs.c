/* Captures outlast loading, replacing and closing. Each test has kernels that no other loads. */
#include "gpu/support/gpu.h"
#include "gpu/support/kit.h"
#include "gpu/support/problem.h"

static void loading_during_a_capture_keeps_it_valid(void **state)
{
    (void)state;
    require_gpu();
    tc_cache *cache = open_tilelang_cache();
    /* The first has no use for init(); that of the second raises its shared memory limit. */
    const struct problem *small = increment_problem();
    const struct problem *large = gemm_problem(100);
    cudaStream_t stream = new_stream();

    begin_capture(stream);
    assert_ok(tc_dispatch(cache, "increment", small->args, small->nargs, stream));
    assert_ok(launch(load_for(cache, "gemm_dynamic", large), large, stream));
    cudaGraphExec_t graph = end_capture(stream, 2);

    replay(graph, stream);
    assert_solved(small);
    assert_solved(large);
    tc_close_cache(cache);
}

static void a_graph_outlives_its_entry_and_cache(void **state)
{
    (void)state;
    require_gpu();
    const char *path = scratch_path("cache");
    import_as(path, "step", TC_WRITE_NEW, "reverse_64k", NULL);
    const char *old_binary = stored_binary(path, "step");
    tc_cache *cache = open_cache(path);
    const struct problem *captured = reverse_problem(16384);
    tc_kernel *kernel = load_for(cache, "step", captured);
    cudaStream_t stream = new_stream();
    begin_capture(stream);
    assert_ok(launch(kernel, captured, stream));
    cudaGraphExec_t graph = end_capture(stream, 1);

    import_as(path, "step", TC_WRITE_REPLACE, "row_sums", NULL);
    collect_old_revisions(path);
    assert_false(file_exists(old_binary));
    tc_close_cache(cache);
    cache = open_cache(path);
    const struct problem *replacement = row_sums_problem(8, 8);
    assert_ok(launch(load_for(cache, "step", replacement), replacement, NULL));
    assert_solved(replacement);
    tc_close_cache(cache);
    remove_tree(path);

    replay(graph, stream);
    assert_solved(captured);
}

static void a_graph_keeps_its_code_through_a_refresh(void **state)
{
    (void)state;
    require_gpu();
    const char *path = scratch_path("cache");
    publish_adder(path, "step", "add", "");
    const char *old_binary = stored_binary(path, "step");
    tc_cache *cache = open_cache(path);
    const struct problem *captured = add_problem(random_vector(TC_F32, 1024), 2, 1);
    cudaStream_t stream = new_stream();
    begin_capture(stream);
    assert_ok(tc_dispatch(cache, "step", captured->args, captured->nargs, stream));
    cudaGraphExec_t graph = end_capture(stream, 1);

    import_as(path, "step", TC_WRITE_REPLACE, "row_sums", NULL);
    collect_old_revisions(path);
    assert_false(file_exists(old_binary));
    assert_ok(tc_refresh(cache, NULL, NULL));

    const struct problem *replacement = row_sums_problem(8, 8);
    assert_ok(tc_dispatch(cache, "step", replacement->args, replacement->nargs, NULL));
    assert_solved(replacement);
    assert_int_not_equal(tc_dispatch(cache, "step", captured->args, captured->nargs, NULL), TC_OK);
    assert_untouched(captured);
    replay(graph, stream);
    assert_solved(captured);

    tc_close_cache(cache);
    poison_outputs(captured);
    replay(graph, stream);
    assert_solved(captured);
}

static void a_zeroed_output_is_cleared_on_every_replay(void **state)
{
    (void)state;
    require_gpu();
    tc_cache *cache = open_imported("split_k", "zeroed out C");
    const struct problem *problem = split_k_problem();
    tc_kernel *kernel = load_for(cache, "split_k", problem);
    cudaStream_t stream = new_stream();
    begin_capture(stream);
    assert_ok(launch(kernel, problem, stream));
    cudaGraphExec_t clear_and_add = end_capture(stream, 2);

    replay(clear_and_add, stream);
    assert_solved(problem);
    replay(clear_and_add, stream);
    assert_solved(problem);
    tc_close_cache(cache);
}

static void a_refused_launch_leaves_the_capture_valid(void **state)
{
    (void)state;
    require_gpu();
    tc_cache *cache = open_tilelang_cache();
    const struct problem *problem = affine_problem(5);
    tc_kernel *kernel = load_for(cache, "affine", problem);
    cudaStream_t stream = new_stream();

    begin_capture(stream);
    assert_status(tc_launch(kernel, problem->args, problem->nargs - 1, stream), TC_ERROR_ARGUMENT);
    assert_ok(launch(kernel, problem, stream));
    cudaGraphExec_t graph = end_capture(stream, 1);

    replay(graph, stream);
    assert_solved(problem);
    tc_close_cache(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_during_a_capture_keeps_it_valid),
        cmocka_unit_test(a_graph_outlives_its_entry_and_cache),
        cmocka_unit_test(a_graph_keeps_its_code_through_a_refresh),
        cmocka_unit_test(a_zeroed_output_is_cleared_on_every_replay),
        cmocka_unit_test(a_refused_launch_leaves_the_capture_valid),
    };
    return run_on_each_backend(tests, COUNT_OF(tests));
}
