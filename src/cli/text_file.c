#include "text_file.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "memory.h"

/* No byte of those encodings takes more in UTF-8. */
enum { MAX_GROWTH = 3 };

/* NULL if the bytes are not text in that encoding. */
static char *decode(const struct bytes *file, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return NULL;
    }
    char *input = file->data;
    size_t input_left = file->size;
    size_t output_left = MAX_GROWTH * file->size;
    char *text = allocate(output_left + 1, 1);
    char *output = text;
    bool is_valid = iconv(converter, &input, &input_left, &output, &output_left) != (size_t)-1;
    iconv_close(converter);
    return is_valid && text + strlen(text) == output ? text : NULL;
}

static char *decode_any(const struct bytes *file)
{
    bool has_pair = file->size >= 2;
    if (starts_with(file->data, "\xff\xfe") || (has_pair && file->data[1] == '\0')) {
        return decode(file, "UTF-16LE");
    }
    if (starts_with(file->data, "\xfe\xff") || (has_pair && file->data[0] == '\0')) {
        return decode(file, "UTF-16BE");
    }
    char *text = decode(file, "UTF-8");
    return text ? text : decode(file, "WINDOWS-1252");
}

/* Files that were joined have a byte order mark at the start of each part. */
static void tidy(char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *to = text;
    for (const char *from = text; *from != '\0';) {
        if (starts_with(from, byte_order_mark)) {
            from += strlen(byte_order_mark);
        } else if (*from == '\r') {
            *to++ = '\n';
            from += from[1] == '\n' ? 2 : 1;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

tc_status text_file_read(const char *path, size_t limit, char **text)
{
    struct bytes file = {0};
    tc_status status = os_read_file(path, limit, &file);
    *text = status == TC_OK ? decode_any(&file) : NULL;
    free(file.data);
    if (status != TC_OK) {
        return status;
    }
    if (!*text) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s is not text; save it as UTF-8, or from a spreadsheet as CSV", path);
    }
    tidy(*text);
    return TC_OK;
}
