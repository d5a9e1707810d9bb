#include "sheet_number.h"

#include <string.h>

#include "../cli/memory.h"
#include "../cli/number.h"

#define DIGITS "0123456789"

enum { GROUP_SIZE = 3 };

static size_t separator_length(const char *text, char decimal_mark)
{
    /* Among them are two no-break spaces, a thin one and a curly apostrophe. */
    const char *const separators[] = {
        decimal_mark == '.' ? "," : ".", " ", "'", "_", "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        if (starts_with(text, separators[i])) {
            return strlen(separators[i]);
        }
    }
    return 0;
}

/* The number as C writes it, if the cell is one with that decimal mark; else NULL. */
static const char *read_with(const char *cell, char decimal_mark)
{
    size_t sign = *cell == '-' || *cell == '+';
    size_t digits = strspn(cell + sign, DIGITS);
    bool may_group = digits > 0 && digits <= GROUP_SIZE && cell[sign] != '0';
    const char *rest = cell + sign + digits;
    struct text text = {0};
    text_add(&text, "%.*s", (int)(sign + digits), cell);
    while (may_group) {
        size_t length = separator_length(rest, decimal_mark);
        if (length == 0 || strspn(rest + length, DIGITS) != GROUP_SIZE) {
            break;
        }
        text_add(&text, "%.*s", GROUP_SIZE, rest + length);
        rest += length + GROUP_SIZE;
    }
    bool has_mark = *rest == decimal_mark;
    text_add(&text, "%s%s", has_mark ? "." : "", rest + has_mark);
    const char *number = finish(&text);
    double value;
    return !strchr(rest + has_mark, '.') && parse_real(number, &value) ? number : NULL;
}

/* 4096.0 and 4.096E+03 are 4096. But 1.05E+06 may have been 1048576, and so is NULL. */
static const char *as_whole(const char *number)
{
    int64_t value;
    uint64_t large;
    if (parse_integer(number, &value)) {
        return format("%lld", (long long)value);
    }
    if (parse_unsigned(number, &large)) {
        return number;
    }
    int whole_length = (int)strspn(number, "+-" DIGITS);
    const char *fraction = number + whole_length + (number[whole_length] == '.');
    int64_t fraction_length = (int64_t)strspn(fraction, DIGITS);
    const char *rest = fraction + fraction_length;
    int64_t exponent = 0;
    if (*rest != '\0' && !(strchr("eE", *rest) && parse_integer(rest + 1, &exponent))) {
        return NULL;
    }
    if (exponent < 0 || exponent > fraction_length ||
        fraction + exponent + strspn(fraction + exponent, "0") != rest) {
        return NULL;
    }
    const char *whole = format("%.*s%.*s", whole_length, number, (int)exponent, fraction);
    return parse_integer(whole, &value) ? whole : NULL;
}

void notation_learn(struct notation *notation, const char *cell, bool is_whole)
{
    const char *by_point = read_with(cell, '.');
    const char *by_comma = read_with(cell, ',');
    if (!by_point || !by_comma) {
        notation->has_point |= by_point != NULL;
        notation->has_comma |= by_comma != NULL;
    } else if (is_whole && notation->delimiter == ';') {
        /* A 4.096 that must be whole may be a mistake, so it counts only where it is the custom. */
        notation->has_comma |= as_whole(by_comma) && !as_whole(by_point);
    } else if (is_whole) {
        notation->has_point |= as_whole(by_point) && !as_whole(by_comma);
    }
}

static tc_status settle(const struct notation *notation, const char *cell, bool is_whole,
                        const char **number)
{
    const char *by_point = read_with(cell, '.');
    const char *by_comma = read_with(cell, ',');
    bool is_plain_csv = notation->delimiter == ',' && !notation->has_comma && !strchr(cell, ',');
    if (!by_point || !by_comma || same_text(by_point, by_comma)) {
        *number = by_point ? by_point : by_comma;
    } else if (notation->has_point != notation->has_comma) {
        *number = notation->has_point ? by_point : by_comma;
    } else if (is_plain_csv && !is_whole) {
        *number = by_point;
    } else {
        return fail(TC_ERROR_ARGUMENT,
                    "'%s' could mean %s or %s; save the numbers without thousands separators, and "
                    "not with three decimals",
                    cell, by_point, by_comma);
    }
    return *number ? TC_OK : fail(TC_ERROR_ARGUMENT, "'%s' is not a number", cell);
}

tc_status notation_read(const struct notation *notation, const char *cell, bool is_whole,
                        const char **number)
{
    tc_status status = settle(notation, cell, is_whole, number);
    if (status != TC_OK || !is_whole) {
        return status;
    }
    *number = as_whole(*number);
    return *number
               ? TC_OK
               : fail(TC_ERROR_ARGUMENT, "'%s' is not a whole number with all its digits", cell);
}
