/* What is swept. To sweep something else, add a row to the table in one of these files. */
#ifndef TEST_FAULTS_OPERATIONS_H
#define TEST_FAULTS_OPERATIONS_H

#include "lib/harness/harness.h"
#include "robustness/faults/support/outline.h"
#include "robustness/faults/support/trial.h"

enum { MAX_PARTS = 3 };

struct operation {
    const char *name;

    /* Runs once, in a process that all trials are forked from, so it must load nothing. */
    void (*prepare)(void);
    void (*run)(void);

    /*
     * Only for writers, whose every trial starts from what `prepare` left in `workplace`. Gives a
     * text for each part of a directory that must be in its old state or its new, whatever happens.
     */
    void (*outline)(const char *directory, const char *parts[MAX_PARTS]);
};

/* Each ends with an unnamed row. */
extern const struct operation reading_operations[];
extern const struct operation running_operations[];
extern const struct operation deploying_operations[];
extern const struct operation producer_operations[];
extern const struct operation sequence_operations[];
extern const struct operation hip_operations[];
extern const struct operation writing_operations[];

/* A directory for the operation's own use. */
extern const char *workplace;

/* Gives it a workplace, and prepares it. A writer is also rehearsed, to learn its new state. */
void set_up_operation(const struct operation *operation);

/* For the writer that was set up last. */
void restore_workplace(void);
void assert_old_or_new(const char *directory);
void assert_new(const char *directory);

#endif
