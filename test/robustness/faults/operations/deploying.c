/* Refreshing after what operators do to layers. */
#include "robustness/faults/operations/attempts.h"
#include "robustness/faults/operations/operations.h"
#include "robustness/faults/operations/stores.h"

/* More than a refresh searches for one by one. */
enum { ABSENT_ID_COUNT = 6, FIRST_ABSENT_TAG = 100 };

static const char *releases[2];
static const char *ids[ABSENT_ID_COUNT];

static const char *link_to(const char *release)
{
    const char *link = format("%s/current", workplace);
    point_link(link, release);
    return link;
}

static void prepare_releases(void)
{
    releases[0] = new_cache();
    releases[1] = new_cache();
    add_probe(releases[0], "k", OLD_TAG, VECTOR);
    fill_store(releases[1]);
    for (int i = 0; i < ABSENT_ID_COUNT; i++) {
        const char *path = i == 0 ? releases[1] : new_cache();
        ids[i] = format("@%s", add_probe(path, "pinned", FIRST_ABSENT_TAG + i, VECTOR));
    }
}

static void refresh_ids_through_a_link(void)
{
    tc_cache *cache = open_cache(link_to(releases[0]));
    assert_runs(dispatch(cache, "k", "f32[4]"), OLD_TAG);
    for (int i = 0; i < ABSENT_ID_COUNT; i++) {
        assert_status(lookup(cache, ids[i], "f32[4]", NULL), TC_ERROR_NO_MATCH);
    }
    link_to(releases[1]);
    attempt(tc_refresh(cache, NULL, NULL));
    assert_runs(dispatch(cache, "k", "f32[4]"), FAST_TAG);
    assert_runs(dispatch(cache, ids[0], "f32[4]"), FIRST_ABSENT_TAG);
    tc_close_cache(cache);
}

static void prepare_producers(void)
{
    for (int i = 0; i < 2; i++) {
        releases[i] = scratch_directory();
        add_tilelang_probe(releases[i], "one", OLD_TAG + i);
        add_tilelang_probe(releases[i], "two", SLOW_TAG + i);
    }
}

static void refresh_producers_cache(void)
{
    tc_cache *cache = open_cache(link_to(releases[0]));
    assert_int_equal(count_entries(cache, NULL), 2);
    link_to(releases[1]);
    attempt(tc_refresh(cache, NULL, NULL));
    assert_runs(dispatch(cache, "one", "f32[4], f32[4]"), OLD_TAG + 1);
    assert_runs(dispatch(cache, "two", "f32[4], f32[4]"), SLOW_TAG + 1);
    tc_close_cache(cache);
}

static void prepare_two_histories(void)
{
    const char *copy = new_cache();
    add_probe(copy, "k", LOWER_TAG, VECTOR);
    releases[1] = new_cache();
    fill_store(releases[1]);
    copy_over(copy, releases[1]);
}

static void look_up_two_histories(void)
{
    tc_cache *cache = open_cache(releases[1]);
    attempt_expecting(lookup(cache, "k", "f32[4]", NULL), TC_ERROR_CORRUPT);
    tc_close_cache(cache);
}

/* Its entries lack what later releases record, which is then derived from their code. */
static void prepare_first_release(void)
{
    releases[0] = new_cache();
    copy_tree("test/fixtures/format-1/cache", releases[0]);
    shell_output(format("chmod -R go-w '%s'", releases[0]));
}

static void look_up_in_first_release(void)
{
    tc_cache *cache = open_cache(releases[0]);
    attempt_lookup(cache, "tuned", "f32[32] cuda 0, none");
    tc_close_cache(cache);
}

const struct operation deploying_operations[] = {
    {"refresh ids through a link", prepare_releases, .run = refresh_ids_through_a_link},
    {"refresh a producer's cache", prepare_producers, .run = refresh_producers_cache},
    {"lookup in two histories", prepare_two_histories, .run = look_up_two_histories},
    {"lookup in a cache of release 0.1", prepare_first_release, .run = look_up_in_first_release},
    {0},
};
