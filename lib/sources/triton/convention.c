#include "sources/triton/convention.h"

#include <inttypes.h>
#include <string.h>

#include "model/grid.h"

enum { WARP_SIZE = 32, WIDE_WARP_SIZE = 64, TMA_ALIGNMENT = 16, MAX_SWIZZLE_MODE = 3 };

/* 0 if it is absent, as what a release lacks is. */
static int64_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* A name for something of ours, which no argument has. */
static const char *spare_name(const struct triton_kernel *kernel, const char *name)
{
    while (name && ir_has_argument(&kernel->function, name)) {
        name = arena_format(kernel->arena, "%s_", name);
    }
    return name ? name : "";
}

static const char *axis_symbol(const struct triton_kernel *kernel, const struct ir_argument *tensor,
                               const char *what, int axis)
{
    return spare_name(kernel, arena_format(kernel->arena, "%s_%s%d", tensor->name, what, axis));
}

static const char *scratch_name(const struct triton_kernel *kernel)
{
    return spare_name(kernel, "global_scratch");
}

struct signature_text {
    struct text params;
    struct text clauses;
};

static void declare_descriptor(const struct triton_kernel *kernel, const struct ir_argument *tensor,
                               struct signature_text *draft)
{
    for (int axis = 0; axis < tensor->rank; axis++) {
        text_add(&draft->params, "%s%s", axis == 0 ? "[" : ", ",
                 axis_symbol(kernel, tensor, "dim", axis));
    }
    text_add(&draft->params, "] strides [");
    for (int axis = 0; axis + 1 < tensor->rank; axis++) {
        const char *stride = axis_symbol(kernel, tensor, "stride", axis);
        text_add(&draft->params, "%s, ", stride);
        text_add(&draft->clauses, ", %s: i64, %s %% %d == 0", stride, stride,
                 TMA_ALIGNMENT * 8 / dtype_bits(tensor->dtype));
    }
    text_add(&draft->params, "1]");
}

static void declare_pointer(const struct ir_argument *pointer, struct signature_text *draft)
{
    int64_t element_size = dtype_bits(pointer->dtype) / 8;
    int64_t alignment = pointer->divisor > element_size ? pointer->divisor : element_size;
    text_add(&draft->params, "*");
    if (alignment != GPU_ALIGNMENT) {
        text_add(&draft->params, " align %" PRId64, alignment);
    }
}

static void declare(const struct triton_kernel *kernel, const struct ir_argument *argument,
                    struct signature_text *draft)
{
    text_separate(&draft->params, ", ");
    text_add(&draft->params, "%s: %s", argument->name,
             argument->kind == IR_UNKNOWN ? "void*" : dtype_name(argument->dtype).text);
    if (argument->kind == IR_POINTER) {
        declare_pointer(argument, draft);
    } else if (argument->kind == IR_DESCRIPTOR) {
        declare_descriptor(kernel, argument, draft);
    } else if (argument->kind == IR_SCALAR && argument->divisor > 1) {
        text_add(&draft->clauses, ", %s %% %" PRId64 " == 0", argument->name, argument->divisor);
    }
}

/* Each block of each cell of the grid gets a piece. */
static void declare_scratch(const struct triton_kernel *kernel, struct signature_text *draft)
{
    int64_t size = number_in(kernel->metadata, "global_scratch_size");
    int64_t blocks = number_in(kernel->metadata, "num_ctas");
    int64_t alignment = number_in(kernel->metadata, "global_scratch_align");
    if (size == 0) {
        return;
    }
    text_separate(&draft->params, ", ");
    text_add(&draft->params, "workspace %s: u8[%s * %s * %s", scratch_name(kernel), grid_symbols[0],
             grid_symbols[1], grid_symbols[2]);
    if (blocks > 1) {
        text_add(&draft->params, " * %" PRId64, blocks);
    }
    text_add(&draft->params, " * %" PRId64 "] align %" PRId64, size, alignment);
}

const char *triton_signature(const struct triton_kernel *kernel)
{
    struct signature_text draft = {0};
    for (size_t i = 0; i < kernel->function.count; i++) {
        declare(kernel, &kernel->function.arguments[i], &draft);
    }
    declare_scratch(kernel, &draft);
    text_add(&draft.params, " where %s: i32, %s: i32, %s: i32%s", grid_symbols[0], grid_symbols[1],
             grid_symbols[2], text_view(&draft.clauses));
    draft.params.failed |= draft.clauses.failed;
    text_free(&draft.clauses);
    const char *signature = text_finish(&draft.params, kernel->arena);
    return kernel->arena->failed ? NULL : signature;
}

static tc_status check_tensor_map(const json_t *map, const struct ir_argument *tensor)
{
    const char *problem = NULL;
    int64_t swizzle = number_in(map, "swizzle");
    if (!map) {
        problem = "has no tensor map on record";
    } else if (json_is_true(json_object_get(map, "fp4_padded"))) {
        problem = "holds padded fp4";
    } else if (json_is_true(json_object_get(map, "is_im2col"))) {
        problem = "is an im2col one";
    } else if (swizzle < 0 || swizzle > MAX_SWIZZLE_MODE) {
        problem = "has an unknown swizzle";
    } else if (json_array_size(json_object_get(map, "block_size")) != (size_t)tensor->rank ||
               number_in(map, "elem_size") != dtype_bits(tensor->dtype) / 8) {
        problem = "differs between the IR and the metadata";
    }
    if (problem) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "its tensor descriptor %s %s; pass a pointer, and make the descriptor in the "
                    "kernel with tl.make_tensor_descriptor",
                    tensor->name, problem);
    }
    return TC_OK;
}

static void pass_descriptor(const struct triton_kernel *kernel, const struct ir_argument *tensor,
                            const json_t *map, struct text *text)
{
    static const int swizzle_bytes[MAX_SWIZZLE_MODE + 1] = {0, 32, 64, 128};
    const json_t *box = json_object_get(map, "block_size");
    text_add(text, "tensormap(%s, ", tensor->name);
    for (size_t axis = 0; axis < json_array_size(box); axis++) {
        text_add(text, "%s%" PRId64, axis == 0 ? "[" : ", ",
                 (int64_t)json_integer_value(json_array_get(box, axis)));
    }
    text_add(text, "], %d)", swizzle_bytes[number_in(map, "swizzle")]);
    for (int axis = 0; axis < tensor->rank; axis++) {
        text_add(text, ", %s", axis_symbol(kernel, tensor, "dim", axis));
    }
    for (int axis = 0; axis + 1 < tensor->rank; axis++) {
        text_add(text, ", %s", axis_symbol(kernel, tensor, "stride", axis));
    }
    text_add(text, ", i64(1)");
}

static tc_status pass_arguments(const struct triton_kernel *kernel, struct text *text)
{
    const json_t *maps = json_object_get(kernel->metadata, "tensordesc_meta");
    size_t map_count = 0;
    for (size_t i = 0; i < kernel->function.count; i++) {
        const struct ir_argument *argument = &kernel->function.arguments[i];
        text_separate(text, ", ");
        if (argument->kind != IR_DESCRIPTOR) {
            text_add(text, "%s", argument->name);
            continue;
        }
        const json_t *map = json_array_get(maps, map_count++);
        TRY(check_tensor_map(map, argument));
        pass_descriptor(kernel, argument, map, text);
    }
    return TC_OK;
}

/*
 * A release that records the size of a kind of scratch passes a pointer to it, needed or not. For
 * HIP, older releases pass one to global scratch with no record, and only the code shows it.
 */
static void pass_hidden_pointers(const struct triton_kernel *kernel, struct text *text)
{
    size_t profile_count = json_object_get(kernel->metadata, "profile_scratch_size") ? 1 : 0;
    if (json_object_get(kernel->metadata, "global_scratch_size") ||
        kernel->hip_param_count > kernel->function.count + profile_count) {
        bool is_needed = number_in(kernel->metadata, "global_scratch_size") != 0;
        text_separate(text, ", ");
        text_add(text, "%s", is_needed ? scratch_name(kernel) : "null");
    }
    if (profile_count > 0) {
        text_separate(text, ", ");
        text_add(text, "null");
    }
}

/* Newer releases lay a cluster's blocks out along x; older ones say how. */
static int64_t cluster_extent(const json_t *metadata, size_t axis)
{
    const json_t *dims = json_object_get(metadata, "cluster_dims");
    int64_t blocks = number_in(metadata, "num_ctas");
    if (blocks > 1 && dims) {
        return json_integer_value(json_array_get(dims, axis));
    }
    return axis == 0 ? blocks : 1;
}

static int64_t warp_size(const json_t *metadata)
{
    int64_t size = number_in(json_object_get(metadata, "target"), "warp_size");
    return size == WIDE_WARP_SIZE ? WIDE_WARP_SIZE : WARP_SIZE;
}

static void add_geometry(const json_t *metadata, struct text *text)
{
    for (size_t axis = 0; axis < GRID_AXES; axis++) {
        text_add(text, "%s%s", axis == 0 ? "<<<[" : ", ", grid_symbols[axis]);
        if (cluster_extent(metadata, axis) != 1) {
            text_add(text, " * %" PRId64, cluster_extent(metadata, axis));
        }
    }
    text_add(text, "], %" PRId64 ", %" PRId64 ">>>",
             warp_size(metadata) * number_in(metadata, "num_warps"), number_in(metadata, "shared"));
}

static void add_attributes(const json_t *metadata, struct text *text)
{
    if (number_in(metadata, "num_ctas") > 1) {
        text_add(text, " cluster [%" PRId64 ", %" PRId64 ", %" PRId64 "]",
                 cluster_extent(metadata, 0), cluster_extent(metadata, 1),
                 cluster_extent(metadata, 2));
    }
    if (json_is_true(json_object_get(metadata, "launch_cooperative_grid"))) {
        text_add(text, " cooperative");
    }
    if (json_is_true(json_object_get(metadata, "launch_pdl"))) {
        text_add(text, " programmatic");
    }
}

static bool is_within(const json_t *value, int64_t least)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= INT32_MAX;
}

static const char *find_malformed(const json_t *metadata)
{
    const char *name = json_get_string(metadata, "name");
    if (!name || token_of(name).kind != TOKEN_WORD || !token_is(token_of(name), name)) {
        return "name";
    }
    static const struct {
        const char *key;
        int64_t least;
    } numbers[] = {{"num_warps", 1}, {"num_ctas", 1}, {"shared", 0}};
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        if (!is_within(json_object_get(metadata, numbers[i].key), numbers[i].least)) {
            return numbers[i].key;
        }
    }
    for (size_t axis = 0; axis < GRID_AXES; axis++) {
        if (cluster_extent(metadata, axis) < 1) {
            return "cluster_dims";
        }
    }
    return NULL;
}

static tc_status check_launchable(const struct triton_kernel *kernel)
{
    const char *malformed = find_malformed(kernel->metadata);
    const char *instrument = json_get_string(kernel->metadata, "instrumentation_mode");
    if (malformed) {
        return fail(TC_ERROR_CORRUPT, "its metadata's \"%s\" is missing or malformed", malformed);
    }
    if (kernel->function.mystery) {
        return fail(TC_ERROR_UNSUPPORTED, "libtilecache does not know %s",
                    kernel->function.mystery);
    }
    if ((instrument && instrument[0]) || number_in(kernel->metadata, "profile_scratch_size") != 0) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it is instrumented for a profiler or a sanitizer, which needs Triton at run "
                    "time; compile it again without");
    }
    return TC_OK;
}

tc_status triton_launch(const struct triton_kernel *kernel, const char **launch)
{
    struct text arguments = {0};
    tc_status status = check_launchable(kernel);
    if (status == TC_OK) {
        status = pass_arguments(kernel, &arguments);
    }
    if (status == TC_OK) {
        struct text text = {0};
        pass_hidden_pointers(kernel, &arguments);
        text_add(&text, "%s", json_get_string(kernel->metadata, "name"));
        add_geometry(kernel->metadata, &text);
        text_add(&text, "(%s)", text_view(&arguments));
        add_attributes(kernel->metadata, &text);
        text.failed |= arguments.failed;
        *launch = text_finish(&text, kernel->arena);
        status = arena_status(kernel->arena);
    }
    text_free(&arguments);
    return status;
}
