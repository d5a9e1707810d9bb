#include "make_rule.h"

#include "base/text.h"

static bool is_at_space(const char *text)
{
    return *text == ' ' || *text == '\t' || *text == '\n' || starts_with(text, "\\\n");
}

static bool is_at_escape(const char *text)
{
    return starts_with(text, "\\ ") || starts_with(text, "\\#") || starts_with(text, "$$");
}

char *make_rule_take_name(char **rest)
{
    char *from = *rest;
    while (is_at_space(from)) {
        from++;
    }
    char *name = from;
    char *to = from;
    while (*from != '\0' && !is_at_space(from)) {
        if (is_at_escape(from)) {
            from++;
        }
        *to++ = *from++;
    }
    *rest = *from == '\0' ? from : from + 1;
    *to = '\0';
    return to == name ? NULL : name;
}
