/* Building and measuring apart, and in shards. */
#include <stdlib.h>

#include "tool/tune/support/project.h"

enum { SHARDS = 3, CANDIDATES = 5, RUNS_AT_A_SHAPE = 1 + 1 + 5 + 1 };

/* The first is fastest at two shapes and the second at the third. The last is wrong. */
#define SPEC                                                                                       \
    "'space': [{'ID': 1, 'TO': 200}, {'ID': 2, 'FROM': 201}, {'ID': [3, 4], 'TO': 0},"             \
    "          {'ID': 5, 'FAULT': 'HALF'}],"                                                       \
    "'shapes': {'n': [16, 128, 512]}, 'search': 'exhaustive'"
#define WINNERS "{'FROM':201,'ID':2} {'ID':1,'TO':200}*"

static void assert_as_if_unsharded(void)
{
    assert_string_equal(filed_configs(), WINNERS);
    assert_string_equal(chosen_config(16), "{'ID':1,'TO':200}");
    assert_string_equal(chosen_config(128), "{'ID':1,'TO':200}");
    assert_string_equal(chosen_config(512), "{'FROM':201,'ID':2}");
    tool_succeeds("verify");
}

static void assert_each_was_measured_once(void)
{
    for (int id = 1; id < CANDIDATES; id++) {
        assert_int_equal(count_runs(format("ID=%d n=16", id)), RUNS_AT_A_SHAPE);
        assert_int_equal(count_runs(format("ID=%d n=512", id)), RUNS_AT_A_SHAPE);
    }
    assert_int_equal(count_runs("ID=5 n=16"), 1);
}

static const char *shard(int index)
{
    return format("--shard %d/%d", index, SHARDS);
}

static void measuring_needs_neither_compiler_nor_sources(void **state)
{
    (void)state;
    write_script("compile", "exec ${CC:-cc} \"$@\"");
    write_spec(SPEC ", 'compiler': './compile', 'reference': {'source': 'scale.c'}");
    const char *work = scratch_path("work");
    const char *cache = scratch_path("cache");
    setenv("TILECACHE_DIR", cache, 1);
    watch_runs();
    for (int index = 1; index <= SHARDS; index++) {
        const char *own = scratch_path("work");
        tune(format("--only build --work '%s' %s", own, shard(index)));
        shell_output(format("mkdir -p '%s' && cp -Rf '%s/.' '%s'", work, own, work));
        remove_tree(own);
    }
    assert_int_equal(count_runs(""), 0);
    assert_false(file_exists(cache));

    remove_tree(project_path("scale.c"));
    remove_tree(project_path("compile"));
    move_project("elsewhere");
    assert_string_equal(rebuilt(tune(format("--only measure --work '%s'", work))), "");
    assert_as_if_unsharded();
    assert_each_was_measured_once();
}

static void measuring_what_was_never_built_is_refused(void **state)
{
    (void)state;
    write_spec("'space': {'ID': [1, 2]}");
    tune("--only build --shard 1/2");
    assert_contains(tune_failing("--only measure").err, "has no build of ID=2 for host");
    write_spec("'space': {'ID': 1}, 'flags': ['-O1']");
    assert_contains(tune_failing("--only measure").err, "from this very spec");
}

static void shards_merge_in_any_order(void **state)
{
    (void)state;
    static const int orders[][SHARDS] = {{1, 2, 3}, {3, 2, 1}, {2, 3, 1}};
    write_spec(SPEC);
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        watch_runs();
        for (size_t j = 0; j < SHARDS; j++) {
            tune(format("%s --remeasure", shard(orders[i][j])));
        }
        assert_as_if_unsharded();
        assert_each_was_measured_once();
        tool_succeeds("rm scale");
    }
}

/* With more shards than candidates, one has only a wrong kernel and one has none. */
static void shards_merge_when_they_run_at_once(void **state)
{
    (void)state;
    write_spec(SPEC);
    watch_runs();
    pid_t shards[CANDIDATES + 1];
    for (size_t i = 0; i < COUNT_OF(shards); i++) {
        shards[i] = start_tuning(format("--shard %zu/%zu", i + 1, COUNT_OF(shards)));
    }
    for (size_t i = 0; i < COUNT_OF(shards); i++) {
        assert_int_equal(wait_for_child(shards[i]), 0);
    }
    assert_as_if_unsharded();
    assert_each_was_measured_once();
}

static void a_stale_entry_of_one_shard_does_not_displace_the_winner_of_another(void **state)
{
    (void)state;
    write_text(project_path("k.c"), "#define TO (ID == 2 ? 99 : 0)\n");
    write_text(project_path("outer.c"), "#include \"k.c\"\n#include \"scale.c\"\n");
    write_spec("'source': 'outer.c', 'signature': '" SCALE_SIGNATURE " where n == {N}',"
               "'space': [{'ID': [1, 2], 'N': 64}, {'ID': 3, 'N': 8}], 'default': {'ID': 3},"
               "'shapes': {'n': [8, 64]}");
    tune("");
    assert_string_equal(filed_configs(), "{'ID':2,'N':64} {'ID':3,'N':8}*");

    write_text(project_path("k.c"), "#define TO 0\n#define FAULT (ID == 2 ? HALF : NONE)\n");
    tune("--shard 1/2");
    tune("--shard 2/2");
    assert_string_equal(filed_configs(), "{'ID':1,'N':64} {'ID':3,'N':8}*");
}

/* A shard cannot tell another shard's compiler from an old one, so it displaces nothing. */
static void shards_with_different_compilers_keep_the_true_winner(void **state)
{
    (void)state;
    write_script("compile", "[ \"$1\" = --version ] && exec echo $RELEASE\n"
                            "exec ${CC:-cc} \"$@\"");
    write_spec("'compiler': './compile', 'space': {'TO': [99, 0]}");
    setenv("RELEASE", "1", 1);
    tune("--shard 1/2");
    setenv("RELEASE", "2", 1);
    tune("--shard 2/2");
    assert_string_equal(chosen_config(64), "{'TO':99}");
    assert_string_equal(filed_configs(), "{'TO':0}* {'TO':99}");
    tune("");
    assert_string_equal(filed_configs(), "{'TO':99}*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(measuring_needs_neither_compiler_nor_sources),
        tune_test(measuring_what_was_never_built_is_refused),
        tune_test(shards_merge_in_any_order),
        tune_test(shards_merge_when_they_run_at_once),
        tune_test(a_stale_entry_of_one_shard_does_not_displace_the_winner_of_another),
        tune_test(shards_with_different_compilers_keep_the_true_winner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
