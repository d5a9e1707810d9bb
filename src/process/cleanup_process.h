/*
 * A process that outlives the tool by a moment, even if that is killed outright, to end what the
 * tool has started and to remove its temporary files.
 */
#ifndef TOOL_PROCESS_CLEANUP_PROCESS_H
#define TOOL_PROCESS_CLEANUP_PROCESS_H

#include <sys/types.h>

#include "base/error.h"

/* Does nothing the second time, or in a child that was forked later. */
tc_status cleanup_process_start(void);

/* Has it clean up now, if there is one, and waits for that. */
void cleanup_process_finish(void);

/* Which process groups it is to kill. It must have been started. */
void cleanup_process_watch_group(pid_t group);
void cleanup_process_forget_group(pid_t group);

/* A new, private directory under $TMPDIR, which lasts no longer than the tool. */
tc_status temporary_directory(const char **path);

#endif
