/*
 * A trial runs a script of library calls in a process of its own, with one fault in it. The
 * rehearsal is a trial with none: it counts the places for faults, and records the right results.
 */
#ifndef TEST_FAULTS_SUPPORT_TRIAL_H
#define TEST_FAULTS_SUPPORT_TRIAL_H

#include <stdbool.h>

#include <tilecache.h>

#include "robustness/faults/support/system_calls.h"

enum fault_kind { ALLOCATION, SYSTEM_CALL, DRIVER_CALL, KILL, FAULT_KIND_COUNT };

struct plan {
    enum fault_kind kind;
    long place;    /* from 1, among those of its kind; a KILL's are the calls that write */
    bool persists; /* all that follow fail too, until the library reports it */
};

struct script {
    void (*run)(void);
    void (*after_failure)(void); /* may be NULL; it is not called in the rehearsal */
};

/* Call it before forking any process that is to run trials. */
void start_trials(void);

/* These return the process's status, as wait_for_child does. */
int rehearse(struct script script);
int run_trial(struct script script, struct plan plan);

/* Runs a script in this process, with no faults but those that `injector` gives its attempts. */
void run_observed(void (*run)(void), fault_injector injector);

/* Of the latest rehearsal. */
long count_places(enum fault_kind kind);

/* Whether the latest trial came to its place. Threads can change how many there are. */
bool trial_met_fault(void);

/* Whether any rehearsal so far has made the system call of this name. */
bool was_rehearsed(const char *name);

/*
 * For scripts; faults strike only in here. Unless the call gives `expected`, it must fail for the
 * fault's own reason. The fault then ends, and the call is made again and must give `expected`.
 * Either way it must leave the current context as it was.
 */
#define attempt_expecting(call, expected)                                                          \
    do {                                                                                           \
        begin_attempt();                                                                           \
    } while (!end_attempt(call, expected, #call))

#define attempt(call) attempt_expecting(call, TC_OK)

/* The same for a call that returns nothing. */
#define attempt_to_free(call) attempt((call, TC_OK))

void begin_attempt(void);
bool end_attempt(tc_status status, tc_status expected, const char *call);

/* For a script that must check more than the status before the faults have ended. */
void suspend_faults(void);

/* The script must pass the same texts, in the same order, as it did in the rehearsal. */
void assert_as_rehearsed(const char *text);

#endif
