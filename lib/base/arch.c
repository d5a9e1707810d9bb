#include "base/arch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { FEWEST_AMD_DIGITS = 3, MOST_AMD_DIGITS = 4 };

struct arch_name arch_name(int arch)
{
    struct arch_name name = {"host"};
    if (arch_is_amd(arch)) {
        snprintf(name.text, sizeof name.text, "gfx%x", (unsigned)(arch - FIRST_AMD_ARCH));
    } else if (arch != 0) {
        snprintf(name.text, sizeof name.text, "sm_%d", arch);
    }
    return name;
}

int arch_from_amd_name(const char *name, size_t length)
{
    const char *features = memchr(name, ':', length);
    length = features ? (size_t)(features - name) : length;
    char text[sizeof "gfx" + MOST_AMD_DIGITS] = "";
    memcpy(text, name, length < sizeof text ? length : 0);

    const char *digits = text + strlen("gfx");
    size_t count = strspn(digits, "0123456789abcdef");
    bool is_name = starts_with(text, "gfx") && digits[0] != '0' && count >= FEWEST_AMD_DIGITS &&
                   strlen("gfx") + count == length;
    return is_name ? FIRST_AMD_ARCH + (int)strtol(digits, NULL, 16) : 0;
}
