/* tc_find_gaps against tc_lookup, on random variants and ranges. */
#include <inttypes.h>

#include "lib/harness/random.h"
#include "model/coverage/bounds.h"
#include "model/coverage/formula.h"
#include "support/test.h"

enum {
    ROUNDS = 120,
    SWEEPS = 6,
    MAX_VARIANTS = 5,
    MAX_COUNT = 400,
    MAX_DEPTH = 3,
    FORMULAS = 5000
};

#define CALLS "x: f32[m, n], y: f32[m + 1], k: i32"
#define PICK(array) ((array)[random_below(COUNT_OF(array))])

/* Near 0, a 32-bit span at n = 4096, and the end of a 32-bit symbol. */
static const int64_t centres[] = {0, 0, 0, 524100, INT32_MAX - 200};
static const int64_t widths[] = {1, 8, 4096};

static const char *random_expression(int depth, int64_t centre)
{
    static const char *const symbols[] = {"m", "m", "m", "n", "k"};
    static const char *const operators[] = {"+", "-", "*", "//", "%", "%"};
    static const char *const functions[] = {"min", "max", "ceildiv"};
    if (depth == 0 || one_in(4)) {
        int64_t number = one_in(4) ? centre + (int64_t)random_below(300) : (int64_t)random_below(9);
        return one_in(2) ? PICK(symbols) : format("%" PRId64, number);
    }
    const char *left = random_expression(depth - 1, centre);
    const char *right = random_expression(depth - 1, centre);
    return one_in(4) ? format("%s(%s, %s)", PICK(functions), left, right)
                     : format("(%s %s %s)", left, PICK(operators), right);
}

static const char *random_constraint(int64_t centre)
{
    static const char *const relations[] = {"==", "!=", "<", "<=", ">", ">="};
    const char *relation = PICK(relations);
    size_t number = random_below(MAX_COUNT);
    const char *left = random_expression(MAX_DEPTH, centre);
    switch (random_below(3)) {
    case 0:
        return format("m %s %" PRId64, relation, centre + (int64_t)number);
    case 1:
        return format("m %% %zu %s %zu", 1 + number / 5, relation, random_below(3));
    default:
        return format("%s %s %s", left, relation, random_expression(1, centre));
    }
}

static const char *random_signature(int64_t centre)
{
    static const char *const unusual[] = {
        "x: f16[m, n], y: f32[m + 1], k: i32",
        "x: f32[m, 8], y: f32[m + 1], k: i32",
        "x: f32[4 * b, n], y: f32[4 * b + 1], k: i8",
        "x: f32[b - 1, n], y: f32[b], k: i32 where b % 3 == 0",
        "x: f32[k, n], y: f32[k + 1], k: i32",
        "x: f32[m, n], y: f32[ceildiv(m, 2) * 2], k: i32",
        "x: f32[m, m], y: f32[r], k: i32",
        "x: f32[m, n] strides [1, s], y: f32[m + 1], k: i32",
        "x: f32[m, n], y: f32[m + 1], k: i32, workspace w: f32[m, 4095]",
    };
    static const char *const extras[] = {"", "", " wide", " strides [s, 1]"};
    if (one_in(4)) {
        return PICK(unusual);
    }
    if (one_in(5)) {
        int64_t m = centre + (int64_t)random_below(MAX_COUNT);
        return format("x: f32[%" PRId64 ", n], y: f32[%" PRId64 "], k: i32", m, m + 1);
    }
    const char *text = format("x: f32[m, n]%s, y: f32[m + 1], k: i32", PICK(extras));
    text = format("%s where %s", text, random_constraint(centre));
    text = one_in(2) ? text : format("%s, %s", text, random_constraint(centre));
    return one_in(4) ? format("%s, m: i64", text) : text;
}

static void add_variants(const char *path, const char *name, const char *library, int64_t centre)
{
    static const char *const targets[] = {"sm_90", "sm_90", "sm_90", "compute_80", "sm_80", NULL};
    tc_change *change;
    assert_ok(tc_begin_change(path, name, TC_WRITE_NEW, &change));
    for (size_t left = 1 + random_below(MAX_VARIANTS); left > 0; left--) {
        tc_kernel_file file = TC_KERNEL_FILE_INIT;
        file.path = library;
        file.signature = random_signature(centre);
        file.target = PICK(targets);
        assert_ok(tc_change_add_file(change, &file, NULL));
    }
    assert_ok(tc_commit_change(change, NULL));
    tc_free_change(change);
}

static bool lookup_fails(tc_cache *cache, const char *name, tc_device device, const int64_t mnk[3])
{
    int64_t length = mnk[0] + 1;
    tc_tensor x = {.device = device, .ndim = 2, .dtype = TC_F32, .shape = mnk};
    tc_tensor y = {.device = device, .ndim = 1, .dtype = TC_F32, .shape = &length};
    tc_arg args[] = {tc_arg_tensor(&x), tc_arg_tensor(&y), tc_arg_int(mnk[2]),
                     tc_arg_workspace(NULL, SIZE_MAX)};
    const tc_entry *entry;
    return tc_lookup(cache, name, args, COUNT_OF(args), &entry) != TC_OK;
}

struct totals {
    size_t calls;
    size_t gaps;
};

static void compare_sweep(const char *path, const char *name, int64_t centre, struct totals *totals)
{
    static const char *const symbols[] = {"m", "n", "k"};
    bool on_host = one_in(6);
    tc_device device = {on_host ? TC_DEVICE_HOST : TC_DEVICE_CUDA, 0};
    tc_cache *cache = open_cache_with(path, 0, on_host ? "host" : "sm_90");
    int64_t mnk[3] = {centre + (int64_t)random_below(40) - 5};
    mnk[1] = PICK(widths);
    mnk[2] = (int64_t)random_below(300) - 150;
    size_t swept = one_in(3) ? random_below(3) : 0;
    tc_symbol_value given[] = {{symbols[(swept + 1) % 3], mnk[(swept + 1) % 3]},
                               {symbols[(swept + 2) % 3], mnk[(swept + 2) % 3]}};
    tc_sweep sweep = {sizeof sweep, 0, CALLS, given, 2, symbols[swept], mnk[swept], .step = 1};
    sweep.step += one_in(3) ? (int64_t)random_below(16) : 0;
    sweep.count = 1 + random_below(MAX_COUNT);
    uint64_t gaps[TC_GAP_WORDS(MAX_COUNT)];
    tc_status status = tc_find_gaps(cache, name, &sweep, gaps);

    size_t gap_count = 0;
    for (size_t i = 0; i < sweep.count; i++, mnk[swept] += sweep.step) {
        bool is_gap = gaps[i / 64] >> i % 64 & 1;
        if (is_gap != lookup_fails(cache, name, device, mnk)) {
            fail_test("%s: m=%" PRId64 " n=%" PRId64 " k=%" PRId64 " is wrongly %s", name, mnk[0],
                      mnk[1], mnk[2], is_gap ? "a gap" : "covered");
        }
        gap_count += is_gap;
    }
    assert_int_equal(status, gap_count > 0 ? TC_ERROR_NO_MATCH : TC_OK);
    totals->calls += sweep.count;
    totals->gaps += gap_count;
    tc_close_cache(cache);
}

static void the_gaps_are_where_lookup_fails(void **state)
{
    (void)state;
    const char *path = scratch_path("cache");
    const char *library = compile_kernel("int call(void) { return 0; }");
    struct totals totals = {0};
    random_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        const char *name = format("round%d", round);
        int64_t centre = PICK(centres);
        add_variants(path, name, library, centre);
        for (int i = 0; i < SWEEPS; i++) {
            compare_sweep(path, name, centre, &totals);
        }
    }
    print_message("%zu calls, of which %zu are gaps\n", totals.calls, totals.gaps);
    assert_in_range(totals.gaps, totals.calls / 5, totals.calls - totals.calls / 5);
}

/* In m, with fixed values for the other symbols. */
static const struct expr *parse_formula(const char *text, struct arena *arena)
{
    const struct signature *signature;
    assert_ok(signature_parse(format("m: i32, n: i32, k: i32 where %s == m", text), NULL, arena,
                              &signature));
    struct meanings meanings = {
        {formula_variable(), formula_number(arena, 12), formula_number(arena, -5)}};
    return formula_from(arena, signature->constraints[0].test->left, &meanings);
}

static void assert_claims_hold(const char *text, const struct expr *formula, struct range symbol)
{
    struct range bounds;
    bool is_bounded = expr_bounds(formula, &symbol, &bounds);
    int64_t period = expr_period(formula, MAX_COUNT);
    for (int64_t m = symbol.min; m <= symbol.max; m++) {
        int64_t later = m + period;
        int64_t value;
        int64_t later_value;
        if (!expr_evaluate(formula, &m, &value)) {
            continue;
        }
        if (is_bounded && (value < bounds.min || value > bounds.max)) {
            fail_test("%s leaves its bounds at m=%" PRId64, text, m);
        }
        if (expr_evaluate(formula, &later, &later_value) && later_value != value) {
            fail_test("%s lacks the period %" PRId64 " at m=%" PRId64, text, period, m);
        }
    }
}

/* A slip here shows in the gaps only if it happens to decide a constraint. */
static void bounds_and_periods_hold_at_every_value(void **state)
{
    (void)state;
    random_seed(2);
    for (int i = 0; i < FORMULAS; i++) {
        struct arena arena = {0};
        const char *text = random_expression(MAX_DEPTH, 0);
        struct range symbol = {.min = (int64_t)random_below(60) - 30};
        symbol.max = symbol.min + (int64_t)random_below(40);
        assert_claims_hold(text, parse_formula(text, &arena), symbol);
        arena_free(&arena);
    }
}

static void a_bad_sweep_is_refused(void **state)
{
    (void)state;
    const char *path = scratch_directory();
    tc_cache *cache = open_cache(path);
    tc_sweep sweep = TC_SWEEP_INIT;
    sweep.signature = SCALE_SIGNATURE;
    uint64_t gaps;
    assert_error(tc_find_gaps(cache, "k", &sweep, &gaps), TC_ERROR_ARGUMENT, "with a target");
    tc_close_cache(cache);

    cache = open_cache_with(path, 0, "sm_90");
    assert_error(tc_find_gaps(cache, "k", NULL, &gaps), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_find_gaps(cache, "k", &sweep, &gaps), TC_ERROR_ARGUMENT, "n has no value");
    sweep.symbol = "n";
    assert_error(tc_find_gaps(cache, "k", &sweep, &gaps), TC_ERROR_NO_MATCH, "no kernel called");
    assert_int_equal(gaps, 1);
    sweep.first = INT64_MAX;
    sweep.count = 2;
    assert_error(tc_find_gaps(cache, "k", &sweep, &gaps), TC_ERROR_ARGUMENT, "64 bits");
    tc_close_cache(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gaps_are_where_lookup_fails),
        cmocka_unit_test(bounds_and_periods_hold_at_every_value),
        cmocka_unit_test(a_bad_sweep_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
