#include "progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "escape.h"
#include "process.h"

enum { BAR_WIDTH = 20, LINE_SIZE = 256, USUAL_WIDTH = 80 };

static struct {
    const char *activity; /* NULL if no line is showing */
    size_t done;
    size_t total;
    const char *detail;
    double started;
    long seconds_shown;
} progress;

static void draw(void)
{
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', progress.total == 0 ? 0 : BAR_WIDTH * progress.done / progress.total);
    long seconds = progress.seconds_shown = (long)(seconds_now() - progress.started);
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%s [%s] %zu/%zu %ld:%02ld  %s", progress.activity, bar,
             progress.done, progress.total, seconds / 60, seconds % 60, progress.detail);

    /* A line that wrapped could not be drawn over. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t length = strnlen(line, window.ws_col > 0 ? window.ws_col - 1U : USUAL_WIDTH - 1);
    while (length > 0 && (line[length] & 0xc0) == 0x80) {
        length--;
    }
    fprintf(stderr, "\r%.*s\x1b[K", (int)length, line);
}

void progress_show(const char *activity, size_t done, size_t total, const char *detail)
{
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    if (!progress.activity) {
        progress.started = seconds_now();
    }
    progress.activity = activity;
    progress.done = done < total ? done : total;
    progress.total = total;
    progress.detail = escape(detail);
    draw();
}

void progress_tick(void)
{
    if (progress.activity && (long)(seconds_now() - progress.started) != progress.seconds_shown) {
        draw();
    }
}

void progress_clear(void)
{
    if (progress.activity) {
        fputs("\r\x1b[K", stderr);
    }
    progress.activity = NULL;
}
