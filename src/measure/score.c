#include "score.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "../cli/values.h"
#include "base/json.h"
#include "base/text.h"

static const char *const outcome_names[OUTCOME_COUNT] = {
    "not run", "passed", "unfit", "skipped", "rejected", "wrong", "failed", "timed out"};

void score_set(struct score *score, enum outcome outcome, const char *reason)
{
    *score = (struct score){.outcome = outcome};
    snprintf(score->reason, sizeof score->reason, "%.*s", (int)strcspn(reason, "\n"), reason);
}

bool score_is_in_play(const struct score *score)
{
    return score->outcome == OUTCOME_PENDING || score->outcome == OUTCOME_PASSED;
}

bool score_disqualifies(const struct score *score)
{
    return score->outcome >= OUTCOME_WRONG;
}

void score_add_facts(const struct score *score, json_t *facts)
{
    set_text(facts, "verdict", outcome_names[score->outcome]);
    set_text(facts, "reason", score->reason[0] != '\0' ? score->reason : NULL);
    set_nonzero(facts, "latency_ns", (int64_t)score->latency);
    set_real(facts, "spread", score->samples > 0 ? score->spread : NAN);
    set_integer(facts, "runs", (int64_t)score->samples);
}

bool score_from_facts(const json_t *facts, struct score *score)
{
    enum outcome outcome = OUTCOME_PENDING;
    while (outcome < OUTCOME_COUNT &&
           !same_text(outcome_names[outcome], json_get_string(facts, "verdict"))) {
        outcome++;
    }
    const char *reason = json_get_string(facts, "reason");
    score_set(score, outcome, reason ? reason : "");
    score->latency = get_number(facts, "latency_ns");
    score->spread = get_number(facts, "spread");
    score->samples = (size_t)get_number(facts, "runs");
    return outcome < OUTCOME_COUNT && (outcome != OUTCOME_PASSED || score->latency >= 0);
}
