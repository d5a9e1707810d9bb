#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "abi/description/description.h"
#include "base/c_locale.h"

static void print_list(const struct expr *const *items, size_t count, struct text *text)
{
    text_add(text, "[");
    for (size_t i = 0; i < count; i++) {
        text_add(text, "%s", i > 0 ? ", " : "");
        expr_print(items[i], text);
    }
    text_add(text, "]");
}

static void print_axes(const struct expr *const axes[3], struct text *text)
{
    size_t count = 3;
    while (count > 1 && expr_is_number(axes[count - 1], 1)) {
        count--;
    }
    if (count > 1) {
        print_list(axes, count, text);
    } else {
        expr_print(axes[0], text);
    }
}

/* With the fewest digits that give the same bits. */
static void print_real(const struct kernel_argument *real, struct text *text)
{
    char digits[32];
    double value = dtype_decode_real(real->dtype, real->bits);
    locale_t locale = c_locale_enter();
    for (int precision = 1; precision <= DBL_DECIMAL_DIG; precision++) {
        int64_t bits = 0;
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (dtype_encode_real(real->dtype, strtod(digits, NULL), &bits) && bits == real->bits) {
            break;
        }
    }
    c_locale_leave(locale);
    text_add(text, "%s", digits);
}

static void print_offset(const struct kernel_argument *address, struct text *text)
{
    text_add(text, "at(%s, ", address->name);
    expr_print(address->value, text);
    text_add(text, ")");
}

static void print_tensor_map(const struct kernel_argument *map, struct text *text)
{
    const struct param *tensor = map->tensor;
    text_add(text, "tensormap(");
    if (map->value) {
        print_offset(map, text);
        text_add(text, ": %s", dtype_name(tensor->info.dtype).text);
        print_list(tensor->shape, (size_t)tensor->info.ndim, text);
        text_add(text, " strides ");
        print_list(tensor->strides, (size_t)tensor->info.ndim, text);
    } else {
        text_add(text, "%s", map->name);
    }
    for (int axis = 0; axis < tensor->info.ndim; axis++) {
        text_add(text, ", %s%" PRIu32, axis == 0 ? "[" : "", map->box[axis]);
    }
    text_add(text, "], %d)", map->swizzle_bytes);
}

static void print_argument(const struct kernel_argument *argument, struct text *text);

static void print_arguments(const struct kernel_argument *arguments, size_t count,
                            struct text *text)
{
    for (size_t i = 0; i < count; i++) {
        text_add(text, "%s", i > 0 ? ", " : "");
        print_argument(&arguments[i], text);
    }
}

static void print_argument(const struct kernel_argument *argument, struct text *text)
{
    if (argument->kind == ARGUMENT_WORD) {
        text_add(text, "%s", argument->name);
    } else if (argument->kind == ARGUMENT_STRUCT) {
        text_add(text, "{");
        print_arguments(argument->members, argument->member_count, text);
        text_add(text, "}");
    } else if (argument->kind == ARGUMENT_OFFSET) {
        print_offset(argument, text);
    } else if (argument->kind == ARGUMENT_TENSOR_MAP) {
        print_tensor_map(argument, text);
    } else {
        text_add(text, "%s(", dtype_name(argument->dtype).text);
        if (argument->value) {
            expr_print(argument->value, text);
        } else {
            print_real(argument, text);
        }
        text_add(text, ")");
    }
}

static void print_geometry(const struct launch_step *step, struct text *text)
{
    text_add(text, "<<<");
    print_axes(&step->extents[EXTENT_GRID], text);
    text_add(text, ", ");
    print_axes(&step->extents[EXTENT_BLOCK], text);
    if (!expr_is_number(step->extents[EXTENT_SHARED], 0)) {
        text_add(text, ", ");
        expr_print(step->extents[EXTENT_SHARED], text);
    }
    text_add(text, ">>>");
}

static void print_step(const struct launch_step *step, struct text *text)
{
    text_add(text, "%s", step->kernel);
    if (!step->is_call) {
        print_geometry(step, text);
    }
    text_add(text, "(");
    print_arguments(step->arguments, step->argument_count, text);
    text_add(text, ")");
    if (step->has_cluster) {
        text_add(text, " cluster ");
        print_axes(&step->extents[EXTENT_CLUSTER], text);
    }
    text_add(text, "%s%s", step->is_cooperative ? " cooperative" : "",
             step->is_programmatic ? " programmatic" : "");
}

const char *description_print(const struct launch_description *description, struct arena *arena)
{
    struct text text = {0};
    for (size_t i = 0; i < description->step_count; i++) {
        text_separate(&text, "; ");
        print_step(&description->steps[i], &text);
    }
    return text_finish(&text, arena);
}
