/* Opening the cache that a command is about. */
#ifndef TOOL_CACHE_OPEN_H
#define TOOL_CACHE_OPEN_H

#include "../cli/command.h"

/* For verbs that load code. */
extern const struct option trust_option, copy_option;

/* What to add to a message of the library's that names a flag of one of those; else "". */
const char *option_advice(const char *message);

/* For verbs that load, verify or copy it. */
extern const struct option trusted_key_option;

enum { MAX_KEY_FILE_SIZE = 1 << 20 };

/* Sets `command->cache`. The library's warnings go to standard error. */
tc_status command_open_cache(struct command *command);

/* The same for a path other than that of --cache. */
tc_status command_open_path(struct command *command, const char *path);

/* The same for a verb that deals with the library's log itself. */
tc_status command_open_logged(struct command *command, const char *path, tc_log_fn log,
                              void *context);

/* A further cache, with the same options, that stays open until exit. */
tc_status command_open_another(const struct command *command, const char *path, tc_cache **cache);

#endif
