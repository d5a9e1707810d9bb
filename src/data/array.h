/* A view of host memory as NumPy would have it: each element is one lane of whole bytes. */
#ifndef TOOL_DATA_ARRAY_H
#define TOOL_DATA_ARRAY_H

#include "element.h"

/* A vector's lanes take an axis of their own. */
enum { ARRAY_MAX_RANK = TC_MAX_RANK + 1 };

struct array {
    void *data;
    tc_dtype dtype;
    bool is_opaque; /* its integers are the bits of a type that its file does not name */
    int ndim;
    int64_t shape[ARRAY_MAX_RANK];
    int64_t strides[ARRAY_MAX_RANK]; /* in elements */
};

enum array_order { ROW_MAJOR, COLUMN_MAJOR };

/* Makes the strides compact and gives the size. False if either would overflow. */
bool array_lay_out(struct array *array, enum array_order order, size_t *bytes);

size_t array_count(const struct array *array);

/* Both have one shape. If the dtypes differ, the values are converted, and `to` must be real. */
void array_copy(const struct array *to, const struct array *from);

struct array_summary {
    size_t finite_count; /* the values below describe these elements only */
    double min;
    double max;
    double mean;
};

struct array_summary array_summarise(const struct array *array);

struct comparison {
    double rtol; /* for reals; integers must be equal */
    double atol;

    size_t mismatches;
    size_t nans; /* on either side; they are not among the mismatches */

    /* The first of either kind. */
    int first_ndim;
    int64_t first_index[ARRAY_MAX_RANK];
    double first_actual;
    double first_expected;
};

/* Both have one shape and dtype. */
void array_compare(const struct array *actual, const struct array *expected,
                   struct comparison *comparison);

#endif
