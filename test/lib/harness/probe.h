/* Copies of the probe kernel, told apart by a tag, and what they report. */
#ifndef TEST_LIB_PROBE_H
#define TEST_LIB_PROBE_H

#include "device/driver.h"
#include "lib/harness/probe_hooks.h"

struct probe {
    /* What this thread's latest call() saw. */
    long calls;
    int tag;
    int64_t words[PROBE_WORDS]; /* its pointers and integers, in order */
    double reals[PROBE_REALS];
    cu_context context;

    /* Likewise for init(). */
    long inits;
    cu_context init_context;

    /* What they are to answer. */
    int call_result;
    int init_result;
    const char *reason;
    int (*on_call)(int tag,
                   const int64_t *words); /* may answer instead, unless call_result is set */
};

extern _Thread_local struct probe probe;

/* The path of a library with this tag. Equal tags give equal bytes. */
const char *probe_library(int tag);

/* A tag whose code this process has not loaded yet. Tests pick their own from below 1000. */
int fresh_tag(void);

/* The library call succeeds, having run the probe with this tag exactly once. */
#define assert_runs(call, expected_tag)                                                            \
    (probe.calls = 0, assert_ok(call), assert_int_equal(probe.calls, 1),                           \
     assert_int_equal(probe.tag, expected_tag))

/* As assert_error, and no probe was run. */
#define assert_refused(call, status, ...)                                                          \
    (probe.calls = 0, assert_error(call, status, __VA_ARGS__), assert_int_equal(probe.calls, 0))

#endif
