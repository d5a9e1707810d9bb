/*
 * A sequence on the fake driver, with a copy of its steps to hold each replay against tc_dispatch.
 * Every kernel of its cache takes "x: f32[n], out y: f32[n], a: i32":
 *
 *     cubin, ffi, call      one launch, in each ABI; `a` tells call what to do, and ffi refuses -1
 *     export                a tvm-ffi function that launches for itself, as call does
 *     sized, sized call     another variant for an n above 64
 *     zeroed, zeroed call   y is cleared first
 *     pair                  a second launch of `a` blocks
 *     program, program with call, program with export     a fill, a cubin, and then ffi or that
 *     waiting, cluster, built in, cooperative     launched so
 *     host                  a probe for the host
 */
#ifndef TEST_LIB_STEPS_H
#define TEST_LIB_STEPS_H

#include <tilecache/sequence.h>

#include "device/driver.h"

enum { MAX_STEPS = 40, BUFFER_COUNT = 4, BUFFER_LENGTH = 128 };

/* Bits of `a`, for call. */
enum { CALL_WAITS = 1, CALL_TWICE = 2, CALL_CLUSTER = 4, CALL_COOPERATES = 8, CALL_SYNCS = 16 };

struct step {
    const char *name;
    int64_t n;
    int64_t a;
    size_t buffer;    /* for y; x is the next */
    tc_device device; /* GPU 0 if it is zeroed */
};

/* STEP("cubin", .n = 8) */
#define STEP(...) ((struct step){.name = __VA_ARGS__})

/* What a launch of the sequence took. */
struct cost {
    long builds;
    long captures;
    long patches; /* of one node */
    long updates; /* of the whole graph */
};

struct steps {
    tc_cache *cache;
    tc_sequence *sequence;
    struct step items[MAX_STEPS];
    size_t length;
    const char *log; /* the latest message */
    long objects_before;
};

struct steps *open_steps(void);

/* Closes the cache, and then frees the sequence. The driver must be left with nothing of it. */
void close_steps(struct steps *steps);

tc_status try_set(struct steps *steps, size_t index, struct step step);
void set(struct steps *steps, size_t index, struct step step);
void truncate_steps(struct steps *steps, size_t length);

/* `run` must do to the GPU what dispatching the steps does, or else fail and do nothing. */
tc_status try_like_dispatch(struct steps *steps, tc_status (*run)(struct steps *));
tc_status launch_steps(struct steps *steps);

/* Launches the sequence, which must succeed, and do what dispatching does. */
struct cost replay(struct steps *steps);

#define assert_rebuilt(steps) assert_int_equal(replay(steps).builds, 1)
#define assert_patched(steps) assert_int_equal(replay(steps).builds, 0)

/* Its path. It is written once for each process. */
const char *steps_cache(void);

#endif
