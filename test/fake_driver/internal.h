/* Shared by the files of the fake driver, each of which covers one area of the Driver API. */
#ifndef TEST_FAKE_DRIVER_INTERNAL_H
#define TEST_FAKE_DRIVER_INTERNAL_H

#include <stdatomic.h>

#include "fake_driver/fake_driver.h"

typedef void (*any_function)(void);

struct fake_function {
    const char *name;
    any_function address;
    atomic_long calls;
    int version; /* the only one that it is handed out for, so a wrong pin is noticed */
    atomic_int scripted_result;
};

/* One table per area, ending with an unnamed row. Each is listed in dispatch.c. */
extern struct fake_function error_functions[];
extern struct fake_function device_functions[];
extern struct fake_function context_functions[];
extern struct fake_function memory_functions[];
extern struct fake_function event_functions[];
extern struct fake_function module_functions[];
extern struct fake_function tensor_map_functions[];

/* Every function starts with this. It records the call, and yields the error to fail with. */
cu_result enter(const char *function);

/* The same for a function that needs a current context. */
cu_result enter_in_context(const char *function);

#endif
