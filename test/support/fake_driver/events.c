/* Events. Work is done at once here, so one holds the time at which it was recorded. */
#include <time.h>

#include "support/fake_driver/internal.h"

enum { MAX_EVENTS = 16 };

struct CUevent_st {
    struct timespec time;
};

static cu_result cuEventCreate(cu_event *event, unsigned flags)
{
    static struct CUevent_st events[MAX_EVENTS];
    static atomic_int count;
    (void)flags;
    int index = count++;
    *event = &events[index % MAX_EVENTS];
    return index < MAX_EVENTS ? enter_in_context(__func__) : DRIVER_ERROR_OUT_OF_MEMORY;
}

static cu_result cuEventRecord(cu_event event, tc_stream stream)
{
    (void)stream;
    clock_gettime(CLOCK_MONOTONIC, &event->time);
    return enter_in_context(__func__);
}

static cu_result cuEventElapsedTime(float *milliseconds, cu_event start, cu_event end)
{
    *milliseconds = (float)(end->time.tv_sec - start->time.tv_sec) * 1e3F +
                    (float)(end->time.tv_nsec - start->time.tv_nsec) / 1e6F;
    return enter_in_context(__func__);
}

struct fake_function event_functions[] = {
    {.name = "cuEventCreate", .version = 2000, .address = (any_function)cuEventCreate},
    {.name = "cuEventRecord", .version = 2000, .address = (any_function)cuEventRecord},
    {.name = "cuEventElapsedTime", .version = 2000, .address = (any_function)cuEventElapsedTime},
    {0},
};
