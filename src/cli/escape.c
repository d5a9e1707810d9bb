#include "escape.h"

#include "base/utf8.h"
#include "memory.h"

/* U+202A to U+202E and U+2066 to U+2069, which make text appear in another order than it has. */
static bool changes_direction(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] != 0xe2) {
        return false;
    }
    return (bytes[1] == 0x80 && bytes[2] >= 0xaa && bytes[2] <= 0xae) ||
           (bytes[1] == 0x81 && bytes[2] >= 0xa6 && bytes[2] <= 0xa9);
}

/* The number of bytes at the start of `text` that may be shown as they are. */
static size_t safe_length(const char *text, bool keep_lines)
{
    const char *end = text;
    for (;;) {
        bool is_layout = *end == '\n' || *end == '\t' || (end[0] == '\r' && end[1] == '\n');
        size_t size = keep_lines && is_layout ? 1 : utf8_printable_size(end);
        if (size == 0 || changes_direction(end)) {
            return (size_t)(end - text);
        }
        end += size;
    }
}

static const char *escape_unsafe(const char *text, bool keep_lines)
{
    size_t length = safe_length(text, keep_lines);
    if (text[length] == '\0') {
        return text;
    }
    struct text escaped = {0};
    while (text[length] != '\0') {
        text_add(&escaped, "%.*s\\x%02x", (int)length, text, (unsigned char)text[length]);
        text += length + 1;
        length = safe_length(text, keep_lines);
    }
    text_add(&escaped, "%s", text);
    return finish(&escaped);
}

const char *escape(const char *text)
{
    return escape_unsafe(text, false);
}

const char *escape_lines(const char *text)
{
    return escape_unsafe(text, true);
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text != '\0'; text++) {
        count += starts_character(*text);
    }
    return count;
}

size_t length_of_characters(const char *text, size_t limit)
{
    size_t length = 0;
    while (text[length] != '\0' && (!starts_character(text[length]) || limit-- > 0)) {
        length++;
    }
    return length;
}
