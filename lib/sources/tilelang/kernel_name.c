#include "sources/tilelang/kernel_name.h"

#include <string.h>

#define SUFFIX "_kernel"
#define ENTRY_POINT "int32_t __tvm_ffi_"

/* Whether the suffix at `suffix` ends the name of a function. */
static bool ends_function_name(const char *suffix)
{
    const char *rest = suffix + strlen(SUFFIX);
    if (rest[0] == '_' && rest[1] >= '0' && rest[1] <= '9') {
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    return *rest == '(';
}

static struct token name_from_kernel(const char *source)
{
    /* A prelude of the author's own may come first, and may name its functions anything. */
    const char *first_kernel = strstr(source, "__global__");
    const char *end = strstr(first_kernel ? first_kernel : source, SUFFIX);
    while (end && !ends_function_name(end)) {
        end = strstr(end + 1, SUFFIX);
    }
    const char *start = end;
    while (start && start > source && is_word_character(start[-1])) {
        start--;
    }
    return (struct token){TOKEN_WORD, start, end ? (int)(end - start) : 0};
}

struct token kernel_name_of(const char *source)
{
    struct token name = name_from_kernel(source);
    const char *entry_point = name.length == 0 ? strstr(source, ENTRY_POINT) : NULL;
    if (entry_point) {
        name.text = entry_point + strlen(ENTRY_POINT);
        while (is_word_character(name.text[name.length])) {
            name.length++;
        }
    }
    return name;
}
