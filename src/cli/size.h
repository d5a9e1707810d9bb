/* Amounts of bytes as people write them: 4096, 500M, 1.5GiB, 20 GB. */
#ifndef TOOL_CLI_SIZE_H
#define TOOL_CLI_SIZE_H

#include <stdbool.h>
#include <stdint.h>

/* As for du: K and KiB are 1024, and KB is 1000. Letter case does not count. */
bool parse_size(const char *text, uint64_t *bytes);

#endif
