#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void log_message(const struct logger *logger, tc_log_level level, const char *format, ...)
{
    if (!logger->write) {
        return;
    }
    char last_error[ERROR_TEXT_SIZE];
    snprintf(last_error, sizeof last_error, "%s", tc_last_error());

    char message[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* Passing through the error text makes it printable. */
    error_set("%s", message);
    snprintf(message, sizeof message, "%s", tc_last_error());
    logger->write(level, message, logger->context);
    error_set("%s", last_error);
}
