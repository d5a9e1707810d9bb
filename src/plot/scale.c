#include "scale.h"

#include <math.h>

#include "../cli/memory.h"

enum { WANTED_STEPS = 6 };

struct scale scale_around(double low, double high, bool is_log, double margin)
{
    if (is_log) {
        double factor = high > low ? pow(high / low, margin) : 2;
        return (struct scale){low / factor, high * factor, true};
    }
    double spare = high > low ? (high - low) * margin : 1 + fabs(low) * margin;
    return (struct scale){low - spare, high + spare, false};
}

double scale_place(const struct scale *scale, double value)
{
    return scale->is_log ? log(value / scale->low) / log(scale->high / scale->low)
                         : (value - scale->low) / (scale->high - scale->low);
}

static size_t even_ticks(const struct scale *scale, double ticks[MAX_TICKS])
{
    static const double multiples[] = {1, 2, 5, 10};
    double least = (scale->high - scale->low) / WANTED_STEPS;
    double unit = pow(10, floor(log10(least)));
    size_t choice = 0;
    while (choice + 1 < COUNT_OF(multiples) && multiples[choice] * unit < least) {
        choice++;
    }
    double step = multiples[choice] * unit;
    double first = ceil(scale->low / step);
    size_t count = 0;
    for (; count < MAX_TICKS && (first + (double)count) * step <= scale->high; count++) {
        ticks[count] = (first + (double)count) * step;
    }
    return count;
}

size_t scale_ticks(const struct scale *scale, double ticks[MAX_TICKS])
{
    static const double multiples[] = {1, 2, 5};
    double decades = scale->is_log ? log10(scale->high / scale->low) : 0;
    if (decades < 1) {
        return even_ticks(scale, ticks);
    }
    size_t per_decade = decades < 3 ? COUNT_OF(multiples) : 1;
    size_t count = 0;
    for (int power = (int)floor(log10(scale->low)); pow(10, power) <= scale->high; power++) {
        for (size_t i = 0; i < per_decade && count < MAX_TICKS; i++) {
            ticks[count] = multiples[i] * pow(10, power);
            count += ticks[count] >= scale->low && ticks[count] <= scale->high;
        }
    }
    return count;
}

const char *duration_text(double nanoseconds)
{
    static const char *const units[] = {"ns", "\u00b5s", "ms", "s"};
    double value = nanoseconds;
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < COUNT_OF(units); unit++) {
        value /= 1000;
    }
    return format("%.4g %s", value, units[unit]);
}
