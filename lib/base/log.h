#ifndef TC_BASE_LOG_H
#define TC_BASE_LOG_H

#include "base/error.h"

struct logger {
    tc_log_fn write; /* NULL is silent */
    void *context;
};

/* Leaves the last error as it was, whatever the callback does. Never call it under a lock. */
PRINTF_LIKE(3)
void log_message(const struct logger *logger, tc_log_level level, const char *format, ...);

/* A thread of our own holds its messages, and hands them to the caller's to deliver and free. */
struct held_message;
void log_hold(void);
struct held_message *log_take_held(void);
void log_deliver(struct held_message *messages);

#endif
