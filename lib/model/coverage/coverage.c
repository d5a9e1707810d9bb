/*
 * Only the matcher, which tc_lookup uses too, ever says that a call fits. The variant's conditions
 * spare it the calls that cannot: periodic ones as a mask, and the others by leaping over stretches
 * where their bounds show them to be false. What they do not rule out is simply tried.
 */
#include "model/coverage/coverage.h"

#include "model/coverage/bounds.h"
#include "model/coverage/conditions.h"
#include "model/match.h"

enum { MAX_PERIOD = 16384 };

/* Where a periodic condition may hold. The bits go on past the period for a word or more. */
struct pattern {
    size_t period;
    uint64_t *bits;
};

struct scan {
    const struct sweep *sweep;
    size_t count;
    struct arena arena;
    struct conditions conditions;
    struct pattern patterns[MAX_CONDITIONS];
    size_t pattern_count;
};

static void add_pattern(struct scan *scan, const struct expr *condition)
{
    size_t period = (size_t)expr_period(condition, MAX_PERIOD);
    if (period <= 1 || period > scan->count) {
        return;
    }
    uint64_t *bits = arena_array(&scan->arena, period / WORD_BITS + 2, sizeof *bits);
    for (size_t index = 0; bits && index < period; index++) {
        int64_t value = sweep_value(scan->sweep, index);
        int64_t holds;
        /* An overflow here says nothing of the next period. */
        if (expr_evaluate(condition, &value, &holds) && !holds) {
            continue;
        }
        for (size_t bit = index; bit < period + WORD_BITS; bit += period) {
            bits[bit / WORD_BITS] |= UINT64_C(1) << bit % WORD_BITS;
        }
    }
    if (bits) {
        scan->patterns[scan->pattern_count++] = (struct pattern){period, bits};
    }
}

static uint64_t pattern_word(const struct pattern *pattern, size_t word)
{
    size_t start = word * WORD_BITS % pattern->period;
    const uint64_t *bits = &pattern->bits[start / WORD_BITS];
    size_t shift = start % WORD_BITS;
    return shift == 0 ? bits[0] : bits[0] >> shift | bits[1] << (WORD_BITS - shift);
}

/* The first gap from `index` on that the patterns allow, or the count if there is none. */
static size_t next_candidate(const struct scan *scan, const uint64_t *gaps, size_t index)
{
    while (index < scan->count) {
        size_t word = index / WORD_BITS;
        uint64_t candidates = gaps[word] & UINT64_MAX << index % WORD_BITS;
        for (size_t i = 0; candidates != 0 && i < scan->pattern_count; i++) {
            candidates &= pattern_word(&scan->patterns[i], word);
        }
        if (candidates != 0) {
            return word * WORD_BITS + (size_t)__builtin_ctzll(candidates);
        }
        index = (word + 1) * WORD_BITS;
    }
    return scan->count;
}

static bool is_false_throughout(const struct scan *scan, const struct expr *condition, size_t index,
                                size_t length)
{
    size_t end = length < scan->count - index ? index + length : scan->count;
    struct range values = {.min = sweep_value(scan->sweep, index),
                           .max = sweep_value(scan->sweep, end - 1)};
    struct range truth;
    return expr_bounds(condition, &values, &truth) && truth.max == 0;
}

/* Where to go on after a misfit at `index`. */
static size_t leap(const struct scan *scan, size_t index)
{
    size_t next = index + 1;
    for (size_t i = 0; i < scan->conditions.count; i++) {
        const struct expr *condition = scan->conditions.items[i];
        size_t length = 1;
        while (next < scan->count && is_false_throughout(scan, condition, next, length)) {
            next += length;
            length *= 2;
        }
        while (next < scan->count && length > 1) {
            length /= 2;
            next += is_false_throughout(scan, condition, next, length) ? length : 0;
        }
    }
    return next;
}

void coverage_strike(const struct signature *variant, const struct sweep *sweep,
                     int max_shared_memory, uint64_t *gaps)
{
    const struct match_request match = {variant,
                                        sweep->args,
                                        sweep->nargs,
                                        sweep->device,
                                        .purpose = MATCH_CHOOSE,
                                        .max_shared_memory = max_shared_memory};
    struct scan scan = {.sweep = sweep, .count = sweep->request->count};
    size_t index = next_candidate(&scan, gaps, 0);
    if (index + 1 < scan.count) {
        conditions_derive(variant, sweep, &scan.arena, &scan.conditions);
    }
    for (size_t i = 0; i < scan.conditions.count; i++) {
        add_pattern(&scan, scan.conditions.items[i]);
    }
    while (index < scan.count) {
        struct frame frame;
        enum verdict verdict =
            sweep_move(sweep, index) ? match_arguments(&match, &frame) : MISFIT_SHAPE;
        if (verdict <= MISFIT_TYPE) {
            break; /* no value changes the kinds, dtypes or ranks */
        }
        if (verdict == FITS) {
            gaps[index / WORD_BITS] &= ~(UINT64_C(1) << index % WORD_BITS);
        }
        index = next_candidate(&scan, gaps, verdict == FITS ? index + 1 : leap(&scan, index));
    }
    arena_free(&scan.arena);
}
