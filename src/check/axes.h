/* The values to check, for each symbol. */
#ifndef TOOL_CHECK_AXES_H
#define TOOL_CHECK_AXES_H

#include "../cache/entries.h"
#include "../call/assignments.h"

struct series {
    int64_t first;
    int64_t step;
    size_t count;
};

struct axis {
    const char *name;
    const char
        *text; /* for a tensor, a real number or the dtype, which have one value; else NULL */
    bool is_dtype;
    const char *swept_name; /* what the library is told: for the dtype, the first tensor */
    struct series *series;
    size_t series_count;
    size_t value_count;
};

struct axes {
    struct axis *items; /* the longest is last */
    size_t count;
};

/* Each value is a list such as "1..64,128..4096:128". `entries` say which names are no symbols. */
tc_status axes_read(const struct assignments *inputs, const struct entries *entries,
                    struct axes *axes);

static inline int64_t series_value(const struct series *series, size_t index)
{
    return series->first + (int64_t)index * series->step;
}

/* In the form that is read. */
const char *series_text(const struct series *series);

#endif
