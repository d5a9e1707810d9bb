#include "progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "clock.h"
#include "escape.h"

enum { BAR_WIDTH = 20, LINE_SIZE = 256, USUAL_WIDTH = 80 };

static struct {
    const char *activity; /* NULL if no line is showing */
    size_t done;
    size_t total;
    const char *detail;
    double started;
    long seconds_shown;
} progress;

static long seconds_passed(void)
{
    return (long)(seconds_now() - progress.started);
}

/* A line that wrapped could not be drawn over. It is cut between two characters. */
static size_t length_that_fits(const char *line)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t width = window.ws_col > 0 ? window.ws_col : USUAL_WIDTH;
    size_t length = strnlen(line, width - 1);
    while (length > 0 && (line[length] & 0xc0) == 0x80) {
        length--;
    }
    return length;
}

static void draw(void)
{
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', progress.total == 0 ? 0 : BAR_WIDTH * progress.done / progress.total);
    long seconds = seconds_passed();
    progress.seconds_shown = seconds;
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%s [%s] %zu/%zu %ld:%02ld  %s", progress.activity, bar,
             progress.done, progress.total, seconds / 60, seconds % 60, progress.detail);
    fprintf(stderr, "\r%.*s\x1b[K", (int)length_that_fits(line), line);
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
    if (progress.activity && seconds_passed() != progress.seconds_shown) {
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
