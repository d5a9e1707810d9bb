#include "study.h"

#include "../cli/memory.h"
#include "../cli/values.h"

/* A trial is one kernel at one shape, and its score takes about 400 bytes. */
enum { MAX_TRIALS = 2000000 };

void study_add(struct study *study, struct contestant contestant)
{
    struct contest *contest = &study->contest;
    contest->contestants = grow(contest->contestants, contest->contestant_count, sizeof contestant);
    contest->contestants[contest->contestant_count++] = contestant;
}

static tc_status find_machine(const struct entries *entries, int ordinal, struct machine *machine)
{
    bool needs_gpu = entries->count == 0 && machine_is_gpu(machine);
    for (size_t i = 0; i < entries->count; i++) {
        needs_gpu |= !same_text(tc_entry_describe(entries->items[i])->target, "host");
    }
    ordinal = needs_gpu ? ordinal : PROCESSOR_HOST;
    bool is_known = machine_is_gpu(machine) && machine->ordinal == ordinal;
    return is_known ? TC_OK : machine_identify(ordinal, machine);
}

tc_status study_plan(struct study *study, const struct entries *entries, struct shapes *shapes,
                     int ordinal)
{
    struct contest *contest = &study->contest;
    if (shapes->count > MAX_MEASURED_SHAPES ||
        shapes->count * contest->contestant_count > MAX_TRIALS) {
        return fail(TC_ERROR_ARGUMENT,
                    "%zu kernels at %zu shapes are over the limit of %d shapes, or of %d pairs; "
                    "measure them in parts",
                    contest->contestant_count, shapes->count, MAX_MEASURED_SHAPES, MAX_TRIALS);
    }
    tc_status status = find_machine(entries, ordinal, &contest->machine);
    tc_device device = machine_device(&contest->machine);
    json_t *seen = new_object();
    contest->problems = allocate(shapes->count, sizeof *contest->problems);
    contest->problem_count = 0;
    for (size_t i = 0; status == TC_OK && i < shapes->count; i++) {
        struct problem *problem = &contest->problems[contest->problem_count];
        status = problem_plan(&shapes->items[i], entries, device, problem);
        const char *key = json_hash(problem_facts(problem));
        if (!json_object_get(seen, key)) {
            set_flag(seen, key, true);
            contest->problem_count++;
        }
    }
    study->scores =
        allocate(contest->problem_count * contest->contestant_count, sizeof(struct score));
    return status;
}

size_t study_count_unsolved(const struct study *study)
{
    size_t count = 0;
    for (size_t i = 0; i < study->contest.problem_count; i++) {
        count += contest_winner(&study->contest, study_scores(study, i)) == NOBODY;
    }
    return count;
}

double study_reference_latency(const struct study *study, size_t problem)
{
    return contest_has_reference(&study->contest) ? study_scores(study, problem)[0].latency : 0;
}

tc_status study_record(const struct study *study, size_t contestant, const json_t *details,
                       tc_change *change)
{
    const struct contest *contest = &study->contest;
    const struct machine *machine = &contest->machine;
    const char *id = tc_entry_describe(contest->contestants[contestant].entry)->id;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < contest->problem_count; i++) {
        const struct score *score = &study_scores(study, i)[contestant];
        if (score->verdict != VERDICT_PASSED) {
            continue;
        }
        json_t *facts = keep_json(json_deep_copy(details));
        json_object_set(facts, "method", method_facts(&contest->method, machine_is_gpu(machine)));
        if (machine_is_gpu(machine)) {
            set_text(facts, "driver", machine->driver);
        } else {
            set_text(facts, "cpu_model", machine->model);
        }
        set_real(facts, "spread", score->spread);
        set_integer(facts, "runs", (int64_t)score->samples);
        if (study_reference_latency(study, i) > 0) {
            set_integer(facts, "reference_latency_ns", (int64_t)study_reference_latency(study, i));
        }
        tc_measurement measurement = TC_MEASUREMENT_INIT;
        measurement.gpu_model = machine_gpu_model(machine);
        measurement.target = machine_target(machine);
        measurement.point = contest->problems[i].point;
        measurement.point_size = contest->problems[i].point_size;
        measurement.latency_ns = (int64_t)score->latency;
        measurement.details = json_text(facts);
        status = tc_change_measure(change, id, &measurement);
    }
    return status;
}
