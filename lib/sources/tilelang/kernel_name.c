#include "sources/tilelang/kernel_name.h"

#include <string.h>

#include "base/text.h"

#define SUFFIX "_kernel"
#define ENTRY_POINT_PREFIX "__tvm_ffi_" /* which 0.1.7 lacks */

/* Whether the suffix at `suffix` ends the name of a function. */
static bool ends_function_name(const char *suffix)
{
    const char *rest = suffix + strlen(SUFFIX);
    if (rest[0] == '_' && rest[1] >= '0' && rest[1] <= '9') {
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    return *rest == '(';
}

/* `end` may be NULL. */
static struct token word_before(const char *end, const char *source)
{
    const char *start = end;
    while (start && start > source && is_word_character(start[-1])) {
        start--;
    }
    return (struct token){TOKEN_WORD, start, end ? (int)(end - start) : 0};
}

static struct token name_from_kernel(const char *source)
{
    /* A prelude of the author's own may come first, and may name its functions anything. */
    const char *first_kernel = strstr(source, "__global__");
    const char *end = strstr(first_kernel ? first_kernel : source, SUFFIX);
    while (end && !ends_function_name(end)) {
        end = strstr(end + 1, SUFFIX);
    }
    return word_before(end, source);
}

static struct token name_from_entry_point(const char *source)
{
    struct token name = word_before(strstr(source, "(void* self_handle,"), source);
    if (name.length > 0 && starts_with(name.text, ENTRY_POINT_PREFIX)) {
        name.text += strlen(ENTRY_POINT_PREFIX);
        name.length -= (int)strlen(ENTRY_POINT_PREFIX);
    }
    return name;
}

struct token kernel_name_of(const char *source)
{
    struct token name = name_from_entry_point(source);
    return name.length > 0 ? name : name_from_kernel(source);
}
