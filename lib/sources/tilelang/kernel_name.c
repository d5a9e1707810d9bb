#include "sources/tilelang/kernel_name.h"

#include <string.h>

#include "model/lexer.h"

#define SUFFIX "_kernel"

/* Whether the suffix at `suffix` ends the name of a function. */
static bool ends_function_name(const char *suffix)
{
    const char *rest = suffix + strlen(SUFFIX);
    if (rest[0] == '_' && rest[1] >= '0' && rest[1] <= '9') {
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    return *rest == '(';
}

tc_status kernel_name_of(const char *device_source, struct arena *arena, const char **name)
{
    /* A prelude of the author's own may come first, and may name its functions anything. */
    const char *first_kernel = strstr(device_source, "__global__");
    const char *end = strstr(first_kernel ? first_kernel : device_source, SUFFIX);
    while (end && !ends_function_name(end)) {
        end = strstr(end + 1, SUFFIX);
    }
    const char *start = end;
    while (start && start > device_source && is_word_character(start[-1])) {
        start--;
    }
    *name = start == end ? "unnamed" : arena_substring(arena, start, (size_t)(end - start));
    return *name ? TC_OK : fail_no_memory();
}
