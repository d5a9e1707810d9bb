/* Holds the search for the nearest measurement against the manual's rules, applied to them all. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "lib/harness/harness.h"

#define PICK(array) ((array)[random_below(COUNT_OF(array))])
#define OUR_MODEL "NVIDIA H200"

enum { ROUNDS = 60, CALLS = 150, MAX_VARIANTS = 6, MAX_TIMINGS = 200, AXES = 4, FAR = 256 };

struct timed {
    int64_t point[AXES];
    size_t point_size;
    const char *target;
    const char *model;
    int64_t latency_ns;
};

struct variant {
    struct timed timings[MAX_TIMINGS];
    size_t count;
    char id[TC_ID_SIZE];
    bool has_shapeless_output; /* so its points lack the last axis */
};

struct standing {
    const struct timed *timed; /* NULL if it has no measurement that counts */
    bool is_our_model;
    double distance;
};

/* Powers of two give many ties in distance, as do 0 and 1. */
static int64_t random_size(void)
{
    return one_in(2) ? (int64_t)1 << random_below(12) : (int64_t)random_below(one_in(2) ? 8 : 3000);
}

static struct timed random_conditions(bool has_several_models)
{
    static const char *const models[] = {OUR_MODEL, "NVIDIA H100", "NVIDIA H800", NULL};
    int64_t m = random_size();
    return (struct timed){
        .point = {m, one_in(2) ? 64 : random_size(), (int64_t)random_below(2), m},
        .point_size = one_in(20) ? random_below(AXES) : AXES,
        .target = one_in(10) ? "sm_80" : "sm_90",
        .model = has_several_models ? PICK(models) : OUR_MODEL,
    };
}

static bool same_conditions(const struct timed *a, const struct timed *b)
{
    return a->point_size == b->point_size && a->target == b->target && a->model == b->model &&
           memcmp(a->point, b->point, a->point_size * sizeof *a->point) == 0;
}

static void draw_conditions(struct variant *variant)
{
    bool has_several_models = one_in(2);
    variant->count = 0;
    for (size_t left = random_below(one_in(3) ? 6 : MAX_TIMINGS); left > 0; left--) {
        struct timed timed = random_conditions(has_several_models);
        bool is_new = true;
        for (size_t i = 0; i < variant->count; i++) {
            is_new &= !same_conditions(&timed, &variant->timings[i]);
        }
        variant->timings[variant->count] = timed;
        variant->count += is_new;
    }
}

static void add_variant(tc_change *change, int tag, struct variant *variant)
{
    static const char *const constraints[] = {"", "", " where m % 2 == 0", " where n <= 1000"};
    variant->has_shapeless_output = one_in(8);
    const tc_kernel_file file = {
        sizeof file,
        .path = probe_library(tag),
        .target = "sm_90",
        .signature = format("x: f32[m, n], flag: i32, out y: f32%s%s",
                            variant->has_shapeless_output ? "*" : "[m]", PICK(constraints)),
    };
    assert_ok(tc_change_add_file(change, &file, variant->id));
    size_t first = random_below(MAX_TIMINGS);
    for (size_t i = 0; i < variant->count; i++) {
        struct timed *timed = &variant->timings[(first + i) % variant->count];
        timed->latency_ns = 1 + (int64_t)random_below(10);
        const tc_measurement measurement = {
            sizeof measurement,    .target = timed->target,         .gpu_model = timed->model,
            .point = timed->point, .point_size = timed->point_size, .latency_ns = timed->latency_ns,
        };
        assert_ok(tc_change_measure(change, variant->id, &measurement));
    }
}

static double ratio(int64_t first, int64_t second)
{
    double a = fmax((double)first, 1);
    double b = fmax((double)second, 1);
    return fmax(a, b) / fmin(a, b);
}

/* Positive if `a` is the better by the first three rules. */
static int compare(struct standing a, struct standing b)
{
    if (!a.timed || !b.timed || a.is_our_model != b.is_our_model) {
        return (a.timed != NULL) + a.is_our_model - (b.timed != NULL) - b.is_our_model;
    }
    if (a.distance != b.distance) {
        return a.distance < b.distance ? 1 : -1;
    }
    int64_t order = (int64_t)a.timed->point_size - (int64_t)b.timed->point_size;
    for (size_t i = 0; order == 0 && i < a.timed->point_size; i++) {
        order = a.timed->point[i] - b.timed->point[i];
    }
    if (order == 0) {
        order = strcmp(a.timed->model ? a.timed->model : "", b.timed->model ? b.timed->model : "");
    }
    return (int)(order != 0 ? order : b.timed->latency_ns - a.timed->latency_ns);
}

static struct standing standing_of(const struct variant *variant, const int64_t *point)
{
    size_t size = AXES - variant->has_shapeless_output;
    struct standing best = {0};
    for (const struct timed *timed = variant->timings; timed < variant->timings + variant->count;
         timed++) {
        struct standing standing = {timed, same_text(timed->model, OUR_MODEL),
                                    timed->point_size == size ? 1 : INFINITY};
        for (size_t i = 0; i < size; i++) {
            standing.distance *= ratio(point[i], timed->point[i]);
        }
        if (same_text(timed->target, "sm_90") && compare(standing, best) > 0) {
            best = standing;
        }
    }
    return best;
}

static bool is_far(struct standing standing, const int64_t *point)
{
    bool is_far = false;
    for (size_t i = 0;
         standing.timed && isfinite(standing.distance) && i < standing.timed->point_size; i++) {
        is_far |= ratio(point[i], standing.timed->point[i]) > FAR;
    }
    return is_far;
}

/* The first variant is the default, if there is one. */
static void try_call(tc_cache *cache, const struct variant *variants, size_t count,
                     bool has_default)
{
    int64_t m = random_size() + 1;
    const int64_t point[AXES] = {m, random_size() + 1, (int64_t)random_below(2), m};
    const char *args = format("f32[%d, %d] cuda 0, %d, f32[%d] cuda 0", (int)m, (int)point[1],
                              (int)point[2], (int)m);
    const struct variant *winner = NULL;
    bool has_fitting_default = false;
    for (const struct variant *variant = variants; variant < variants + count; variant++) {
        if (lookup(cache, format("@%s", variant->id), args, NULL) != TC_OK) {
            continue;
        }
        has_fitting_default |= has_default && variant == variants;
        if (!winner || compare(standing_of(variant, point), standing_of(winner, point)) > 0) {
            winner = variant;
        }
    }
    if (!winner) {
        assert_status(lookup(cache, "k", args, NULL), TC_ERROR_NO_MATCH);
        return;
    }
    const char *id = chosen_id(cache, "k", args);
    struct standing best = standing_of(winner, point);
    if (has_fitting_default && (winner == variants || is_far(best, point))) {
        assert_string_equal(id, variants[0].id);
        return;
    }
    /* The later rules, which have tests of their own, may settle a tie. */
    const struct variant *chosen = variants;
    while (strcmp(chosen->id, id) != 0) {
        chosen++;
    }
    assert_int_equal(compare(standing_of(chosen, point), best), 0);
}

static void the_search_chooses_as_reading_every_measurement_would(void **state)
{
    (void)state;
    static struct variant variants[MAX_VARIANTS];
    random_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        const char *path = new_cache();
        size_t count = 2 + random_below(MAX_VARIANTS - 1);
        tc_change *change = begin_change(path, "k", TC_WRITE_NEW);
        for (size_t i = 0; i < count; i++) {
            if (i == 0 || one_in(3)) {
                draw_conditions(&variants[i]);
            } else {
                variants[i] = variants[random_below(i)];
            }
            add_variant(change, (int)i + 1, &variants[i]);
        }
        commit(change);
        bool has_default = one_in(2);
        if (has_default) {
            make_default(path, "k", variants[0].id);
        }
        tc_cache *cache = view_with(path, 0, "sm_90", OUR_MODEL);
        for (int call = 0; call < CALLS; call++) {
            try_call(cache, variants, count, has_default);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_chooses_as_reading_every_measurement_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
