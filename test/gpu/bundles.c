/* Each ABI runs from a signed bundle. Nothing else in this process loads the same code. */
#include "support/bundles.h"
#include "gpu/support/gpu.h"
#include "gpu/support/kit.h"
#include "gpu/support/problem.h"

static void assert_solves_from_a_bundle(tc_cache *source, const char *name,
                                        const struct problem *problem)
{
    tc_cache *bundle = NULL;
    assert_ok(open_trusting(pack_signed(source), public_key("release"), &bundle));
    tc_close_cache(source);
    assert_ok(tc_dispatch(bundle, name, problem->args, problem->nargs, NULL));
    assert_solved(problem);
    tc_close_cache(bundle);
}

static void a_gemm_runs_from_a_signed_bundle(void **state)
{
    (void)state;
    require_gpu();
    assert_solves_from_a_bundle(open_imported("gemm", "out C"), "gemm", gemm_problem(1024));
}

static void a_cubin_runs_from_a_signed_bundle(void **state)
{
    (void)state;
    require_gpu();
    const char *path = scratch_path("cache");
    publish_adder(path, "add", "add", "");
    assert_solves_from_a_bundle(open_cache(path), "add",
                                add_problem(random_vector(TC_F32, 1024), 2, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gemm_runs_from_a_signed_bundle),
        cmocka_unit_test(a_cubin_runs_from_a_signed_bundle),
    };
    return run_on_each_backend(tests, COUNT_OF(tests));
}
