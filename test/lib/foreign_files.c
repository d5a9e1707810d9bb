/* Files that other programs leave in a cache stop nothing, and are left alone. */
#include <sys/stat.h>
#include <unistd.h>

#include "lib/harness/harness.h"

enum { LARGE = 1 << 20, BUDGET = LARGE / 2 };

static void litter(const char *directory)
{
    static const char *const files[] = {".DS_Store", "._1.json",   "Thumbs.db",  "README",
                                        "1.json~",   "1 (1).json", "index.orig", "@eaDir/1.json"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        write_text(format("%s/%s", directory, files[i]), "not ours");
    }
    assert_int_equal(mkfifo(format("%s/pipe", directory), 0644), 0);
    assert_int_equal(symlink("nowhere", format("%s/dangling", directory)), 0);
    assert_int_equal(mkdir(format("%s/lost+found", directory), 0), 0);
}

static void use_every_way(void *path)
{
    drop_privileges();
    assert_runs(dispatch(view(path), "k", ""), 2);
    assert_int_equal(count_entries(view(path), NULL), 1);
    assert_ok(verify(path));
    assert_ok(tc_repair(path, NULL, NULL));
    assert_ok(tc_rollback(path, "k", TC_ROLLBACK_PREVIOUS, NULL));
    assert_true(collect_old_revisions(path) > 0);
    const tc_gc_options options = {sizeof options, TC_GC_BY_SIZE | TC_GC_EVICT, .max_size = BUDGET};
    assert_ok(tc_gc(path, &options, NULL));
    assert_runs(dispatch(view(path), "k", ""), 1);
}

static void litter_in_every_directory_stops_nothing(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "");
    replace_with_probe(path, "k", 2, "");
    const char *name = directory_of_name(path, "k");
    const char *directories[] = {path,
                                 name,
                                 format("%s/names", path),
                                 format("%s/objects", path),
                                 find_files(format("%s/objects/*", path))[0],
                                 format("%s/.pins", path),
                                 format("%s/.staging", path)};
    copy_tree(name, format("%s.bak", name));
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        litter(directories[i]);
    }
    const char *snapshot = format("%s/.snapshot/hourly.0/core", path);
    write_file(snapshot, scratch_memory(LARGE), LARGE);
    shell_output(format("[ $(id -u) != 0 ] || chown -Rh nobody '%s'", path));

    run_in_child(use_every_way, format("%s", path));
    assert_true(file_exists(snapshot));
    assert_true(file_exists(format("%s/Thumbs.db", name)));
}

static void what_a_file_server_adds_leaves_a_directory_empty(void **state)
{
    (void)state;
    const char *path = scratch_directory();
    write_text(format("%s/Thumbs.db", path), "");
    write_text(format("%s/@eaDir/x", path), "");
    add_probe(path, "k", 1, "");
    assert_runs(dispatch(view(path), "k", ""), 1);
}

static void a_layer_with_only_a_readme_may_get_a_cache(void **state)
{
    (void)state;
    const char *hotfix = scratch_directory();
    const char *release = new_cache();
    const char *fix = new_cache();
    write_text(format("%s/README", hotfix), "Copy fixes here.");
    add_probe(release, "k", 1, "");
    add_probe(fix, "k", 2, "");
    tc_cache *cache = view(format("%s:%s", hotfix, release));
    assert_runs(dispatch(cache, "k", ""), 1);
    copy_over(fix, hotfix);
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_runs(dispatch(cache, "k", ""), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(litter_in_every_directory_stops_nothing),
        cmocka_unit_test(what_a_file_server_adds_leaves_a_directory_empty),
        cmocka_unit_test(a_layer_with_only_a_readme_may_get_a_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
