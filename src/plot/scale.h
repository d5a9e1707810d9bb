/* An axis: where values lie along it, and which to label. */
#ifndef TOOL_PLOT_SCALE_H
#define TOOL_PLOT_SCALE_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_TICKS = 24 };

struct scale {
    double low;
    double high;
    bool is_log;
};

/* Takes in the values from `low` to `high`, with a share `margin` to spare at each end. */
struct scale scale_around(double low, double high, bool is_log, double margin);

/* 0 at the low end, and 1 at the high one. */
double scale_place(const struct scale *scale, double value);

/* A handful of round values, in rising order. Returns how many. */
size_t scale_ticks(const struct scale *scale, double ticks[MAX_TICKS]);

/* Such as "1.5 ms". */
const char *duration_text(double nanoseconds);

#endif
