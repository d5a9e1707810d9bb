#include "stopwatch.h"

#include "../cli/clock.h"

enum { FLUSH_BUFFER_IN_L2_CACHES = 3 };

tc_status stopwatch_open(const struct processor *processor, struct stopwatch *stopwatch)
{
    *stopwatch = (struct stopwatch){.processor = processor};
    if (!processor->gpu) {
        return TC_OK;
    }
    int l2_size = 0;
    cu_result result =
        driver.cuDeviceGetAttribute(&l2_size, DRIVER_ATTRIBUTE_L2_SIZE, processor->gpu->handle);
    tc_status status = driver_check(result, "cuDeviceGetAttribute");
    if (status == TC_OK) {
        status = driver_check(driver.cuEventCreate(&stopwatch->start, 0), "cuEventCreate");
    }
    if (status == TC_OK) {
        status = driver_check(driver.cuEventCreate(&stopwatch->stop, 0), "cuEventCreate");
    }
    if (status == TC_OK) {
        status = gate_set_up(processor, &stopwatch->gate);
    }
    stopwatch->flush_buffer_size = (size_t)l2_size * FLUSH_BUFFER_IN_L2_CACHES;
    return status == TC_OK ? processor_allocate(processor, stopwatch->flush_buffer_size,
                                                &stopwatch->flush_buffer)
                           : status;
}

tc_status stopwatch_prepare(const struct stopwatch *stopwatch)
{
    TRY(gate_close(&stopwatch->gate));
    return processor_set(stopwatch->processor, stopwatch->flush_buffer, 0,
                         stopwatch->flush_buffer_size);
}

tc_status stopwatch_start(struct stopwatch *stopwatch)
{
    if (stopwatch->processor->gpu) {
        return driver_check(driver.cuEventRecord(stopwatch->start, NULL), "cuEventRecord");
    }
    stopwatch->start_seconds = seconds_now();
    return TC_OK;
}

tc_status stopwatch_stop(const struct stopwatch *stopwatch, double *nanoseconds)
{
    if (!stopwatch->processor->gpu) {
        *nanoseconds = (seconds_now() - stopwatch->start_seconds) * 1e9;
        return TC_OK;
    }
    /* After a fault this fails too, but waiting gives the better account. */
    cu_result recorded = driver.cuEventRecord(stopwatch->stop, NULL);
    gate_open(&stopwatch->gate);
    tc_status status = processor_wait(stopwatch->processor);
    if (status == TC_OK) {
        status = driver_check(recorded, "cuEventRecord");
    }
    float milliseconds = 0;
    if (status == TC_OK) {
        cu_result result =
            driver.cuEventElapsedTime(&milliseconds, stopwatch->start, stopwatch->stop);
        status = driver_check(result, "cuEventElapsedTime");
    }
    *nanoseconds = (double)milliseconds * 1e6;
    return status;
}
