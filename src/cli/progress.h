/* One line on standard error that says how far we are. It appears only on a terminal. */
#ifndef TOOL_CLI_PROGRESS_H
#define TOOL_CLI_PROGRESS_H

#include <stddef.h>

void progress_show(const char *activity, size_t done, size_t total, const char *detail);

/* Brings the time up to date. */
void progress_tick(void);

/* Do this before printing anything else. */
void progress_clear(void);

#endif
