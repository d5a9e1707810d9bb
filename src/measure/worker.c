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
#include "../process/interrupt.h"
#include "../process/janitor.h"

enum { POLL_MILLISECONDS = 50 };

/* Our own steps, such as making a context or comparing on the host, get this long at least. */
#define OWN_STEP_SECONDS 600.0

/* The child's life: a byte asks it to decide the board, and a byte says that it has. */
static void serve(void *context)
{
    const struct worker *worker = context;
    struct board *board = worker->board;
    struct venue venue = {.directory = worker->directory};
    close(worker->socket);
    streams_divert_output();

    tc_status status = processor_open(worker->contest->machine.ordinal, &venue.processor);
    if (status == TC_OK) {
        status = stopwatch_open(&venue.processor, &venue.stopwatch);
    }
    char byte;
    while (status == TC_OK && read(worker->their_socket, &byte, 1) == 1) {
        status = contest_hold(worker->contest, &venue, board);
        if (status == TC_OK && send(worker->their_socket, &byte, 1, MSG_NOSIGNAL) != 1) {
            return;
        }
    }
    snprintf(board->error, sizeof board->error, "%s", tc_last_error());
    board->status = status;
}

tc_status worker_open(const struct contest *contest, struct worker *worker)
{
    size_t size = sizeof(struct board) + contest->contestant_count * sizeof(struct score);
    *worker = (struct worker){.contest = contest, .board = allocate_shared(size), .socket = -1};
    /* Forked any later, the janitor would hold a worker's socket open, and hide its death. */
    return contest->checker.argv ? temporary_directory(&worker->directory) : janitor_start();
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
    const struct board *board = worker->board;
    double timeout = worker->contest->method.timeout;
    size_t steps = board->steps;
    double last_step = seconds_now();
    struct pollfd answer = {.fd = worker->socket, .events = POLLIN};
    while (poll(&answer, 1, POLL_MILLISECONDS) <= 0) {
        tc_status status = interrupt_check();
        if (status != TC_OK) {
            return status;
        }
        if (board->steps != steps) {
            steps = board->steps;
            last_step = seconds_now();
        }
        double limit = board->running == NOBODY ? timeout + OWN_STEP_SECONDS : timeout;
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
    struct board *board = worker->board;
    if (ending == ENDED_DEAD) {
        process_wait(&worker->process, worker->contest->method.timeout);
    }
    stop(worker);
    size_t culprit = board->running;
    if (board->status != TC_OK && (board->status != TC_ERROR_KERNEL || culprit == NOBODY)) {
        return fail(board->status, "%s", board->error);
    }
    if (culprit >= worker->contest->contestant_count) {
        return fail(TC_ERROR_KERNEL, "the worker %s between two kernels",
                    ending == ENDED_STUCK ? "hung" : process_ending(&worker->process));
    }
    struct score *score = &board->scores[culprit];
    if (ending == ENDED_STUCK) {
        score_set(score, VERDICT_TIMED_OUT,
                  format("it ran for over %g seconds", worker->contest->method.timeout));
    } else if (score_is_in_play(score)) {
        score_set(score, VERDICT_FAILED, format("it %s", process_ending(&worker->process)));
    }
    if (worker->contest->contestants[culprit].part == PART_REFERENCE) {
        return fail(TC_ERROR_KERNEL, "the reference failed: %s", score->reason);
    }
    return TC_OK;
}

static bool has_work(const struct contest *contest, const struct score *scores)
{
    for (size_t i = 0; i < contest->contestant_count; i++) {
        if (contest->contestants[i].part == PART_CANDIDATE && score_is_in_play(&scores[i])) {
            return true;
        }
    }
    return false;
}

static tc_status attempt(struct worker *worker, enum ending *ending)
{
    worker->board->running = NOBODY;
    worker->board->status = TC_OK;
    tc_status status = worker->socket < 0 ? start(worker) : TC_OK;
    if (status == TC_OK) {
        send(worker->socket, "", 1, MSG_NOSIGNAL); /* if it has died, waiting will show that */
        status = await(worker, ending);
    }
    return status == TC_OK && *ending != ENDED_WELL ? hold_inquest(worker, *ending) : status;
}

tc_status worker_measure(struct worker *worker, size_t problem, struct score *scores)
{
    const struct contest *contest = worker->contest;
    struct board *board = worker->board;
    size_t size = contest->contestant_count * sizeof *scores;
    for (size_t i = 0; i < contest->contestant_count; i++) {
        const struct contestant *contestant = &contest->contestants[i];
        if (contestant->part == PART_CANDIDATE && scores[i].verdict == VERDICT_PENDING &&
            !problem_suits(&contest->problems[problem], contestant->entry)) {
            score_set(&scores[i], VERDICT_UNFIT, contestant_error(contestant));
        }
    }
    board->problem = problem;
    memcpy(board->scores, scores, size);

    tc_status status = TC_OK;
    enum ending ending = ENDED_DEAD;
    while (status == TC_OK && ending != ENDED_WELL && has_work(contest, board->scores)) {
        status = attempt(worker, &ending);
    }
    memcpy(scores, board->scores, size);
    return status == TC_OK ? TC_OK : fail_within(status, "at %s", contest->problems[problem].label);
}
