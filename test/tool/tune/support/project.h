/* A directory with a spec and its sources, and the tuner's report on it. */
#ifndef TEST_TUNE_SUPPORT_PROJECT_H
#define TEST_TUNE_SUPPORT_PROJECT_H

#include "tool/support/tool.h"

/*
 * A test that starts with a cache that holds only scale_ref, and a project that holds
 * kernels/scale.c as scale.c.
 */
#define tune_test(function) cmocka_unit_test_setup(function, use_new_project)

int use_new_project(void **state);

const char *project_path(const char *name);

/* Renames the project's directory. */
void move_project(const char *name);

/* Writes a shell script into the project. */
void write_script(const char *name, const char *body);

/*
 * Writes spec.json with each value on a line of its own. `members` are JSON with ' for ". They are
 * laid over a spec that tunes scale.c at n = 64 in a few runs, and null takes a member out.
 */
void write_spec(const char *members);

/* Tunes spec.json with --json. The first must succeed, and returns the report. */
const char *tune(const char *options);
struct outcome tune_failing(const char *options);

/* Starts the same, with its output thrown away. */
pid_t start_tuning(const char *options);

/* A fact of the report's row for the candidate with that label. */
const char *candidate_fact(const char *report, const char *label, const char *key);

/* A fact of its result at a shape. */
const char *result_fact(const char *report, int shape, const char *label, const char *key);

const char *winner_at(const char *report, int shape);

/* The labels of the candidates that were compiled rather than reused, each followed by ';'. */
const char *rebuilt(const char *report);

/* What "scale" holds: each entry's config with ' for ", sorted, with '*' after the default. */
const char *filed_configs(void);

/* The config that tc_lookup chooses for "scale" at n, in that form. */
const char *chosen_config(int n);

/* Has scale.c note its runs from now on, forgetting earlier ones. */
void watch_runs(void);

/* How often such as "ID=1 n=64" has run since; "" counts all runs. */
size_t count_runs(const char *run);

#endif
