/* Text as editors and spreadsheets save it. */
#ifndef TOOL_CLI_TEXT_FILE_H
#define TOOL_CLI_TEXT_FILE_H

#include "base/error.h"

/*
 * Takes UTF-8, UTF-16 and Windows-1252, with any kind of line end. Gives UTF-8 with no byte order
 * mark, whose lines end in '\n'.
 */
tc_status text_file_read(const char *path, size_t limit, char **text);

#endif
