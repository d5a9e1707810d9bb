/* A refresh opens files in proportion to the names and ids in use. */
#include <fcntl.h>

#include "lib/harness/harness.h"

enum { FEW = 10, MANY = 100, LINEAR_BOUND = 12 };

static long open_count;

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
int __real_open(const char *path, int flags, mode_t mode);
int __wrap_open(const char *path, int flags, mode_t mode);

int __wrap_open(const char *path, int flags, mode_t mode)
{
    open_count++;
    return __real_open(path, flags, mode);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static long opens_of_refresh(tc_cache *cache)
{
    open_count = 0;
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_true(open_count > 0);
    return open_count;
}

static const char *id_of_tag(const char *path, int tag)
{
    return format("@%.12s", add_probe(path, format("k%d", tag), tag, ""));
}

static long opens_with_ids(int count, int used)
{
    const char *path = new_cache();
    const char **ids = scratch_memory((size_t)count * sizeof *ids);
    for (int tag = 0; tag < count; tag++) {
        ids[tag] = id_of_tag(path, tag);
    }
    tc_cache *cache = view(path);
    for (int tag = 0; tag < used; tag++) {
        assert_ok(lookup(cache, ids[tag], "", NULL));
    }
    return opens_of_refresh(cache);
}

static void an_id_costs_the_same_in_a_cache_of_any_size(void **state)
{
    (void)state;
    assert_int_equal(opens_with_ids(MANY, FEW), opens_with_ids(FEW, FEW));
}

/* Ids that have been replaced pile up in a server, and each could come back under any name. */
static long opens_with_absent_ids(int count)
{
    const char *path = new_cache();
    const char *elsewhere = new_cache();
    const char **ids = scratch_memory((size_t)count * sizeof *ids);
    for (int tag = 0; tag < count; tag++) {
        add_probe(path, format("k%d", tag), count + tag, "");
        ids[tag] = id_of_tag(elsewhere, tag);
    }
    tc_cache *cache = view(path);
    for (int tag = 0; tag < count; tag++) {
        assert_status(lookup(cache, ids[tag], "", NULL), TC_ERROR_NO_MATCH);
    }
    long opens = opens_of_refresh(cache);

    add_probe(path, "back", 0, "");
    add_probe(path, "back twice", 1, "");
    add_probe(path, "and again", 1, "");
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_runs(dispatch(cache, ids[0], ""), 0);
    assert_runs(dispatch(cache, ids[1], ""), 1);
    assert_status(lookup(cache, ids[2], "", NULL), TC_ERROR_NO_MATCH);
    return opens;
}

static void ids_that_have_gone_share_one_search(void **state)
{
    (void)state;
    assert_true(opens_with_absent_ids(MANY) < LINEAR_BOUND * opens_with_absent_ids(FEW));
}

static void an_id_that_moves_to_another_name_is_found_there(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *id = id_of_tag(path, 1);
    tc_cache *cache = view(path);
    assert_runs(dispatch(cache, id, ""), 1);
    add_probe(path, "moved", 1, "");
    replace_with_probe(path, "k1", 2, "");
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_string_equal(tc_entry_describe(only_entry(cache, id))->name, "moved");
}

static long opens_in_producers_cache(int count)
{
    const char *path = scratch_directory();
    for (int tag = 0; tag < count; tag++) {
        add_tilelang_probe(path, format("k%d", tag), tag);
    }
    tc_cache *cache = view(path);
    assert_int_equal(count_entries(cache, NULL), count);
    long opens = opens_of_refresh(cache);
    assert_runs(dispatch(cache, "k0", "f32[4], f32[4]"), 0);
    return opens;
}

static void a_producers_cache_is_walked_once(void **state)
{
    (void)state;
    assert_true(opens_in_producers_cache(MANY) < LINEAR_BOUND * opens_in_producers_cache(FEW));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_costs_the_same_in_a_cache_of_any_size),
        cmocka_unit_test(ids_that_have_gone_share_one_search),
        cmocka_unit_test(an_id_that_moves_to_another_name_is_found_there),
        cmocka_unit_test(a_producers_cache_is_walked_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
