#include "age.h"

#include <string.h>
#include <time.h>

#include "memory.h"
#include "number.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, WEEK = 7 * DAY };

static const struct {
    char letter;
    int64_t seconds;
} units[] = {{'s', 1}, {'m', MINUTE}, {'h', HOUR}, {'d', DAY}, {'w', WEEK}};

static bool parse_age(const char *text, int64_t *seconds)
{
    int digits = (int)strspn(text, "0123456789");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        int64_t count;
        if (text[digits] == units[i].letter && text[digits + 1] == '\0') {
            return parse_integer(format("%.*s", digits, text), &count) &&
                   !__builtin_mul_overflow(count, units[i].seconds, seconds);
        }
    }
    return false;
}

tc_status command_age(struct command *command, const struct option *option, int64_t *seconds)
{
    const char *text = command_value(command, option);
    if (text && !parse_age(text, seconds)) {
        return fail_usage(command, "%s is '%s'; give a whole number of s, m, h, d or w, such as 2d",
                          option->name, text);
    }
    return TC_OK;
}

const char *show_age(const json_t *seconds)
{
    /* The clock of a shared disk may be ahead of ours. */
    int64_t age;
    if (__builtin_sub_overflow(time(NULL), json_integer_value(seconds), &age) || age < 0) {
        age = 0;
    }
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && age / 2 >= units[unit + 1].seconds) {
        unit++;
    }
    return format("%lld%c", (long long)(age / units[unit].seconds), units[unit].letter);
}
