#include "results.h"

#include "../cli/memory.h"
#include "../cli/values.h"

/* A trial is one kernel at one shape, and its score takes about 400 bytes. */
enum { MAX_TRIALS = 2000000 };

void results_add(struct benchmark_results *results, struct timed_kernel timed)
{
    struct benchmark *benchmark = &results->benchmark;
    benchmark->timed_kernels =
        grow(benchmark->timed_kernels, benchmark->timed_kernel_count, sizeof timed);
    benchmark->timed_kernels[benchmark->timed_kernel_count++] = timed;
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

tc_status results_plan(struct benchmark_results *results, const struct entries *entries,
                       struct shapes *shapes, int ordinal)
{
    struct benchmark *benchmark = &results->benchmark;
    if (shapes->count > MAX_MEASURED_SHAPES ||
        shapes->count * benchmark->timed_kernel_count > MAX_TRIALS) {
        return fail(TC_ERROR_ARGUMENT,
                    "%zu kernels at %zu shapes are over the limit of %d shapes, or of %d pairs; "
                    "measure them in parts",
                    benchmark->timed_kernel_count, shapes->count, MAX_MEASURED_SHAPES, MAX_TRIALS);
    }
    tc_status status = find_machine(entries, ordinal, &benchmark->machine);
    tc_device device = machine_device(&benchmark->machine);
    json_t *seen = new_object();
    benchmark->problems = allocate(shapes->count, sizeof *benchmark->problems);
    benchmark->problem_count = 0;
    for (size_t i = 0; status == TC_OK && i < shapes->count; i++) {
        struct problem *problem = &benchmark->problems[benchmark->problem_count];
        status = problem_plan(&shapes->items[i], entries, device, problem);
        const char *key = json_hash(problem_facts(problem));
        if (!json_object_get(seen, key)) {
            set_flag(seen, key, true);
            benchmark->problem_count++;
        }
    }
    results->scores =
        allocate(benchmark->problem_count * benchmark->timed_kernel_count, sizeof(struct score));
    return status;
}

size_t results_count_unsolved(const struct benchmark_results *results)
{
    size_t count = 0;
    for (size_t i = 0; i < results->benchmark.problem_count; i++) {
        count += benchmark_winner(&results->benchmark, results_scores(results, i)) == NO_KERNEL;
    }
    return count;
}

double results_reference_latency(const struct benchmark_results *results, size_t problem)
{
    return benchmark_has_reference(&results->benchmark)
               ? results_scores(results, problem)[0].latency
               : 0;
}

tc_status results_record(const struct benchmark_results *results, size_t timed,
                         const json_t *details, tc_change *change)
{
    const struct benchmark *benchmark = &results->benchmark;
    const struct machine *machine = &benchmark->machine;
    const char *id = tc_entry_describe(benchmark->timed_kernels[timed].entry)->id;
    for (size_t i = 0; i < benchmark->problem_count; i++) {
        const struct score *score = &results_scores(results, i)[timed];
        if (score->outcome != OUTCOME_PASSED) {
            continue;
        }
        json_t *facts = keep_json(json_deep_copy(details));
        json_object_set(facts, "method", method_facts(&benchmark->method, machine_is_gpu(machine)));
        if (machine_is_gpu(machine)) {
            set_text(facts, "driver", machine->driver);
        } else {
            set_text(facts, "cpu_model", machine->model);
        }
        set_real(facts, "spread", score->spread);
        set_integer(facts, "runs", (int64_t)score->samples);
        if (results_reference_latency(results, i) > 0) {
            set_integer(facts, "reference_latency_ns",
                        (int64_t)results_reference_latency(results, i));
        }
        tc_measurement measurement = TC_MEASUREMENT_INIT;
        measurement.gpu_model = machine_gpu_model(machine);
        measurement.target = machine_target(machine);
        measurement.point = benchmark->problems[i].point;
        measurement.point_size = benchmark->problems[i].point_size;
        measurement.latency_ns = (int64_t)score->latency;
        measurement.details = json_text(facts);
        TRY(tc_change_measure(change, id, &measurement));
    }
    return TC_OK;
}
