#include "worker.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../cli/clock.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/progress.h"
#include "../cli/streams.h"
#include "../process/cleanup_process.h"
#include "../process/interrupt.h"

enum { POLL_MILLISECONDS = 50 };

/* Our own steps, such as making a context or comparing on the host, get this long at least. */
#define OWN_STEP_SECONDS 600.0

/* The child's life: a byte asks it to measure the current problem, and a byte says that it has. */
static void serve(void *context)
{
    const struct worker *worker = context;
    struct shared_progress *progress = worker->progress;
    struct worker_state worker_state = {.directory = worker->directory};
    close(worker->socket);
    streams_divert_output();

    tc_status status = processor_open(worker->benchmark->machine.ordinal, &worker_state.processor);
    if (status == TC_OK) {
        status = stopwatch_open(&worker_state.processor, &worker_state.stopwatch);
    }
    char byte;
    while (status == TC_OK && read(worker->their_socket, &byte, 1) == 1) {
        status = benchmark_measure(worker->benchmark, &worker_state, progress);
        if (status == TC_OK && send(worker->their_socket, &byte, 1, MSG_NOSIGNAL) != 1) {
            return;
        }
    }
    snprintf(progress->error, sizeof progress->error, "%s", tc_last_error());
    progress->status = status;
}

tc_status worker_open(const struct benchmark *benchmark, struct worker *worker)
{
    size_t size =
        sizeof(struct shared_progress) + benchmark->timed_kernel_count * sizeof(struct score);
    *worker =
        (struct worker){.benchmark = benchmark, .progress = allocate_shared(size), .socket = -1};
    /* Forked any later, the cleanup process would hold a worker's socket open, and hide its death.
     */
    return benchmark->checker.argv ? temporary_directory(&worker->directory)
                                   : cleanup_process_start();
}

static tc_status start(struct worker *worker)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        return fail_errno("cannot start a worker");
    }
    worker->socket = sockets[0];
    worker->their_socket = sockets[1];
    tc_status status = process_fork(serve, worker, &worker->process);
    close(worker->their_socket);
    return status;
}

static void stop(struct worker *worker)
{
    if (worker->socket >= 0) {
        process_kill(&worker->process);
        close(worker->socket);
        worker->socket = -1;
    }
}

void worker_close(struct worker *worker)
{
    stop(worker);
    directory_remove(worker->directory);
}

enum ending { ENDED_WELL, ENDED_DEAD, ENDED_STUCK };

static tc_status await(const struct worker *worker, enum ending *ending)
{
    const struct shared_progress *progress = worker->progress;
    double timeout = worker->benchmark->method.timeout;
    size_t steps = progress->steps;
    double last_step = seconds_now();
    struct pollfd answer = {.fd = worker->socket, .events = POLLIN};
    while (poll(&answer, 1, POLL_MILLISECONDS) <= 0) {
        TRY(interrupt_check());
        if (progress->steps != steps) {
            steps = progress->steps;
            last_step = seconds_now();
        }
        double limit = progress->running == NO_KERNEL ? timeout + OWN_STEP_SECONDS : timeout;
        if (seconds_now() - last_step > limit) {
            *ending = ENDED_STUCK;
            return TC_OK;
        }
        progress_tick();
    }
    char byte;
    *ending = read(worker->socket, &byte, 1) == 1 ? ENDED_WELL : ENDED_DEAD;
    return interrupt_check();
}

/* Succeeds if the blame falls on a candidate, so that the others can go on. */
static tc_status hold_inquest(struct worker *worker, enum ending ending)
{
    struct shared_progress *progress = worker->progress;
    if (ending == ENDED_DEAD) {
        process_wait(&worker->process, worker->benchmark->method.timeout);
    }
    stop(worker);
    size_t culprit = progress->running;
    if (progress->status != TC_OK &&
        (progress->status != TC_ERROR_KERNEL || culprit == NO_KERNEL)) {
        return fail(progress->status, "%s", progress->error);
    }
    if (culprit >= worker->benchmark->timed_kernel_count) {
        return fail(TC_ERROR_KERNEL, "the worker %s between two kernels",
                    ending == ENDED_STUCK ? "hung" : process_ending(&worker->process));
    }
    struct score *score = &progress->scores[culprit];
    if (ending == ENDED_STUCK) {
        score_set(score, OUTCOME_TIMED_OUT,
                  format("it ran for over %g seconds", worker->benchmark->method.timeout));
    } else if (score_is_in_play(score)) {
        score_set(score, OUTCOME_FAILED, format("it %s", process_ending(&worker->process)));
    }
    if (worker->benchmark->timed_kernels[culprit].role == ROLE_REFERENCE) {
        return fail(TC_ERROR_KERNEL, "the reference failed: %s", score->reason);
    }
    return TC_OK;
}

static bool has_work(const struct benchmark *benchmark, const struct score *scores)
{
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        if (benchmark->timed_kernels[i].role == ROLE_CANDIDATE && score_is_in_play(&scores[i])) {
            return true;
        }
    }
    return false;
}

static tc_status attempt(struct worker *worker, enum ending *ending)
{
    worker->progress->running = NO_KERNEL;
    worker->progress->status = TC_OK;
    tc_status status = worker->socket < 0 ? start(worker) : TC_OK;
    if (status == TC_OK) {
        send(worker->socket, "", 1, MSG_NOSIGNAL); /* if it has died, waiting will show that */
        status = await(worker, ending);
    }
    return status == TC_OK && *ending != ENDED_WELL ? hold_inquest(worker, *ending) : status;
}

tc_status worker_measure(struct worker *worker, size_t problem, struct score *scores)
{
    const struct benchmark *benchmark = worker->benchmark;
    struct shared_progress *progress = worker->progress;
    size_t size = benchmark->timed_kernel_count * sizeof *scores;
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        const struct timed_kernel *timed = &benchmark->timed_kernels[i];
        if (timed->role == ROLE_CANDIDATE && scores[i].outcome == OUTCOME_PENDING &&
            !problem_suits(&benchmark->problems[problem], timed->entry)) {
            score_set(&scores[i], OUTCOME_UNFIT, timed_kernel_error(timed));
        }
    }
    progress->problem = problem;
    memcpy(progress->scores, scores, size);

    tc_status status = TC_OK;
    enum ending ending = ENDED_DEAD;
    while (status == TC_OK && ending != ENDED_WELL && has_work(benchmark, progress->scores)) {
        status = attempt(worker, &ending);
    }
    memcpy(scores, progress->scores, size);
    return status == TC_OK ? TC_OK
                           : fail_within(status, "at %s", benchmark->problems[problem].label);
}
