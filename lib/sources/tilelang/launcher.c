#include "sources/tilelang/launcher.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define LAUNCH_CALL "cuLaunchKernelEx(config, kernels[\""
#define KERNEL_LIST "_function_names = "

enum { MAX_STATEMENTS = 65536, MAX_STATEMENT_LENGTH = 16384 };

/* Checks of errors, settings that loading makes, and a window in the L2 cache, for speed alone. */
static const char *const idle_statements[] = {
    "if res != CUresult.CUDA_SUCCESS:",
    "raise RuntimeError(",
    "from cuda.bindings.driver import ",
    "res = cuKernelSetAttribute(",
    "config.hStream = stream",
    "config.numAttrs = num_attrs",
    "config.attrs = attrs",
    "num_attrs = 1",
    "attrs = [CUlaunchAttribute()]",
    "attrs[0].id = CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION",
    "stream_attribute",
    "res, init_persisting_l2_cache_size = ",
    "res = cuCtxSetLimit(CUlimit.CU_LIMIT_PERSISTING_L2_CACHE_SIZE,",
    "res = cuStreamSetAttribute(stream, CUstreamAttrID.CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,",
    "res = cuCtxResetPersistingL2Cache(",
    NULL,
};

static const char *const map_fields[] = {
    "_type",           "_tensorRank", "_globalAddress", "_globalDim",   "_globalStride", "_boxDim",
    "_elementStrides", "_interleave", "_swizzle",       "_l2Promotion", "_oobFill",      NULL,
};

static const char *const extent_names[EXTENT_COUNT] = {
    [EXTENT_GRID] = "config.gridDimX",         "config.gridDimY",  "config.gridDimZ",
    [EXTENT_BLOCK] = "config.blockDimX",       "config.blockDimY", "config.blockDimZ",
    [EXTENT_SHARED] = "config.sharedMemBytes",
};

struct reader {
    struct launcher *launcher;
    struct arena *arena;
    struct python_launch next; /* being filled in */
};

/* The length up to the first of the marks that lies outside all brackets, or to the end. */
static size_t length_before(const char *text, const char *marks)
{
    size_t length = 0;
    for (int64_t depth = 0; text[length] != '\0'; length++) {
        if (depth == 0 && strchr(marks, text[length])) {
            break;
        }
        depth += (text[length] == '(' || text[length] == '[') -
                 (text[length] == ')' || text[length] == ']');
    }
    return length;
}

static char *trimmed_copy(const char *text, size_t length, struct arena *arena)
{
    while (length > 0 && strchr(BLANKS, text[length - 1])) {
        length--;
    }
    return arena_substring(arena, text, length);
}

struct python_list python_split(const char *text, struct arena *arena)
{
    struct python_list list = {0};
    text += text[0] == '(' || text[0] == '[';
    /* One too many is enough to be refused. */
    while (list.count <= MAX_CALL_ARGUMENTS + 2) {
        text += strspn(text, BLANKS);
        size_t length = length_before(text, ",)]");
        if (length == 0) {
            break;
        }
        list.items = arena_grow(arena, list.items, list.count, sizeof *list.items);
        const char *item = trimmed_copy(text, length, arena);
        if (!list.items || !item) {
            return (struct python_list){0};
        }
        list.items[list.count++] = item;
        text += length + (text[length] == ',');
    }
    return list;
}

static bool matches_any(const char *text, const char *const *patterns,
                        bool (*matches)(const char *, const char *))
{
    while (*patterns && !matches(text, *patterns)) {
        patterns++;
    }
    return *patterns != NULL;
}

static tc_status finish_launch(struct reader *reader, const char *kernel)
{
    struct launcher *launcher = reader->launcher;
    struct python_launch *launch = &reader->next;
    bool is_whole = launch->values.count == launch->types.count;
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        is_whole &= !extent_names[i] || launch->extents[i];
    }
    struct token name = token_of(kernel);
    if (!is_whole || name.kind != TOKEN_WORD) {
        return fail(TC_ERROR_UNSUPPORTED, "a launch lacks its kernel, a size or a type");
    }
    if (launcher->launch_count == MAX_CUBIN_STEPS) {
        return fail(TC_ERROR_UNSUPPORTED, "there are more than %d launches", MAX_CUBIN_STEPS);
    }
    launch->kernel = arena_substring(reader->arena, name.text, (size_t)name.length);
    launcher->launches =
        arena_grow(reader->arena, launcher->launches, launcher->launch_count, sizeof *launch);
    TRY(arena_status(reader->arena));
    launcher->launches[launcher->launch_count++] = *launch;
    *launch = (struct python_launch){0};
    return TC_OK;
}

/* Gives TC_ERROR_NO_MATCH for one that we do not know. */
static tc_status read_assignment(struct reader *reader, const char *target, const char *value)
{
    struct python_launch *launch = &reader->next;
    json_t *fields = reader->launcher->map_fields;
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        if (same_text(target, extent_names[i])) {
            launch->extents[i] = value;
            return TC_OK;
        }
    }
    if (same_text(target, "arg_values")) {
        launch->values = python_split(value, reader->arena);
    } else if (same_text(target, "arg_types")) {
        launch->types = python_split(value, reader->arena);
    } else if (same_text(target, "attrs[0].value.programmaticStreamSerializationAllowed")) {
        launch->is_programmatic = same_text(value, "1");
    } else if (starts_with(value, LAUNCH_CALL)) {
        return finish_launch(reader, value + strlen(LAUNCH_CALL));
    } else if (ends_with(target, "_lowerCorner")) {
        return fail(TC_ERROR_UNSUPPORTED, "it makes an im2col tensor map");
    } else if (matches_any(target, map_fields, ends_with) && !json_object_get(fields, target)) {
        return json_object_set_new_nocheck(fields, target, json_string_nocheck(value)) == 0
                   ? TC_OK
                   : fail_no_memory();
    } else if (!same_text(value, "CUlaunchConfig()") &&
               !starts_with(value, "cuTensorMapEncodeTiled(")) {
        return TC_ERROR_NO_MATCH;
    }
    return arena_status(reader->arena);
}

static tc_status read_statement(struct reader *reader, const char *statement)
{
    if (matches_any(statement, idle_statements, starts_with)) {
        return TC_OK;
    }
    const char *equals = strstr(statement, " = ");
    tc_status status = TC_ERROR_NO_MATCH;
    if (equals) {
        const char *target =
            arena_substring(reader->arena, statement, (size_t)(equals - statement));
        status =
            target ? read_assignment(reader, target, equals + strlen(" = ")) : fail_no_memory();
    }
    if (status == TC_ERROR_NO_MATCH) {
        struct token first = token_of(statement);
        return fail(TC_ERROR_UNSUPPORTED, "it has a statement that we do not know, at '%.*s'",
                    first.kind == TOKEN_WORD ? first.length : 0, first.text);
    }
    return status;
}

static tc_status read_body(struct reader *reader, const char *text)
{
    for (size_t count = 0; *(text += strspn(text, BLANKS)) != '\0'; count++) {
        size_t length = length_before(text, "\r\n");
        if (count == MAX_STATEMENTS || length > MAX_STATEMENT_LENGTH) {
            return fail(TC_ERROR_UNSUPPORTED, "it has over %d statements, or one of over %d bytes",
                        MAX_STATEMENTS, MAX_STATEMENT_LENGTH);
        }
        const char *statement = trimmed_copy(text, length, reader->arena);
        TRY(statement ? read_statement(reader, statement) : fail_no_memory());
        text += length;
    }
    return TC_OK;
}

tc_status launcher_read(const char *source, struct arena *arena, struct launcher *launcher)
{
    *launcher = (struct launcher){.map_fields = json_object()};
    TRY(launcher->map_fields ? TC_OK : fail_no_memory());
    const char *kernels = strstr(source, KERNEL_LIST);
    const char *heading = strstr(source, "def call(kernels,");
    if (!kernels || !heading) {
        return fail(TC_ERROR_UNSUPPORTED, "it does not list its kernels and define call()");
    }
    struct python_list params = python_split(strchr(heading, '('), arena);
    size_t kernel_count = python_split(kernels + strlen(KERNEL_LIST), arena).count;
    TRY(arena_status(arena));
    if (params.count < 2 || !starts_with(params.items[params.count - 1], "stream=")) {
        return fail(TC_ERROR_UNSUPPORTED, "its call() does not end with the stream");
    }
    launcher->params = (struct python_list){params.items + 1, params.count - 2};

    struct reader reader = {launcher, arena, {0}};
    TRY(read_body(&reader, heading + length_before(heading, "\r\n")));
    if (kernel_count == 0 || launcher->launch_count != kernel_count) {
        return fail(TC_ERROR_UNSUPPORTED, "it launches %zu of its %zu kernels",
                    launcher->launch_count, kernel_count);
    }
    return TC_OK;
}
