/*
 * Random acts of operators on three layers, beside a server that refreshes and dispatches. A model
 * says which code each name is meant to have. The argument is the number of seeds.
 *
 * The layers are a directory for fixes, a link to a release, and a bundle. After a refresh that
 * succeeds, each name must run what it is meant to. Otherwise it may also run what it ran before.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/harness/harness.h"

enum { NAME_COUNT = 3, STEPS_PER_SEED = 120, MAX_HISTORY = 4 * STEPS_PER_SEED, NO_CODE = -1 };
enum { HOTFIX, RELEASE, BUNDLE, LAYER_COUNT };

static const char *const names[NAME_COUNT] = {"a", "b", "c"};

/* A name's code is the last of its tags, and undoing a change drops that. */
struct history {
    int tags[MAX_HISTORY];
    size_t count;
    size_t floor; /* what lay before a repair is not rolled back to */
    int revision; /* the latest */
};

struct place {
    const char *path;
    struct history histories[NAME_COUNT];
};

static struct model {
    struct place *layers[LAYER_COUNT];
    struct place *former_release;
    const char *link;
    const char *bundle;
    const char *packed; /* the original of what was pulled last */
    tc_cache *server;
    int running[NAME_COUNT];
} model;

static long seed_count = 4;

static struct {
    long refusals;
    long switches;
} * counts;

static int code_of(const struct history *history)
{
    return history->count > 0 ? history->tags[history->count - 1] : NO_CODE;
}

static int meant_code(size_t name)
{
    int code = NO_CODE;
    for (int layer = 0; code == NO_CODE && layer < LAYER_COUNT; layer++) {
        code = code_of(&model.layers[layer]->histories[name]);
    }
    return code;
}

/* ---- The server ---- */

static int run_name(size_t name)
{
    probe.tag = NO_CODE;
    tc_status status = tc_dispatch(model.server, names[name], NULL, 0, NULL);
    assert_status(status, probe.tag == NO_CODE ? TC_ERROR_NO_MATCH : TC_OK);
    return probe.tag;
}

static void dispatch_all(void)
{
    for (size_t name = 0; name < NAME_COUNT; name++) {
        assert_int_equal(run_name(name), model.running[name]);
    }
}

static tc_status refresh_and_dispatch(void)
{
    tc_status status = tc_refresh(model.server, NULL, NULL);
    counts->refusals += status != TC_OK;
    for (size_t name = 0; name < NAME_COUNT; name++) {
        int code = run_name(name);
        if (status == TC_OK || code != model.running[name]) {
            assert_int_equal(code, meant_code(name));
        }
        counts->switches += code != model.running[name];
        model.running[name] = code;
    }
    return status;
}

static void refresh(void)
{
    assert_ok(refresh_and_dispatch());
}

/* ---- Ordinary acts ---- */

static void publish_in(struct place *place, size_t name)
{
    struct history *history = &place->histories[name];
    int tag = fresh_tag();
    replace_with_probe(place->path, names[name], tag, "");
    history->tags[history->count++] = tag;
    history->revision++;
}

static struct place *new_place(const char *path)
{
    struct place *place = scratch_memory(sizeof *place);
    place->path = path;
    return place;
}

static struct place *build_release(void)
{
    struct place *release = new_place(new_cache());
    for (size_t count = 1 + random_below(4); count > 0; count--) {
        publish_in(release, random_below(NAME_COUNT));
    }
    return release;
}

static struct place *some_directory(void)
{
    return model.layers[one_in(2) ? HOTFIX : RELEASE];
}

static void publish_some(void)
{
    publish_in(some_directory(), random_below(NAME_COUNT));
}

static void roll_back(void)
{
    struct place *place = some_directory();
    size_t name = random_below(NAME_COUNT);
    struct history *history = &place->histories[name];
    if (history->count == history->floor) {
        return;
    }
    tc_status status = tc_rollback(place->path, names[name], TC_ROLLBACK_PREVIOUS, NULL);
    if (status == TC_OK) {
        history->count--;
        history->revision++;
    } else {
        assert_error(status, TC_ERROR_NO_MATCH, "collected");
    }
}

static void collect(void)
{
    const tc_gc_options options = {sizeof options, .flags = TC_GC_BY_AGE};
    assert_ok(tc_gc(some_directory()->path, &options, NULL));
}

static void swap_link(void)
{
    struct place *next = model.former_release && one_in(3) ? model.former_release : build_release();
    point_link(model.link, next->path);
    model.former_release = model.layers[RELEASE];
    model.layers[RELEASE] = next;
    if (one_in(2)) {
        remove_tree(model.former_release->path);
        model.former_release = NULL;
    }
}

static void pull_again(void)
{
    copy_file(model.packed, model.bundle);
}

static void pull_new_bundle(void)
{
    model.layers[BUNDLE] = build_release();
    model.packed = pack_cache(model.layers[BUNDLE]->path);
    pull_again();
}

/* ---- Mishaps, each of which ends with its repair ---- */

/* Meanwhile the lowest layer may change, which the server must take up rightly or not at all. */
static void serve_for_a_while(void)
{
    for (size_t count = 1 + random_below(3); count > 0; count--) {
        if (one_in(2)) {
            pull_new_bundle();
        }
        (void)refresh_and_dispatch();
    }
}

static void move_layer_away(void)
{
    const char *const paths[] = {model.layers[HOTFIX]->path, model.layers[RELEASE]->path,
                                 model.link};
    const char *path = paths[random_below(COUNT_OF(paths))];
    const char *moved = move_away(path);
    assert_int_not_equal(refresh_and_dispatch(), TC_OK);
    serve_for_a_while();
    move_back(moved, path);
}

/* The server refreshes first, since it cannot miss what it has never seen. */
static void delete_part(void)
{
    refresh();
    const struct place *place = some_directory();
    size_t name = random_below(NAME_COUNT);
    int revision = place->histories[name].revision;
    if (revision == 0) {
        return;
    }
    const char *directory = directory_of_name(place->path, names[name]);
    const char *const choices[][2] = {
        {directory},
        {format("%s/names", place->path)},
        {format("%s/objects", place->path)},
        {format("%s/tilecache.json", place->path)},
        {format("%s/%d.json", directory, revision)},
        {format("%s/%d.json", directory, revision), format("%s/index", directory)},
    };
    const char *const *parts = choices[random_below(COUNT_OF(choices))];
    const char *moved[2] = {move_away(parts[0]), parts[1] ? move_away(parts[1]) : NULL};
    serve_for_a_while();
    for (size_t i = 0; i < 2 && parts[i]; i++) {
        move_back(moved[i], parts[i]);
    }
}

/* A name that the copy has is meant to be the copy's. If its history was longer here, it is mixed.
 */
static void copy_release_over(void)
{
    struct place *place = model.layers[RELEASE];
    const struct place *copy = build_release();
    int revisions[NAME_COUNT];
    copy_over(copy->path, place->path);
    for (size_t name = 0; name < NAME_COUNT; name++) {
        revisions[name] = place->histories[name].revision;
        if (copy->histories[name].revision > 0) {
            place->histories[name] = copy->histories[name];
        }
    }
    serve_for_a_while();
    for (size_t name = 0; name < NAME_COUNT; name++) {
        if (place->histories[name].revision < revisions[name]) {
            place->histories[name] = (struct history){.floor = 1, .revision = revisions[name]};
            publish_in(place, name);
        }
    }
}

static void run_seed(void)
{
    static void (*const acts[])(void) = {
        publish_some, publish_some, roll_back,   roll_back,       collect,
        swap_link,    pull_again,   refresh,     refresh,         pull_new_bundle,
        refresh,      dispatch_all, delete_part, move_layer_away, copy_release_over,
    };
    model = (struct model){
        .layers = {new_place(scratch_directory()), build_release()},
        .link = scratch_path("current"),
        .bundle = scratch_path("base.tcb"),
    };
    point_link(model.link, model.layers[RELEASE]->path);
    pull_new_bundle();
    model.server =
        open_cache(format("%s:%s:%s", model.layers[HOTFIX]->path, model.link, model.bundle));
    for (size_t name = 0; name < NAME_COUNT; name++) {
        model.running[name] = meant_code(name);
    }
    dispatch_all();
    for (int step = 0; step < STEPS_PER_SEED; step++) {
        acts[random_below(COUNT_OF(acts))]();
    }
    refresh();
    tc_close_cache(model.server);
}

/* Each seed has a process, since code is never unloaded. */
static void be_seed(void *seed)
{
    random_seed(*(const uint64_t *)seed);
    run_seed();
}

static void the_server_runs_what_the_model_allows(void **state)
{
    (void)state;
    counts = shared_memory(sizeof *counts);
    for (uint64_t seed = 1; seed <= (uint64_t)seed_count; seed++) {
        if (wait_for_child(start_child(be_seed, &seed)) != 0) {
            fail_test("seed %" PRIu64 " failed", seed);
        }
    }
    printf("figure: in %ld acts, names switched %ld times, and %ld refreshes were refused\n",
           seed_count * STEPS_PER_SEED, counts->switches, counts->refusals);
    assert_true(counts->switches > 0 && counts->refusals > 0);
}

int main(int argc, char **argv)
{
    seed_count = argc > 1 ? strtol(argv[1], NULL, 10) : seed_count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_server_runs_what_the_model_allows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
