/* The little memory and stack that a server may leave us. */
#ifndef TEST_LIMITS_SUPPORT_CONFINE_H
#define TEST_LIMITS_SUPPORT_CONFINE_H

#include <stddef.h>

/* As docs/limits.md promises. */
enum { PROMISED_STACK = 64 * 1024, PROMISED_MEMORY = 512 << 20 };

/* For a child: from now on it can map only this much more. Not under a sanitizer. */
void cap_memory(size_t bytes);

/* Runs `body` on a new thread, and returns the most stack that it used. */
size_t measure_stack(void (*body)(void *context), void *context);

#endif
