/* Kernels checked and timed side by side, one problem at a time. */
#ifndef TOOL_MEASURE_CONTEST_H
#define TOOL_MEASURE_CONTEST_H

#include <stdatomic.h>

#include "checker.h"
#include "machine.h"
#include "method.h"
#include "score.h"
#include "stopwatch.h"

enum part { PART_CANDIDATE, PART_REFERENCE, PART_DISPATCH };

struct contestant {
    enum part part;
    const char *label;
    const tc_entry *entry; /* or NULL, for whatever `name` gives in `cache` */
    tc_cache *cache;
    const char *name;
};

struct contest {
    struct machine machine;
    struct method method;
    struct tolerance tolerance;
    struct checker checker;
    struct contestant *contestants; /* any reference comes first */
    size_t contestant_count;
    struct problem *problems;
    size_t problem_count;
};

#define NOBODY SIZE_MAX

/* Memory that a worker shares with its parent, who reads it after the worker has died too. */
struct board {
    size_t problem;
    atomic_size_t running; /* the contestant to blame for a crash or a hang, or NOBODY */
    atomic_size_t steps;   /* grows as long as the worker is getting on */
    tc_status status;      /* of the whole, when it ends for no contestant's fault */
    char error[ERROR_TEXT_SIZE];
    struct score scores[];
};

/* What a worker keeps from one problem to the next. */
struct venue {
    struct processor processor;
    struct stopwatch stopwatch;
    const char *directory; /* for the checker's files */
};

/*
 * Decides every pending score of the board's problem. TC_ERROR_KERNEL means that the contestant
 * that was running has its verdict, and has left the process unfit for more.
 */
tc_status contest_hold(const struct contest *contest, struct venue *venue, struct board *board);

bool contest_has_reference(const struct contest *contest);

/* The last error, without the name and id that the library gives an entry which has a label here.
 */
const char *contestant_error(const struct contestant *contestant);

/* The fastest candidate that passed, or NOBODY. */
size_t contest_winner(const struct contest *contest, const struct score *scores);

#endif
