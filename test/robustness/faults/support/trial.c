#include "robustness/faults/support/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "hip/fake_runtime/fake_hip.h"
#include "lib/harness/harness.h"
#include "robustness/faults/support/allocations.h"

enum { TRANSCRIPT_SIZE = 1 << 20, NAMES_SIZE = 4096, MAX_DESCRIPTOR = 32, SECONDS_TO_HANG = 60 };
enum { DRIVER_ERROR_UNKNOWN = 999 };

/* What is still held when a script has ended. Loaded code lasts, so it is not all zeros. */
struct holdings {
    size_t allocations;
    int descriptors;
    int sealed_copies; /* descriptors of loaded code, which are kept for debuggers */
    long driver_objects;
};

/* What trials tell the process that started them, and the rehearsal tells later trials. */
struct board {
    atomic_long places[FAULT_KIND_COUNT];
    struct holdings holdings;
    atomic_bool met_fault;
    char system_calls[NAMES_SIZE];    /* of all rehearsals, each between spaces */
    char transcript[TRANSCRIPT_SIZE]; /* one string after another */
};

static struct board *board;

/* Of the trial that this process is. */
static struct {
    struct script script;
    fault_injector observer;
    struct plan plan; /* its place is 0 in a rehearsal */
    atomic_long places_passed;
    atomic_bool struck_this_call;
    bool is_over;
    size_t transcript_position;
    cu_context context;
    int context_depth;
    long kernel_calls;
} trial;

static bool is_rehearsal(void)
{
    return trial.plan.place == 0;
}

static bool is_due(enum fault_kind kind)
{
    if (is_rehearsal()) {
        board->places[kind]++;
    }
    if (is_rehearsal() || kind != trial.plan.kind || trial.is_over) {
        return false;
    }
    long place = ++trial.places_passed;
    if (place < trial.plan.place || (place > trial.plan.place && !trial.plan.persists)) {
        return false;
    }
    board->met_fault = true;
    trial.struck_this_call = true;
    return true;
}

/* ---- The faults ---- */

static bool allocation_fails(void)
{
    return is_due(ALLOCATION);
}

static int system_error(void)
{
    return trial.plan.persists ? ENOSPC : EIO;
}

bool was_rehearsed(const char *name)
{
    char word[NAMES_SIZE];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(board->system_calls, word) != NULL;
}

static void note_name(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!was_rehearsed(name)) {
        size_t length = strlen(board->system_calls);
        snprintf(board->system_calls + length, NAMES_SIZE - length, "%s ", name);
    }
    pthread_mutex_unlock(&lock);
}

static struct fault strike_system_call(const struct system_call *call)
{
    if (call->writes && is_due(KILL)) {
        raise(SIGKILL);
    }
    if (is_rehearsal()) {
        note_name(call->name);
    }
    return (struct fault){.error = is_due(SYSTEM_CALL) ? system_error() : 0};
}

static cu_result driver_error(void)
{
    return trial.plan.persists ? DRIVER_ERROR_UNKNOWN : DRIVER_ERROR_OUT_OF_MEMORY;
}

/* Nobody could make up for the failure of a call that undoes something, or names an error. */
static cu_result strike_driver_call(const char *function)
{
    bool is_spared =
        strstr(function, "Destroy") || strstr(function, "Pop") || strstr(function, "cuGetError");
    return !is_spared && is_due(DRIVER_CALL) ? driver_error() : DRIVER_SUCCESS;
}

/* ---- Attempts ---- */

void begin_attempt(void)
{
    trial.struck_this_call = false;
    trial.context = fake_current_context();
    trial.context_depth = fake_context_depth();
    trial.kernel_calls = probe.calls;
    if (trial.observer) {
        inject_faults(trial.observer);
        return;
    }
    fake_intercept(strike_driver_call);
    fake_hip_intercept(strike_driver_call);
    inject_faults(strike_system_call);
    set_watch(WATCHED);
}

void suspend_faults(void)
{
    set_watch(UNWATCHED);
    inject_faults(NULL);
    fake_intercept(NULL);
    fake_hip_intercept(NULL);
}

static bool blames_driver(tc_status status, const char *message)
{
    /* A kernel that calls the driver itself tells us only that it failed. */
    if (status == TC_ERROR_KERNEL && probe.calls != trial.kernel_calls) {
        return true;
    }
    bool lacks_memory = driver_error() == DRIVER_ERROR_OUT_OF_MEMORY;
    bool is_apt = status == (lacks_memory ? TC_ERROR_NO_MEMORY : TC_ERROR_DRIVER) ||
                  (status == TC_ERROR_KERNEL && strstr(message, "cuLaunchKernelEx")) ||
                  (status == TC_ERROR_KERNEL && strstr(message, "cuGraphLaunch")) ||
                  (status == TC_ERROR_NO_DRIVER && !lacks_memory && strstr(message, "cuInit")) ||
                  (status == TC_ERROR_KERNEL && strstr(message, "hipModuleLaunchKernel")) ||
                  (status == TC_ERROR_KERNEL && strstr(message, "() returned -1")) ||
                  (status == TC_ERROR_NO_DRIVER && !lacks_memory && strstr(message, "hipInit"));
    return is_apt && strstr(message, format("(%d)", driver_error()));
}

static bool blames_fault(tc_status status, const char *message)
{
    switch (trial.plan.kind) {
    case ALLOCATION:
        return status == TC_ERROR_NO_MEMORY &&
               (strstr(message, "out of memory") || strstr(message, strerror(ENOMEM)));
    case SYSTEM_CALL:
        return status == TC_ERROR_IO && strstr(message, strerror(system_error()));
    case DRIVER_CALL:
        return blames_driver(status, message);
    default:
        return false;
    }
}

bool end_attempt(tc_status status, tc_status expected, const char *call)
{
    suspend_faults();
    if (fake_current_context() != trial.context || fake_context_depth() != trial.context_depth) {
        fail_test("%s changed the current context", call);
    }
    if (status == expected) {
        return true;
    }
    if (!trial.struck_this_call || !blames_fault(status, tc_last_error())) {
        fail_test("%s, %s gave \"%s\": %s",
                  trial.struck_this_call ? "at the fault" : "with no fault", call,
                  tc_status_name(status), status == TC_OK ? "" : tc_last_error());
    }
    trial.is_over = true;
    if (trial.script.after_failure) {
        trial.script.after_failure();
    }
    return false;
}

void assert_as_rehearsed(const char *text)
{
    char *rehearsed = board->transcript + trial.transcript_position;
    size_t size = strlen(text) + 1;
    trial.transcript_position += size;
    assert_true(trial.transcript_position <= TRANSCRIPT_SIZE);
    if (is_rehearsal()) {
        memcpy(rehearsed, text, size);
    } else if (strcmp(text, rehearsed) != 0) {
        fail_test("the result was\n%s\nbut with no fault it is\n%s", text, rehearsed);
    }
}

/* ---- Trials ---- */

static struct holdings count_holdings(void)
{
    struct holdings holdings = {live_allocations(), .driver_objects = fake_live_objects()};
    for (int fd = 0; fd <= MAX_DESCRIPTOR; fd++) {
        bool is_sealed = fcntl(fd, F_GET_SEALS) > F_SEAL_SEAL;
        holdings.sealed_copies += is_sealed;
        holdings.descriptors += !is_sealed && fcntl(fd, F_GETFD) >= 0;
    }
    return holdings;
}

static void *run_script(void *context)
{
    (void)context;
    trial.script.run();
    return NULL;
}

/* The script has a thread, so that what the library keeps for each thread must be freed too. */
static void be_trial(void *plan)
{
    trial.plan = *(const struct plan *)plan;
    pthread_t thread;
    alarm(SECONDS_TO_HANG);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    struct holdings before = count_holdings();
    assert_int_equal(pthread_create(&thread, NULL, run_script, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);

    struct holdings after = count_holdings();
    assert_int_equal(after.descriptors, before.descriptors);
    assert_int_equal(after.driver_objects, before.driver_objects);
    if (is_rehearsal()) {
        board->holdings = after;
    }
    assert_true(after.sealed_copies <= board->holdings.sealed_copies);
    if (after.allocations > board->holdings.allocations) {
        fail_test("%zu allocations are left, and with no fault %zu", after.allocations,
                  board->holdings.allocations);
    }
}

void start_trials(void)
{
    board = shared_memory(sizeof *board);
    board->system_calls[0] = ' ';
    intercept_allocations(allocation_fails);
}

int run_trial(struct script script, struct plan plan)
{
    board->met_fault = false;
    trial.script = script;
    return wait_for_child(start_child(be_trial, &plan));
}

int rehearse(struct script script)
{
    for (int kind = 0; kind < FAULT_KIND_COUNT; kind++) {
        board->places[kind] = 0;
    }
    return run_trial(script, (struct plan){0});
}

void run_observed(void (*run)(void), fault_injector injector)
{
    trial.observer = injector;
    run();
    trial.observer = NULL;
}

long count_places(enum fault_kind kind)
{
    return board->places[kind];
}

bool trial_met_fault(void)
{
    return board->met_fault;
}
