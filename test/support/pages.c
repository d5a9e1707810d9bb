#include "support/pages.h"

#include <string.h>

#include "support/test.h"

enum { MAX_BLOCKS = 64 };

const char **page_blocks(const char *page, const char *language)
{
    const char **blocks = (const char **)scratch_memory((MAX_BLOCKS + 1) * sizeof *blocks);
    const char *opening = format("\n```%s\n", language);
    const char *next = strstr(read_file(page, NULL), opening);
    for (size_t count = 0; next; count++) {
        const char *start = next + strlen(opening);
        const char *end = strstr(start, "\n```\n");
        if (!end || count == MAX_BLOCKS) {
            fail_test("%s has a block without an end, or too many", page);
        }
        blocks[count] = format("%.*s\n", (int)(end - start), start);
        next = strstr(end, opening);
    }
    return blocks;
}

const char *page_block(const char *page, const char *language, const char *fragment)
{
    for (const char **block = page_blocks(page, language); *block; block++) {
        if (strstr(*block, fragment)) {
            return *block;
        }
    }
    fail_test("%s has no %s block with '%s'", page, language, fragment);
}

const char *run_block(const char *directory, const char *commands)
{
    return shell_output(format("set -e\ncd '%s'\n%s", directory, commands));
}
