#include "number.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int base_of(const char *text)
{
    return strpbrk(text, "xX") ? 16 : 10;
}

bool parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoimax(text, &end, base_of(text));
    return errno == 0 && end != text && *end == '\0';
}

bool parse_unsigned(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoumax(text, &end, base_of(text));
    return errno == 0 && end != text && *end == '\0' && !strchr(text, '-');
}

bool parse_real(const char *text, double *value)
{
    char *end;
    errno = 0;
    *value = strtod(text, &end);
    bool overflowed = errno == ERANGE && isinf(*value);
    return !overflowed && end != text && *end == '\0';
}
