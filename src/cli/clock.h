/* The time that passes while the tool runs. */
#ifndef TOOL_CLI_CLOCK_H
#define TOOL_CLI_CLOCK_H

/* From some fixed moment. */
double seconds_now(void);

#endif
