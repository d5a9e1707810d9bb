/* How the probe kernel reports to the test program that loaded it. */
#ifndef TEST_LIB_PROBE_HOOKS_H
#define TEST_LIB_PROBE_HOOKS_H

#include <stdint.h>

#define PROBE_EXPORT __attribute__((visibility("default")))

/* The tag follows this text in the kernel's file. */
#define PROBE_MARKER "probe tag here:"

enum { PROBE_WORDS = 12, PROBE_REALS = 2 };

PROBE_EXPORT int probe_on_init(void);
PROBE_EXPORT int probe_on_call(int tag, const int64_t *words, const double *reals);
PROBE_EXPORT const char *probe_on_get_last_error(void);

#endif
