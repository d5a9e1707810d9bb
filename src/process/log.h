/* The file that holds a program's command line, and then all that it printed. */
#ifndef TOOL_PROCESS_LOG_H
#define TOOL_PROCESS_LOG_H

#include "base/error.h"

/* Replaces any earlier log. The descriptor is for the program's output. */
tc_status log_start(const char *path, const char *const *argv, int *fd);

/* The line of its output which best says what went wrong. */
const char *log_gist(const char *path);

#endif
