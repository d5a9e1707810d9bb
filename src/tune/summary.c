#include "summary.h"

#include <stdio.h>

#include "../cli/escape.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../measure/ranking.h"
#include "base/json.h"

enum { MAX_FAILURES_SHOWN = 20, MAX_RANKED = 5 };

static const char *state_of(const struct tuning *tuning, const struct candidate *candidate)
{
    if (candidate->failure) {
        return "build failed";
    }
    if (candidate->rejection) {
        return "rejected";
    }
    return get_flag(tuning->filed, tc_entry_describe(candidate->entry)->id) ? "filed" : "built";
}

static json_t *candidate_facts(const struct tuning *tuning)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        const struct candidate *candidate = &tuning->candidates[i];
        if (!candidate->entry && !candidate->failure) {
            continue;
        }
        const char *id = candidate->entry ? tc_entry_describe(candidate->entry)->id : NULL;
        json_t *row = add_row(rows);
        set_text(row, "label", candidate->label);
        json_object_set(row, "config", candidate->config);
        set_text(row, "id", id);
        set_text(row, "state", state_of(tuning, candidate));
        set_text(row, "reason", candidate->failure ? candidate->failure : candidate->rejection);
        set_text(row, "log", candidate->log);
        set_flag(row, "reused", candidate->was_reused);
        set_flag(row, "default", id && same_text(id, tuning->default_id));
    }
    return rows;
}

json_t *summary_facts(const struct tuning *tuning)
{
    json_t *facts = new_object();
    set_text(facts, "name", tuning->spec.name);
    set_text(facts, "build_target", tuning->build_options.target);
    set_text(facts, "work", tuning->build_options.directory);
    set_real(facts, "build_seconds", tuning->build_seconds);
    json_object_set_new(facts, "candidates", candidate_facts(tuning));
    if (tuning->results.scores) {
        results_add_facts(&tuning->results, facts);
        set_real(facts, "measure_seconds", tuning->measure_seconds);
        set_integer(facts, "measured_count", (int64_t)tuning->measured_count);
        set_nonzero(facts, "revision", tuning->revision);
        json_object_set_new(facts, "entry_count",
                            tuning->filed
                                ? json_integer((json_int_t)json_object_size(tuning->filed))
                                : json_null());
        set_text(facts, "plot", NULL);
    }
    return facts;
}

/* Such as "1 shape" or "2 shapes". */
static const char *counted(size_t count, const char *noun)
{
    return format("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_building(const json_t *facts)
{
    const json_t *candidates = json_object_get(facts, "candidates");
    size_t built = 0;
    size_t reused = 0;
    size_t failed = 0;
    bool has_old_failure = false;
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        const json_t *row = json_array_get(candidates, i);
        if (!json_get_string(row, "id")) {
            failed++;
            has_old_failure |= get_flag(row, "reused");
        } else if (get_flag(row, "reused")) {
            reused++;
        } else {
            built++;
        }
    }
    printf("%s for %s in %.1f s: %zu built, %zu up to date, %zu failed.\n",
           counted(json_array_size(candidates), "candidate"),
           escape(json_get_string(facts, "build_target")), get_number(facts, "build_seconds"),
           built, reused, failed);
    if (has_old_failure) {
        printf("Builds that failed before were not tried again; --retry does that.\n");
    }
}

static void print_measuring(const json_t *facts)
{
    const char *shapes = counted(json_array_size(json_object_get(facts, "shapes")), "shape");
    if (get_number(facts, "measured_count") == 0) {
        printf("%s from saved results; --remeasure ignores those.\n", shapes);
    } else {
        printf("%s measured in %.1f s.\n", shapes, get_number(facts, "measure_seconds"));
    }
}

static void print_failures(const json_t *candidates)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        const json_t *row = json_array_get(candidates, i);
        const char *reason = json_get_string(row, "reason");
        if (!reason || count++ >= MAX_FAILURES_SHOWN) {
            continue;
        }
        const char *log = json_get_string(row, "id") ? NULL : json_get_string(row, "log");
        printf("%s: %s: %s\n", escape(json_get_string(row, "label")), json_get_string(row, "state"),
               escape(reason));
        if (log) {
            printf("    log: %s\n", escape(log));
        }
    }
    if (count > MAX_FAILURES_SHOWN) {
        printf("and %zu more; --json lists them all\n", count - MAX_FAILURES_SHOWN);
    }
    if (count > 0) {
        printf("\n");
    }
}

static void print_filing(const json_t *facts)
{
    const char *name = escape(json_get_string(facts, "name"));
    const char *variants = counted((size_t)get_number(facts, "entry_count"), "variant");
    double revision = get_number(facts, "revision");
    if (revision > 0) {
        printf("'%s' holds %s, as of revision %.0f.\n", name, variants, revision);
    } else {
        printf("'%s' holds %s, as it did before.\n", name, variants);
    }
    const json_t *candidates = json_object_get(facts, "candidates");
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        const json_t *row = json_array_get(candidates, i);
        if (get_flag(row, "default")) {
            printf("The default is %s.\n", escape(json_get_string(row, "label")));
            break;
        }
    }
}

void summary_print(const json_t *facts)
{
    const json_t *candidates = json_object_get(facts, "candidates");
    const json_t *shapes = json_object_get(facts, "shapes");
    if (shapes) {
        ranking_print(facts, MAX_RANKED);
    }
    print_failures(candidates);
    print_building(facts);
    if (shapes) {
        print_measuring(facts);
    }
    if (json_is_integer(json_object_get(facts, "entry_count"))) {
        print_filing(facts);
    }
    if (json_get_string(facts, "plot")) {
        printf("The plot is %s\n", escape(json_get_string(facts, "plot")));
    }
}
