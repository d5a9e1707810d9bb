/* Calls that many scripts attempt. Each holds its result against the rehearsal's. */
#ifndef TEST_FAULTS_OPERATIONS_ATTEMPTS_H
#define TEST_FAULTS_OPERATIONS_ATTEMPTS_H

#include <tilecache.h>

tc_cache *attempt_open(const char *path, uint32_t flags);

/* Arguments are as `call_of` reads them. */
const tc_entry *attempt_lookup(tc_cache *cache, const char *name, const char *args);

/* What runs, be it a probe or a launch on the fake driver, must be the same, and run once. */
void attempt_launch(tc_kernel *kernel, const char *args, tc_stream stream);
void attempt_dispatch(tc_cache *cache, const char *name, const char *args);

/* Lists the whole cache, and reads each source. */
void attempt_listing(tc_cache *cache);

#endif
