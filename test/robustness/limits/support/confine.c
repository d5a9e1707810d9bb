#include "robustness/limits/support/confine.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/test.h"

/* Far more than is promised, so that a breach gives a figure rather than a crash. */
enum { STACK_SIZE = 2 << 20, PAINT = 0xa5 };

struct job {
    void (*body)(void *context);
    void *context;
    const unsigned char *top;
};

void cap_memory(size_t bytes)
{
    /* Otherwise each thread's heap would reserve its addresses ahead of need. */
    mallopt(M_ARENA_MAX, 1);
    const char *pages = shell_output(format("cat /proc/%d/statm", (int)getpid()));
    rlim_t cap = strtoull(pages, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) + bytes;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap}), 0);
}

static void *run_job(void *context)
{
    struct job *job = context;
    job->top = __builtin_frame_address(0);
    job->body(job->context);
    return NULL;
}

size_t measure_stack(void (*body)(void *context), void *context)
{
    unsigned char *stack = memset(scratch_memory(STACK_SIZE), PAINT, STACK_SIZE);
    struct job job = {body, context, NULL};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstack(&attributes, stack, STACK_SIZE), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_job, &job), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    while (*stack == PAINT) {
        stack++;
    }
    return (size_t)(job.top - stack);
}
