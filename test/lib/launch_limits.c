/* What a GPU could not launch does not fit, and nothing else is refused for it. */
#include <inttypes.h>

#include "lib/harness/harness.h"
#include "support/cubin.h"
#include "write/change.h"

#define MATRIX "x: f16[m, n], k: i32"
#define PICK(array) ((array)[random_below(COUNT_OF(array))])

enum { ROUNDS = 300, CALLS = 40 };

static tc_kernel_file file_for(const char *target, const char *signature, const char *launch)
{
    const char *cubin = stand_in_cubin(target, "plain() number(4) mapped(128)");
    return (tc_kernel_file){sizeof(tc_kernel_file), .path = cubin, .signature = signature,
                            .launch = launch};
}

/* With no `implied` it is as release 0.1 stored it, and with "{}" it has no limits at all. */
static const char *store_with(tc_kernel_file file, const char *implied, tc_status *status)
{
    const char *path = new_cache();
    tc_change *change = begin_change(path, "k", TC_WRITE_NEW);
    *status = tc_change_add_file(change, &file, NULL);
    if (*status != TC_OK) {
        tc_free_change(change);
        return NULL;
    }
    change->proposal.items[0]->added->implied = implied;
    commit(change);
    return path;
}

static void a_lookup_passes_over_a_variant_that_cannot_launch(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *rows =
        publish_file(path, "k", TC_WRITE_NEW, file_for("sm_90", MATRIX, "plain<<<[1, m], 1>>>()"));
    make_default(path, "k", rows);
    assert_error(lookup(view(path), "k", "f16[65536, 8] cuda 0, 0", NULL), TC_ERROR_NO_MATCH,
                 "the grid's y of plain must be at most 65535, with m = 65536");

    const char *flat =
        publish_file(path, "k", TC_WRITE_APPEND, file_for("sm_90", MATRIX, "plain<<<m, 1>>>()"));
    assert_string_equal(chosen_id(view(path), "k", "f16[65535, 8] cuda 0, 0"), rows);
    assert_string_equal(chosen_id(view(path), "k", "f16[65536, 8] cuda 0, 0"), flat);
}

static void an_entry_stored_without_its_limits_gets_them_and_keeps_its_id(void **state)
{
    (void)state;
    const tc_kernel_file file = file_for("sm_90", MATRIX, "plain<<<[1, m], 1>>>()");
    tc_status status;
    tc_cache *earlier = view(store_with(file, NULL, &status));
    assert_string_equal(chosen_id(earlier, "k", "f16[65535, 8] cuda 0, 0"),
                        publish_file(new_cache(), "k", TC_WRITE_NEW, file));
    assert_error(lookup(earlier, "k", "f16[65536, 8] cuda 0, 0", NULL), TC_ERROR_NO_MATCH, "65535");
}

static void what_can_never_launch_is_not_added(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"sm_90", "plain<<<[m, 1, 65536], 1>>>()", "the grid's z of plain must be at most 65535"},
        {"sm_90", "plain<<<m, [1, 1, 65]>>>()", "the block's z of plain must be at most 64"},
        {"sm_90", "plain<<<m, [64, 32]>>>()", "threads in a block of plain must be at most 1024"},
        {"sm_90", "plain<<<m, 0>>>()", "the block's x of plain must be at least 1"},
        {"sm_90", "plain<<<32, 1>>>() cluster 32",
         "blocks in a cluster of plain must be at most 16"},
        {"sm_80", "plain<<<2, 1>>>() cluster 2", "blocks in a cluster of plain must be at most 1"},
        {"sm_90", "plain<<<3, 1>>>() cluster 2", "the grid's x of plain must be a multiple of 2"},
        {"sm_80", "plain<<<m, 1, 170000>>>()", "no GPU that it is built for allows over 166912"},
        {"sm_90", "number<<<1, 1>>>(i32(m + 2147483648))", "argument 1 of number must be at most"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tc_kernel_file file = file_for(cases[i][0], MATRIX, cases[i][1]);
        assert_error(try_publish(new_cache(), "k", TC_WRITE_NEW, file, NULL), TC_ERROR_ARGUMENT,
                     "it could never launch", cases[i][2]);
    }
}

static void shared_memory_is_held_against_each_target(void **state)
{
    (void)state;
    const char *path = new_cache();
    publish_file(path, "k", TC_WRITE_NEW, file_for("sm_80", MATRIX, "plain<<<1, 1, 1024 * n>>>()"));
    static const struct {
        const char *target;
        int most;
    } gpus[] = {{"sm_80", 163}, {"sm_86", 99}, {"sm_87", 163}, {"sm_89", 99}};
    for (size_t i = 0; i < COUNT_OF(gpus); i++) {
        tc_cache *cache = view_with(path, 0, gpus[i].target, NULL);
        assert_ok(lookup(cache, "k", format("f16[1, %d] cuda 0, 0", gpus[i].most), NULL));
        assert_error(lookup(cache, "k", format("f16[1, %d] cuda 0, 0", gpus[i].most + 1), NULL),
                     TC_ERROR_NO_MATCH, format("this GPU allows %d", gpus[i].most * 1024));
    }
}

static void a_launch_that_is_skipped_breaks_no_limit(void **state)
{
    (void)state;
    const char *path = new_cache();
    publish_file(path, "k", TC_WRITE_NEW,
                 file_for("sm_90", "out x: f16[m, n]", "plain<<<[1, m], n>>>()"));
    assert_ok(dispatch(view(path), "k", "f16[70000, 0] cuda 0"));
    assert_status(dispatch(view(path), "k", "f16[70000, 1] cuda 0"), TC_ERROR_NO_MATCH);
}

static void a_skipped_launch_excuses_no_later_one(void **state)
{
    (void)state;
    const char *path = new_cache();
    publish_file(path, "k", TC_WRITE_NEW,
                 file_for("sm_80", "out x: f16[m, n]", "plain<<<1, 1, 120 * 1024>>>()"));
    fake_set_device(1, 86, "A10");
    tc_cache *cache = view_with(path, 0, "sm_86", NULL);
    assert_ok(dispatch(cache, "k", "f16[0, 8] cuda 1"));
    assert_error(dispatch(cache, "k", "f16[4, 8] cuda 1"), TC_ERROR_NO_MATCH, "allows 101376");
}

static const char *random_launch(void)
{
    static const char *const sizes[] = {
        "1", "1", "2", "m", "n", "m // k", "m - 2", "m * n", "min(n, 1024)", "ceildiv(m, 4)"};
    static const char *const blocks[] = {"32", "32", "n", "[8, k]", "[1, 2, m % 70]"};
    static const char *const shared[] = {"0", "0", "4096 * k", "4096 * (n % 64)"};
    static const char *const tails[] = {"", "", "", " cluster 2", " cluster [1, max(k, 1)]"};
    static const char *const calls[][2] = {{"plain", "()"},
                                           {"number", "(i32(m * n - k))"},
                                           {"number", "(u32(m // k))"},
                                           {"mapped", "(tensormap(x, [1, 8]))"}};
    const char *const *call = PICK(calls);
    const char *grid[] = {PICK(sizes), "1", "1"};
    grid[1] = PICK(sizes);
    grid[2] = one_in(3) ? PICK(sizes) : "1";
    const char *block = PICK(blocks);
    const char *bytes = PICK(shared);
    return format("%s<<<[%s, %s, %s], %s, %s>>>%s%s", call[0], grid[0], grid[1], grid[2], block,
                  bytes, call[1], PICK(tails));
}

static bool is_covered(tc_cache *cache, int64_t m, int64_t n, int64_t k)
{
    const tc_symbol_value given[] = {{"n", n}, {"k", k}};
    tc_sweep sweep = TC_SWEEP_INIT;
    sweep.signature = MATRIX;
    sweep.given = given;
    sweep.ngiven = COUNT_OF(given);
    sweep.symbol = "m";
    sweep.first = m < 40 ? 0 : m - 40;
    sweep.step = 1;
    sweep.count = 64;
    uint64_t gaps;
    tc_status status = tc_find_gaps(cache, "k", &sweep, &gaps);
    assert_true(status == TC_OK || status == TC_ERROR_NO_MATCH);
    return (gaps >> (m - sweep.first) & 1) == 0;
}

/* Returns how many calls were covered. */
static int try_calls(const char *launch_text, tc_cache *limited, tc_cache *unlimited)
{
    static const int64_t values[] = {0,  1,   2,    3,    8,     16,    56,
                                     57, 128, 1024, 1025, 65535, 65536, 262144};
    int covered_count = 0;
    for (int i = 0; i < CALLS; i++) {
        int64_t m = PICK(values);
        int64_t n = PICK(values);
        int64_t k = one_in(8) ? -1 : values[random_below(COUNT_OF(values) / 2 + 2)];
        const char *args = format("f16[%" PRId64 ", %" PRId64 "] cuda 0, %" PRId64, m, n, k);
        bool covered = is_covered(limited, m, n, k);
        tc_status status = dispatch(covered ? limited : unlimited, "k", args);
        if (covered != (status == TC_OK)) {
            fail_test("%s with %s is %s: %s", launch_text, args,
                      covered ? "covered, but fails" : "a gap, but launches", tc_last_error());
        }
        covered_count += covered;
    }
    return covered_count;
}

static void a_call_is_covered_exactly_if_the_driver_would_launch_it(void **state)
{
    (void)state;
    int covered_count = 0;
    random_seed(14);
    for (int round = 0; round < ROUNDS; round++) {
        const tc_kernel_file file = file_for("sm_90", MATRIX, random_launch());
        tc_status status;
        const char *unlimited = store_with(file, "{}", &status);
        if (status == TC_OK) {
            const char *limited = new_cache();
            publish_file(limited, "k", TC_WRITE_NEW, file);
            covered_count +=
                try_calls(file.launch, view_with(limited, 0, "sm_90", NULL), view(unlimited));
        }
    }
    assert_in_range(covered_count, ROUNDS * CALLS / 5, ROUNDS * CALLS * 4 / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lookup_passes_over_a_variant_that_cannot_launch),
        cmocka_unit_test(an_entry_stored_without_its_limits_gets_them_and_keeps_its_id),
        cmocka_unit_test(what_can_never_launch_is_not_added),
        cmocka_unit_test(shared_memory_is_held_against_each_target),
        cmocka_unit_test(a_launch_that_is_skipped_breaks_no_limit),
        cmocka_unit_test(a_skipped_launch_excuses_no_later_one),
        cmocka_unit_test(a_call_is_covered_exactly_if_the_driver_would_launch_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
