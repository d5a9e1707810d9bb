#include "gpu/support/threads.h"

#include <pthread.h>
#include <stdio.h>

#include "support/test.h"

struct worker {
    pthread_t handle;
    pthread_barrier_t *start;
    size_t index;
    thread_body body;
    void *context;
    tc_status status;
    char message[1024];
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    pthread_barrier_wait(worker->start);
    worker->status = worker->body(worker->index, worker->context);
    snprintf(worker->message, sizeof worker->message, "%s", tc_last_error());
    return NULL;
}

void run_on_threads(size_t count, thread_body body, void *context)
{
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, (unsigned)count), 0);
    struct worker *workers = scratch_memory(count * sizeof *workers);
    for (size_t i = 0; i < count; i++) {
        workers[i] = (struct worker){.start = &start, .index = i, .body = body, .context = context};
        assert_int_equal(pthread_create(&workers[i].handle, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(pthread_join(workers[i].handle, NULL), 0);
    }
    pthread_barrier_destroy(&start);
    for (size_t i = 0; i < count; i++) {
        if (workers[i].status != TC_OK) {
            fail_test("thread %zu: %s: %s", i, tc_status_name(workers[i].status),
                      workers[i].message);
        }
    }
}
