/*
 * Finds the measured point that is nearest to a call's, without reading every measurement.
 *
 * An entry's measurements are split into groups that share an architecture, a GPU model and a size
 * of point. Each group is a k-d tree: its measurements are sorted along the axis on which they
 * spread most, cut into two halves, and so on. Each half has a box around its points. A search
 * skips a half if even the nearest corner of its box is further away than a point that it has
 * found.
 */
#ifndef TC_MODEL_NEAREST_H
#define TC_MODEL_NEAREST_H

#include "base/arena.h"
#include "model/dtype.h"

struct measurement {
    tc_measurement_info info;
    int arch; /* 0 on the host */
};

struct measurement_group {
    int arch;
    const char *gpu_model; /* may be NULL */
    size_t point_size;
    const struct measurement **items; /* in the order of the tree's leaves */
    size_t count;

    /* By node. The root is 1, and the halves of node n are 2n and 2n + 1. */
    struct range *boxes; /* `point_size` for each */
    uint16_t *cut_axes;
};

struct measurement_groups {
    struct measurement_group *items;
    size_t count;
};

/*
 * The groups point into `measurements`, of which no two may have the same conditions. The same
 * conditions, in any order, give the same groups and trees.
 */
tc_status nearest_prepare(const struct measurement *measurements, size_t count, struct arena *arena,
                          struct measurement_groups *groups);

struct nearest {
    size_t place; /* among the group's items */

    /*
     * The product of each axis's ratio, so 1 is exactly there. It orders points as their summed
     * logarithms do, and needs no libm to agree. It is infinite between points of two sizes.
     */
    double distance;
};

/* Of two equally near points, it finds the larger. */
struct nearest nearest_find(const struct measurement_group *group, const int64_t *point,
                            size_t point_size);

/* The larger over the smaller, where anything under 1 counts as 1. */
static inline double nearest_ratio(int64_t first, int64_t second)
{
    double a = first > 1 ? (double)first : 1;
    double b = second > 1 ? (double)second : 1;
    return a > b ? a / b : b / a;
}

/* Positive if `a` has the longer point, or the larger value where the points first differ. */
int nearest_compare_points(const tc_measurement_info *a, const tc_measurement_info *b);

#endif
