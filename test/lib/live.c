/*
 * Threads dispatch without pause while other processes change and collect the cache.
 * The argument is the number of rounds; `make test-live` runs 1,000.
 */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/harness/harness.h"

/* The kernel with factor 1 is there between rounds, and the others take turns to replace it. */
enum { THREADS = 8, KERNELS = 8, LENGTH = 16, NICENESS = 15, MAX_GROWTH = 64 << 10 };

enum { ROUND_OF_RENAMING = 8 };

static int round_count = 48;
static const char *path;
static const char *libraries[KERNELS];
static tc_cache *cache;

/* Step 2r + 1 is the replacement of round r, and step 2r + 2 its rollback. */
static atomic_int step_begun;
static atomic_int step_refreshed;
static atomic_bool is_over;

static atomic_long launches;
static atomic_long failures;
static atomic_long wrong_results;

static int factor_at(int step)
{
    return step % 2 == 0 ? 1 : 2 + step / 2 % (KERNELS - 1);
}

static bool is_product(const float *x, const float *y, int64_t length, int factor)
{
    for (int64_t i = 0; i < length; i++) {
        if (y[i] != (float)factor * x[i]) {
            return false;
        }
    }
    return true;
}

/* The code must be no older than the last refresh to have ended before the call. */
static void dispatch_and_check(int64_t length)
{
    float x[LENGTH];
    float y[LENGTH] = {0};
    for (int i = 0; i < LENGTH; i++) {
        x[i] = (float)(i + 1);
    }
    const tc_tensor input = tc_host_tensor(x, TC_F32, 1, &length);
    const tc_tensor output = tc_host_tensor(y, TC_F32, 1, &length);
    const tc_arg args[] = {tc_arg_tensor(&input), tc_arg_tensor(&output)};

    int step = step_refreshed;
    if (tc_dispatch(cache, "scale", args, 2, NULL) != TC_OK) {
        if (failures++ == 0) {
            fprintf(stderr, "%s\n", tc_last_error());
        }
        return;
    }
    int last_step = step_begun;
    while (step <= last_step && !is_product(x, y, length, factor_at(step))) {
        step++;
    }
    wrong_results += step > last_step;
}

static void *serve(void *unused)
{
    /* On a small machine, these threads would otherwise starve the processes that they race. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
    long count = 0;
    for (; !is_over; count++) {
        dispatch_and_check(1 + count % LENGTH);
    }
    launches += count;
    return unused;
}

/* With a timing that no other step has, so that no record comes twice. */
static void replace_kernel(const char *where, int step)
{
    tc_kernel_file file = TC_KERNEL_FILE_INIT;
    file.path = libraries[factor_at(step) - 1];
    file.signature = SCALE_SIGNATURE;
    tc_measurement measurement = TC_MEASUREMENT_INIT;
    measurement.target = "host";
    measurement.latency_ns = 1000 + step;
    char id[TC_ID_SIZE];
    tc_change *change = begin_change(where, "scale", TC_WRITE_REPLACE);
    assert_ok(tc_change_add_file(change, &file, id));
    assert_ok(tc_change_measure(change, id, &measurement));
    commit(change);
}

static void change_cache(int step)
{
    if (step % 2 == 1) {
        replace_kernel(path, step);
    } else {
        assert_ok(tc_rollback(path, "scale", TC_ROLLBACK_PREVIOUS, NULL));
    }
}

static void collect(int step)
{
    (void)step;
    assert_true(collect_old_revisions(path) > 0);
}

/* A process that acts on each step that it is sent, and sends it back. */
struct actor {
    void (*act)(int step);
    int sockets[2];
    pid_t pid;
};

static void obey(void *context)
{
    const struct actor *actor = context;
    close(actor->sockets[0]);
    int step;
    while (read(actor->sockets[1], &step, sizeof step) == sizeof step) {
        actor->act(step);
        assert_int_equal(write(actor->sockets[1], &step, sizeof step), sizeof step);
    }
}

static struct actor start_actor(void (*act)(int step))
{
    struct actor actor = {.act = act};
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, actor.sockets), 0);
    actor.pid = start_child(obey, &actor);
    close(actor.sockets[1]);
    return actor;
}

static void send_step(const struct actor *actor, int step)
{
    assert_int_equal(write(actor->sockets[0], &step, sizeof step), sizeof step);
}

static void await_step(const struct actor *actor)
{
    int step;
    assert_int_equal(read(actor->sockets[0], &step, sizeof step), sizeof step);
}

static void stop_actor(const struct actor *actor)
{
    shutdown(actor->sockets[0], SHUT_WR);
    assert_int_equal(wait_for_child(actor->pid), 0);
    close(actor->sockets[0]);
}

static void count_news(const char *name, tc_status status, const char *problem, void *count)
{
    (void)name, (void)problem;
    *(int *)count += status == TC_OK;
}

static void refresh_to(int step)
{
    int news = 0;
    assert_ok(tc_refresh(cache, count_news, &news));
    assert_int_equal(news, 1);
    step_refreshed = step;
}

/* As a deployment may do, by renaming a fresh cache into this one's place. */
static void replace_directory(void)
{
    const char *fresh = new_cache();
    replace_kernel(fresh, 0);
    assert_int_equal(renameat2(AT_FDCWD, fresh, AT_FDCWD, path, RENAME_EXCHANGE), 0);
}

/* The rollback and the collection race with threads that are still fetching the replacement. */
static void play_round(int round, const struct actor *writer, const struct actor *collector)
{
    send_step(writer, ++step_begun);
    await_step(writer);
    refresh_to(step_begun);

    send_step(writer, ++step_begun);
    await_step(writer);
    send_step(collector, round);
    refresh_to(step_begun);
    dispatch_and_check(LENGTH);
    await_step(collector);
}

static void dispatch_goes_on_through_updates(void **state)
{
    (void)state;
    path = new_cache();
    for (int i = 0; i < KERNELS; i++) {
        libraries[i] = scale_kernel(i + 1);
    }
    replace_kernel(path, 0);
    const struct actor writer = start_actor(change_cache);
    const struct actor collector = start_actor(collect);
    cache = view(path);
    dispatch_and_check(LENGTH);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, serve, NULL), 0);
    }
    for (int round = 0; round < round_count; round++) {
        play_round(round, &writer, &collector);
        if (round == ROUND_OF_RENAMING) {
            replace_directory();
        }
    }
    is_over = true;
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    stop_actor(&collector);
    stop_actor(&writer);

    print_message("%d rounds, %ld launches, %ld failed, %ld wrong\n", round_count, (long)launches,
                  (long)failures, (long)wrong_results);
    assert_int_equal(failures, 0);
    assert_int_equal(wrong_results, 0);
    assert_true(launches > 0);
}

/* Without the threads, whose work in progress would blur the figure. */
static void memory_grows_only_with_distinct_code(void **state)
{
    (void)state;
    if (IS_SANITIZED) {
        skip_because("a sanitizer has a heap of its own");
    }
    const struct actor writer = start_actor(change_cache);
    size_t settled = 0;
    for (int i = 0; i < 2 * (KERNELS + round_count); i++) {
        if (i == 2 * KERNELS) {
            settled = mallinfo2().uordblks;
        }
        send_step(&writer, ++step_begun);
        await_step(&writer);
        refresh_to(step_begun);
        dispatch_and_check(LENGTH);
    }
    size_t used = mallinfo2().uordblks;
    stop_actor(&writer);
    print_message("heap: %zu bytes with all the code loaded, %zu after %d more rounds\n", settled,
                  used, round_count);
    assert_true(used < settled + MAX_GROWTH);
    assert_int_equal(failures + wrong_results, 0);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        round_count = (int)strtol(argv[1], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dispatch_goes_on_through_updates),
        cmocka_unit_test(memory_grows_only_with_distinct_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
