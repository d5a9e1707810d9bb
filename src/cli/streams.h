/* The standard streams, as the tool was given them. */
#ifndef TOOL_CLI_STREAMS_H
#define TOOL_CLI_STREAMS_H

#include "base/error.h"

/* Call it first. A closed stream stays unusable, but no file that we open takes its number. */
void streams_reserve(void);

/*
 * Sends standard output to standard error, so that what a kernel prints stays out of a report.
 * The result is for streams_restore_output.
 */
int streams_divert_output(void);
void streams_restore_output(int saved);

/* Printing goes unchecked everywhere else, because the stream remembers a failure. */
tc_status streams_check_output(void);

#endif
