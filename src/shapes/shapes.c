#include "shapes.h"

#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/number.h"

const char *shape_value_from(const char *directory, const char *value)
{
    double number;
    bool is_word = value_is_made_up(value) || same_text(value, "true") || same_text(value, "false");
    return is_word || parse_real(value, &number) ? value : path_from(directory, value);
}

void shape_set(struct assignments *assignments, const char *name, const char *value)
{
    struct assignment *assignment = assignments_find(assignments, name);
    if (!assignment) {
        assignments->items = grow(assignments->items, assignments->count, sizeof *assignment);
        assignment = &assignments->items[assignments->count++];
    }
    *assignment = (struct assignment){.name = name, .value = value};
}

static void add_missing(struct assignments *to, const struct assignments *from)
{
    for (size_t i = 0; i < from->count; i++) {
        if (!assignments_find(to, from->items[i].name)) {
            shape_set(to, from->items[i].name, from->items[i].value);
        }
    }
}

static tc_status fail_too_many(const struct shape *shape)
{
    return fail(TC_ERROR_ARGUMENT, "%s: there are over %d shapes", shape->origin, MAX_SHAPES);
}

static tc_status count_values(struct shapes *shapes, size_t more, const struct shape *shape)
{
    shapes->value_count += more;
    if (shapes->value_count > MAX_SHAPE_VALUES) {
        return fail(TC_ERROR_ARGUMENT, "%s: the shapes have over %d values in all", shape->origin,
                    MAX_SHAPE_VALUES);
    }
    return TC_OK;
}

tc_status shapes_add(struct shapes *shapes, const struct shape *shape)
{
    if (shapes->count == MAX_SHAPES) {
        return fail_too_many(shape);
    }
    shapes->items = grow(shapes->items, shapes->count, sizeof *shape);
    shapes->items[shapes->count++] = *shape;
    return count_values(shapes, shape->inputs.count + shape->expected.count, shape);
}

tc_status shapes_add_combinations(struct shapes *shapes, const struct shape *base, json_t *choices)
{
    const char *name;
    json_t *values;
    size_t count = 1;
    json_object_foreach (choices, name, values) {
        count *= json_array_size(values);
        if (count > MAX_SHAPES - shapes->count) {
            return fail_too_many(base);
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct shape shape = {.origin = base->origin};
        size_t period = count;
        json_object_foreach (choices, name, values) {
            period /= json_array_size(values);
            const json_t *value = json_array_get(values, i / period % json_array_size(values));
            shape_set(&shape.inputs, name, json_string_value(value));
        }
        add_missing(&shape.inputs, &base->inputs);
        add_missing(&shape.expected, &base->expected);
        TRY(shapes_add(shapes, &shape));
    }
    return TC_OK;
}

tc_status shapes_share(struct shapes *shapes, const struct assignments *shared)
{
    for (size_t i = 0; i < shapes->count; i++) {
        struct shape *shape = &shapes->items[i];
        size_t own_count = shape->inputs.count;
        for (size_t j = 0; j < shared->count; j++) {
            if (!assignments_find(&shape->left_out, shared->items[j].name)) {
                add_missing(&shape->inputs, &(struct assignments){&shared->items[j], .count = 1});
            }
        }
        TRY(count_values(shapes, shape->inputs.count - own_count, shape));
    }
    return TC_OK;
}
