/* Ctrl-C and the like, put off until the tool has tidied up. */
#ifndef TOOL_PROCESS_INTERRUPT_H
#define TOOL_PROCESS_INTERRUPT_H

#include <stdbool.h>

#include "base/error.h"

/* From now on they only make interrupt_check fail. */
void interrupt_defer(void);

tc_status interrupt_check(void);
bool interrupt_has_come(void);

/* Lets them end the process again. If one has come, it does so now, as a shell expects. */
void interrupt_allow(void);

#endif
