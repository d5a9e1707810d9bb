#include "method.h"

#include <inttypes.h>

#include "../cli/memory.h"
#include "../cli/number.h"
#include "../cli/report.h"

enum { MAX_RUNS = 100000, MAX_TIMEOUT = 1000000 };

const struct method default_method = {.warmup = 1, .repetitions = 100, .timeout = 30};
const struct tolerance default_tolerance = {.rtol = -1, .atol = -1};

const struct option search_option = {
    .name = "--search",
    .value_name = "HOW",
    .help = "race, exhaustive, or first for the first valid kernel",
};
const struct option warmup_option = {
    .name = "--warmup",
    .value_name = "N",
    .help = "untimed runs of each kernel (default: 1)",
};
const struct option repetitions_option = {
    .name = "--repetitions",
    .value_name = "N",
    .help = "timed runs of each kernel, at most (default: 100)",
};
const struct option timeout_option = {
    .name = "--timeout",
    .value_name = "SECONDS",
    .help = "how long one run may take (default: 30)",
};
const struct option l2_option = {
    .name = "--l2",
    .value_name = "cold|warm",
    .help = "the state of the GPU's L2 cache before a run (default: cold)",
};
const struct option seed_option = {
    .name = "--seed",
    .value_name = "N",
    .help = "the seed of random inputs (default: 0)",
};
const struct option *const method_options[] = {
    &search_option, &warmup_option, &repetitions_option, &timeout_option, &l2_option,
    &seed_option,   NULL,
};

static const char *const search_names[] = {"race", "exhaustive", "first"};

static tc_status set_count(const char *value, int64_t min, int64_t max, int64_t *count)
{
    if (!parse_integer(value, count) || *count < min || *count > max) {
        return fail(TC_ERROR_ARGUMENT, "a whole number from %" PRId64 " to %" PRId64, min, max);
    }
    return TC_OK;
}

static tc_status set_search(const char *value, enum search_method *search)
{
    for (*search = SEARCH_RACE; *search <= SEARCH_FIRST; ++*search) {
        if (same_text(value, search_names[*search])) {
            return TC_OK;
        }
    }
    return fail(TC_ERROR_ARGUMENT, "race, exhaustive or first");
}

static tc_status set_value(struct method *method, const struct option *setting, const char *value)
{
    if (setting == &search_option) {
        return set_search(value, &method->search);
    }
    if (setting == &warmup_option) {
        return set_count(value, 0, MAX_RUNS, &method->warmup);
    }
    if (setting == &repetitions_option) {
        return set_count(value, 1, MAX_RUNS, &method->repetitions);
    }
    if (setting == &seed_option) {
        return set_count(value, 0, INT64_MAX, &method->seed);
    }
    if (setting == &timeout_option) {
        bool is_valid = parse_real(value, &method->timeout) && method->timeout > 0 &&
                        method->timeout <= MAX_TIMEOUT;
        return is_valid ? TC_OK : fail(TC_ERROR_ARGUMENT, "a positive number of seconds");
    }
    method->keeps_l2_warm = same_text(value, "warm");
    bool is_valid = method->keeps_l2_warm || same_text(value, "cold");
    return is_valid ? TC_OK : fail(TC_ERROR_ARGUMENT, "cold or warm");
}

tc_status method_set(struct method *method, const struct option *setting, const char *value)
{
    tc_status status = set_value(method, setting, value);
    return status == TC_OK ? TC_OK : fail(status, "is '%s'; give %s", value, tc_last_error());
}

tc_status method_read_options(struct command *command, struct method *method)
{
    for (const struct option *const *option = method_options; *option; option++) {
        const char *value = command_value(command, *option);
        if (value && method_set(method, *option, value) != TC_OK) {
            return fail_usage(command, "%s %s", (*option)->name, tc_last_error());
        }
    }
    return TC_OK;
}

json_t *method_facts(const struct method *method, bool on_gpu)
{
    json_t *facts = new_object();
    set_text(facts, "search", search_names[method->search]);
    set_text(facts, "timer", on_gpu ? "events" : "clock");
    set_text(facts, "l2", on_gpu && !method->keeps_l2_warm ? "cold" : "warm");
    set_integer(facts, "warmup", method->warmup);
    set_integer(facts, "repetitions", method->repetitions);
    set_integer(facts, "seed", method->seed);
    return facts;
}
