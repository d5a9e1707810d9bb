/* A new verb is a file here, a line below, and an item of the table in main.c. */
#ifndef TOOL_VERBS_VERBS_H
#define TOOL_VERBS_VERBS_H

#include "../cli/command.h"

extern const struct verb add_verb;
extern const struct verb check_verb;
extern const struct verb doctor_verb;
extern const struct verb gc_verb;
extern const struct verb import_verb;
extern const struct verb ls_verb;
extern const struct verb pack_verb;
extern const struct verb rm_verb;
extern const struct verb rollback_verb;
extern const struct verb run_verb;
extern const struct verb show_verb;
extern const struct verb verify_verb;
extern const struct verb tune_verb;
extern const struct verb bench_verb;

#endif
