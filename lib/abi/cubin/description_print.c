#include <inttypes.h>

#include "abi/cubin/description.h"

static void print_axes(const struct expr *const axes[3], struct text *text)
{
    size_t count = 3;
    while (count > 1 && expr_is_number(axes[count - 1], 1)) {
        count--;
    }
    text_add(text, "%s", count > 1 ? "[" : "");
    for (size_t i = 0; i < count; i++) {
        text_add(text, "%s", i > 0 ? ", " : "");
        expr_print(axes[i], text);
    }
    text_add(text, "%s", count > 1 ? "]" : "");
}

static void print_argument(const struct kernel_argument *argument, struct text *text)
{
    if (argument->kind == ARGUMENT_WORD) {
        text_add(text, "%s", argument->name);
    } else if (argument->kind == ARGUMENT_VALUE) {
        text_add(text, "%s(", dtype_name(argument->dtype).text);
        expr_print(argument->value, text);
        text_add(text, ")");
    } else {
        text_add(text, "tensormap(%s, [", argument->tensor->info.name);
        for (int axis = 0; axis < argument->tensor->info.ndim; axis++) {
            text_add(text, "%s%" PRIu32, axis > 0 ? ", " : "", argument->box[axis]);
        }
        text_add(text, "], %d)", argument->swizzle_bytes);
    }
}

static void print_step(const struct launch_step *step, struct text *text)
{
    text_add(text, "%s<<<", step->kernel);
    print_axes(&step->extents[EXTENT_GRID], text);
    text_add(text, ", ");
    print_axes(&step->extents[EXTENT_BLOCK], text);
    if (!expr_is_number(step->extents[EXTENT_SHARED], 0)) {
        text_add(text, ", ");
        expr_print(step->extents[EXTENT_SHARED], text);
    }
    text_add(text, ">>>(");
    for (size_t i = 0; i < step->argument_count; i++) {
        text_add(text, "%s", i > 0 ? ", " : "");
        print_argument(&step->arguments[i], text);
    }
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
