#include "score.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "../cli/values.h"
#include "base/json.h"
#include "base/text.h"

static const char *const verdict_names[VERDICT_COUNT] = {
    "not run", "passed", "unfit", "skipped", "rejected", "wrong", "failed", "timed out"};

void score_set(struct score *score, enum verdict verdict, const char *reason)
{
    *score = (struct score){.verdict = verdict};
    snprintf(score->reason, sizeof score->reason, "%.*s", (int)strcspn(reason, "\n"), reason);
}

bool score_is_in_play(const struct score *score)
{
    return score->verdict == VERDICT_PENDING || score->verdict == VERDICT_PASSED;
}

bool score_disqualifies(const struct score *score)
{
    return score->verdict >= VERDICT_WRONG;
}

void score_add_facts(const struct score *score, json_t *facts)
{
    set_text(facts, "verdict", verdict_names[score->verdict]);
    set_text(facts, "reason", score->reason[0] != '\0' ? score->reason : NULL);
    set_nonzero(facts, "latency_ns", (int64_t)score->latency);
    set_real(facts, "spread", score->samples > 0 ? score->spread : NAN);
    set_integer(facts, "runs", (int64_t)score->samples);
}

bool score_from_facts(const json_t *facts, struct score *score)
{
    enum verdict verdict = VERDICT_PENDING;
    while (verdict < VERDICT_COUNT &&
           !same_text(verdict_names[verdict], json_get_string(facts, "verdict"))) {
        verdict++;
    }
    const char *reason = json_get_string(facts, "reason");
    score_set(score, verdict, reason ? reason : "");
    score->latency = get_number(facts, "latency_ns");
    score->spread = get_number(facts, "spread");
    score->samples = (size_t)get_number(facts, "runs");
    return verdict < VERDICT_COUNT && (verdict != VERDICT_PASSED || score->latency >= 0);
}
