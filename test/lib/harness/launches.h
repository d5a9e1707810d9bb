/* Records this thread's launches on the fake driver, as text. */
#ifndef TEST_LIB_LAUNCHES_H
#define TEST_LIB_LAUNCHES_H

#include "lib/harness/calls.h"
#include "support/fake_driver/fake_driver.h"

/*
 * Starts a new record. `types` says how to read the arguments of each launch to come, a word for
 * each launch and a letter for each argument:
 *
 *     p pointer    i int32    l int64    h 16 bits    b byte    f float    d double    m tensor map
 */
void record_launches(const char *types);

/* Makes the record show pointers within 1 KiB of `address` as `name`, or `name`+offset. */
void name_address(const void *address, const char *name);

/* Names the memory of each argument by its position: a, b, c and so on. */
void name_arguments(struct call call);

/* Starts a record, and launches with arguments as `call_of` reads them, named by position. */
tc_status launch_recorded(tc_kernel *kernel, const char *types, const char *arguments);

/* Ends the record. A line reads: scale [4, 1, 1] [256, 1, 1] 0 (x, y, 1000) */
const char *recorded_launches(void);

/* The latest of them, whose `params` are gone. */
struct fake_launch last_launch(void);

#endif
