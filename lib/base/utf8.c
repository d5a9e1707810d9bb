#include "base/utf8.h"

#include <stdint.h>
#include <string.h>

static size_t sequence_size(unsigned char lead)
{
    if (lead < 0xc2 || lead > 0xf4) {
        return 0;
    }
    if (lead < 0xe0) {
        return 2;
    }
    return lead < 0xf0 ? 3 : 4;
}

size_t utf8_printable_size(const char *text)
{
    /* The lowest code of each length rules out overlong forms, and the C1 controls. */
    static const uint32_t lowest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) {
        return bytes[0] >= 0x20 && bytes[0] != 0x7f;
    }
    size_t size = sequence_size(bytes[0]);
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < lowest[size] || code > 0x10ffff || is_surrogate ? 0 : size;
}

bool utf8_is_printable(const char *text)
{
    while (*text != '\0') {
        size_t size = utf8_printable_size(text);
        if (size == 0) {
            return false;
        }
        text += size;
    }
    return true;
}

size_t utf8_mark_size(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

bool has_utf16_mark(const char *text, size_t size)
{
    return size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
}
