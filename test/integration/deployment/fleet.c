/* The commands of docs/deployment.md, taken from the page. */
#include <stdlib.h>
#include <sys/stat.h>

#include "support/pages.h"
#include "tool/tune/support/project.h"

#define PAGE "docs/deployment.md"

enum { SHARDS = 4, CANDIDATES = 10, RUNS_AT_A_SHAPE = 1 + 1 + 5 + 1 };

static int use_release(void **state)
{
    int result = use_new_project(state);
    copy_tree(current_cache(), project_path("release"));
    return result != 0 ? result : setenv("TILECACHE_DIR", project_path("release"), 1);
}

static void write_scale_spec(const char *members)
{
    write_spec(members);
    copy_file(project_path("spec.json"), project_path("scale.json"));
}

static const char *run_from_page(const char *fragment)
{
    return run_block(project_path("."), page_block(PAGE, "sh", fragment));
}

static void submit_array(void)
{
    const char *state = scratch_directory();
    /* munged wants everyone to be able to reach its socket. */
    assert_int_equal(chmod(format("%s/..", state), 0755), 0);
    assert_int_equal(chmod(state, 0755), 0);
    write_text(project_path("tune.sbatch"), page_block(PAGE, "bash", "#SBATCH"));
    write_script("submit",
                 format("cd \"$(dirname \"$0\")\"\n%s", page_block(PAGE, "sh", "sbatch")));
    shell_output(format("test/integration/deployment/with_slurm.sh '%s' '%s'", state,
                        project_path("submit")));
}

static void assert_each_was_measured_once(void)
{
    for (int id = 1; id <= CANDIDATES; id++) {
        assert_int_equal(count_runs(format("ID=%d n=16", id)), RUNS_AT_A_SHAPE);
        assert_int_equal(count_runs(format("ID=%d n=512", id)), RUNS_AT_A_SHAPE);
    }
    assert_int_equal(count_runs(""), CANDIDATES * 2 * RUNS_AT_A_SHAPE);
}

/* The two winners fall to different shards. */
static void four_shards_under_slurm_make_one_cache(void **state)
{
    (void)state;
    write_scale_spec("'space': [{'ID': 1, 'TO': 200}, {'ID': 2, 'FROM': 201},"
                     "          {'ID': [3, 4, 5, 6, 7, 8, 9, 10], 'TO': 0}],"
                     "'shapes': {'n': [16, 512]}, 'search': 'exhaustive'");
    watch_runs();
    submit_array();
    for (int shard = 1; shard <= SHARDS; shard++) {
        const char *log = read_file(project_path(format("tune-%d.log", shard)), NULL);
        assert_contains(log, format("ID=%d", SHARDS + shard));
    }
    assert_each_was_measured_once();
    assert_string_equal(chosen_config(16), "{'ID':1,'TO':200}");
    assert_string_equal(chosen_config(512), "{'FROM':201,'ID':2}");
    tool_succeeds("verify");

    submit_array();
    assert_each_was_measured_once();
}

static void tuning_the_gaps_closes_them(void **state)
{
    (void)state;
    const char *signature = "'signature': '" SCALE_SIGNATURE " where n >= {LOW}, n <= {HIGH}',";
    write_scale_spec(format("%s 'space': {'LOW': 1, 'HIGH': 8190}", signature));
    tune("");
    struct outcome outcome = run_shell(
        format("cd '%s' && %s", project_path("."), page_block(PAGE, "sh", "--gaps gaps.json")));
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "n=8191..8192");

    write_scale_spec(
        format("%s 'space': [{'LOW': 1, 'HIGH': 8190}, {'LOW': 8191, 'HIGH': 8192}]", signature));
    run_from_page("--shapes gaps.json");
    assert_contains(run_from_page("--gaps gaps.json"), "8192 of 8192");
}

static void a_read_only_mount_serves(void **state)
{
    (void)state;
    publish(current_cache(), "scale", scale_kernel(2), SCALE_SIGNATURE);
    run_from_page("mount --bind");

    const char *script = project_path("write");
    write_text(script, page_block(PAGE, "sh", "mount --bind"));
    replace_in_file(script, "tilecache verify", "tilecache rm scale");
    assert_contains(run_shell(format("cd '%s' && sh write", project_path("."))).err, "ead-only");
}

static void a_hotfix_covers_the_release_until_it_is_taken_back(void **state)
{
    (void)state;
    const char *released = publish(current_cache(), "scale", scale_kernel(2), SCALE_SIGNATURE);
    const char *list = "tilecache --cache hotfix:release ls scale --json";
    copy_file(scale_kernel(3), project_path("fixed.so"));
    run_from_page("fixed.so");
    assert_lacks(run_block(project_path("."), list), released);
    run_from_page("rollback");
    assert_contains(run_block(project_path("."), list), released);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(tuning_the_gaps_closes_them, use_release),
        cmocka_unit_test_setup(a_read_only_mount_serves, use_release),
        cmocka_unit_test_setup(a_hotfix_covers_the_release_until_it_is_taken_back, use_release),
        cmocka_unit_test_setup(four_shards_under_slurm_make_one_cache, use_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
