#include "size.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "memory.h"
#include "number.h"

static bool parse_unit(const char *text, double *unit)
{
    static const char letters[] = "KMGT";
    *unit = 1;
    if (*text == '\0' || strcasecmp(text, "B") == 0) {
        return true;
    }
    const char *letter = strchr(letters, toupper((unsigned char)*text));
    bool is_decimal = strcasecmp(text + 1, "B") == 0;
    if (!letter || !(is_decimal || text[1] == '\0' || strcasecmp(text + 1, "iB") == 0)) {
        return false;
    }
    for (const char *step = letters; step <= letter; step++) {
        *unit *= is_decimal ? 1000 : 1024;
    }
    return true;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    int length = (int)strspn(text, "0123456789.");
    double count;
    double unit;
    if (!parse_real(format("%.*s", length, text), &count) ||
        !parse_unit(text + length + strspn(text + length, " "), &unit) ||
        count * unit >= (double)INT64_MAX) {
        return false;
    }
    *bytes = (uint64_t)(count * unit);
    /* A fraction of a byte is a forgotten unit. */
    return unit > 1 || !strchr(text, '.');
}
