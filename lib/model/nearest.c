#include "model/nearest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROOT = 1, LEAF_SIZE = 4 };

/* The items from `first` up to `end` lie under the node. */
struct subtree {
    size_t node;
    size_t first;
    size_t end;
};

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

int nearest_compare_points(const tc_measurement_info *a, const tc_measurement_info *b)
{
    int order = compare_numbers((int64_t)a->point_size, (int64_t)b->point_size);
    for (size_t i = 0; order == 0 && i < a->point_size; i++) {
        order = compare_numbers(a->point[i], b->point[i]);
    }
    return order;
}

static inline bool is_leaf(struct subtree tree)
{
    return tree.end - tree.first <= LEAF_SIZE;
}

static inline struct subtree half_of(struct subtree tree, bool is_upper)
{
    size_t middle = (tree.first + tree.end) / 2;
    return is_upper ? (struct subtree){2 * tree.node + 1, middle, tree.end}
                    : (struct subtree){2 * tree.node, tree.first, middle};
}

/* ---- Building ---- */

static int compare_groups(const void *a_pointer, const void *b_pointer)
{
    const struct measurement *a = *(const struct measurement *const *)a_pointer;
    const struct measurement *b = *(const struct measurement *const *)b_pointer;
    int order = compare_numbers(a->arch, b->arch);
    if (order == 0) {
        order = a->info.gpu_model && b->info.gpu_model
                    ? strcmp(a->info.gpu_model, b->info.gpu_model)
                    : compare_numbers(a->info.gpu_model != NULL, b->info.gpu_model != NULL);
    }
    return order != 0 ? order
                      : compare_numbers((int64_t)a->info.point_size, (int64_t)b->info.point_size);
}

/* Ties are broken, so that the tree does not depend on the order of the measurements. */
static int compare_along(const void *a_pointer, const void *b_pointer, void *axis_pointer)
{
    const tc_measurement_info *a = &(*(const struct measurement *const *)a_pointer)->info;
    const tc_measurement_info *b = &(*(const struct measurement *const *)b_pointer)->info;
    uint16_t axis = *(const uint16_t *)axis_pointer;
    int order = compare_numbers(a->point[axis], b->point[axis]);
    return order != 0 ? order : nearest_compare_points(a, b);
}

static struct range range_along(const struct measurement_group *group, struct subtree tree,
                                size_t axis)
{
    struct range range = {INT64_MAX, INT64_MIN};
    for (size_t i = tree.first; i < tree.end; i++) {
        int64_t value = group->items[i]->info.point[axis];
        range.min = value < range.min ? value : range.min;
        range.max = value > range.max ? value : range.max;
    }
    return range;
}

static void build(struct measurement_group *group, struct subtree tree)
{
    struct range *box = &group->boxes[tree.node * group->point_size];
    uint16_t widest = 0;
    for (size_t axis = 0; axis < group->point_size; axis++) {
        box[axis] = range_along(group, tree, axis);
        if (nearest_ratio(box[axis].min, box[axis].max) >
            nearest_ratio(box[widest].min, box[widest].max)) {
            widest = (uint16_t)axis;
        }
    }
    group->cut_axes[tree.node] = widest;
    qsort_r(&group->items[tree.first], tree.end - tree.first, sizeof(struct measurement *),
            compare_along, &widest);
    if (!is_leaf(tree)) {
        build(group, half_of(tree, false));
        build(group, half_of(tree, true));
    }
}

static tc_status make_group(const struct measurement **items, size_t count, struct arena *arena,
                            struct measurement_group *group)
{
    size_t point_size = items[0]->info.point_size;
    *group = (struct measurement_group){items[0]->arch, items[0]->info.gpu_model, point_size, items,
                                        .count = count};
    if (count > 1) {
        size_t leaves = 1;
        while (leaves * LEAF_SIZE < count) {
            leaves *= 2;
        }
        group->boxes = arena_array(arena, 2 * leaves * point_size, sizeof *group->boxes);
        group->cut_axes = arena_array(arena, 2 * leaves, sizeof *group->cut_axes);
        TRY(arena_status(arena));
        build(group, (struct subtree){ROOT, 0, count});
    }
    return TC_OK;
}

tc_status nearest_prepare(const struct measurement *measurements, size_t count, struct arena *arena,
                          struct measurement_groups *groups)
{
    *groups = (struct measurement_groups){0};
    if (count == 0) {
        return TC_OK;
    }
    const struct measurement **items = arena_array(arena, count, sizeof(struct measurement *));
    TRY(arena_status(arena));
    for (size_t i = 0; i < count; i++) {
        items[i] = &measurements[i];
    }
    qsort(items, count, sizeof(struct measurement *), compare_groups);

    for (size_t first = 0, end = 1; first < count; end++) {
        if (end == count || compare_groups(&items[first], &items[end]) != 0) {
            groups->items = arena_grow(arena, groups->items, groups->count, sizeof *groups->items);
            TRY(arena_status(arena));
            TRY(make_group(&items[first], end - first, arena, &groups->items[groups->count++]));
            first = end;
        }
    }
    return TC_OK;
}

/* ---- Searching ---- */

struct search {
    const struct measurement_group *group;
    const int64_t *point;
    bool has_other_size;
    struct nearest best;
};

/* It stops once the point is known to be further away than the best. */
static double distance_to_point(const struct search *search, const int64_t *other)
{
    double distance = 1;
    for (size_t axis = 0; axis < search->group->point_size; axis++) {
        if (search->point[axis] != other[axis]) {
            distance *= nearest_ratio(search->point[axis], other[axis]);
            if (distance > search->best.distance) {
                break;
            }
        }
    }
    return distance;
}

/* It multiplies in the same order, so rounding cannot lift it above that of a point in the box. */
static double distance_to_box(const struct search *search, size_t node)
{
    size_t point_size = search->group->point_size;
    const struct range *box = &search->group->boxes[node * point_size];
    double distance = 1;
    for (size_t axis = 0; axis < point_size && distance <= search->best.distance; axis++) {
        int64_t value = search->point[axis];
        if (value < box[axis].min) {
            distance *= nearest_ratio(value, box[axis].min);
        } else if (value > box[axis].max) {
            distance *= nearest_ratio(value, box[axis].max);
        }
    }
    return distance;
}

static void search_each(struct search *search, struct subtree tree)
{
    const struct measurement *const *items = search->group->items;
    struct nearest *best = &search->best;
    for (size_t i = tree.first; i < tree.end; i++) {
        const tc_measurement_info *info = &items[i]->info;
        double distance =
            search->has_other_size ? INFINITY : distance_to_point(search, info->point);
        if (distance < best->distance ||
            (distance == best->distance &&
             nearest_compare_points(info, &items[best->place]->info) > 0)) {
            *best = (struct nearest){i, distance};
        }
    }
}

static void search_under(struct search *search, struct subtree tree)
{
    if (is_leaf(tree) || search->has_other_size) {
        search_each(search, tree);
        return;
    }
    const struct measurement_group *group = search->group;
    size_t axis = group->cut_axes[tree.node];
    int64_t cut = group->boxes[half_of(tree, true).node * group->point_size + axis].min;
    bool is_above = search->point[axis] >= cut;
    search_under(search, half_of(tree, is_above));

    struct subtree other = half_of(tree, !is_above);
    if (distance_to_box(search, other.node) <= search->best.distance) {
        search_under(search, other);
    }
}

struct nearest nearest_find(const struct measurement_group *group, const int64_t *point,
                            size_t point_size)
{
    struct search search = {group, point, point_size != group->point_size, {0, INFINITY}};
    search_under(&search, (struct subtree){ROOT, 0, group->count});
    return search.best;
}
