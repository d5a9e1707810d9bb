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

#endif
