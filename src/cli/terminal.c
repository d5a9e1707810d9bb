#include "terminal.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

size_t terminal_width(void)
{
    struct winsize size = {0};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : SIZE_MAX;
}

/* As many whole items as there is room for, but at least one. */
static size_t line_length(const char *text, size_t room)
{
    size_t length = 0;
    size_t last_break = 0;
    int depth = 0;
    for (; text[length] != '\0' && (length <= room || last_break == 0); length++) {
        depth += (strchr("[(", text[length]) != NULL) - (strchr("])", text[length]) != NULL);
        if (text[length] == ',' && depth == 0 && (length < room || last_break == 0)) {
            last_break = length + 1;
        }
    }
    return length <= room || last_break == 0 ? length : last_break;
}

void print_wrapped(const char *text, size_t indent, size_t width)
{
    while (*text != '\0') {
        size_t length = line_length(text, width > indent ? width - indent : 0);
        printf("%*s%.*s\n", (int)indent, "", (int)length, text);
        text += length;
        text += strspn(text, " ");
    }
}
