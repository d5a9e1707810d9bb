/* Running part of a test on other threads, where cmocka's assertions must not be used. */
#ifndef TEST_GPU_SUPPORT_THREADS_H
#define TEST_GPU_SUPPORT_THREADS_H

#include <tilecache.h>

typedef tc_status (*thread_body)(size_t thread, void *context);

/* Starts `count` new threads at the same moment, and fails the test unless all return TC_OK. */
void run_on_threads(size_t count, thread_body body, void *context);

#endif
