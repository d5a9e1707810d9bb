/* The tool's own files and directories. */
#ifndef TOOL_CLI_FILES_H
#define TOOL_CLI_FILES_H

#include <jansson.h>

#include "base/os.h"

/* `path` as seen from `directory`, unless it is absolute. */
const char *path_from(const char *directory, const char *path);

/* Absolute, with links followed. */
tc_status path_resolve(const char *path, const char **resolved);

bool file_is_regular(const char *path);

/* The file that running `name` in `directory` would execute, or NULL. */
const char *program_find(const char *directory, const char *name);

/* The text with '_' for all but letters and digits. */
const char *word_for_file(const char *text);

/* Creates missing directories, and puts the whole file in place at once. */
tc_status file_write(const char *path, const void *data, size_t size);
tc_status file_write_text(const char *path, const char *text);
tc_status file_write_json(const char *path, const json_t *value);

/* An object that lasts until exit; NULL if the file is missing or damaged. */
json_t *file_read_json(const char *path);

/* A hash of its contents as first seen by this process; "missing" if it cannot be read. */
const char *file_hash(const char *path);

/* With all that it holds, and following no links. Accepts NULL. */
void directory_remove(const char *path);

#endif
