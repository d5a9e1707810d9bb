/* The nvrtc backend: a cubin, whose launch description we write from its launcher in Python. */
#include <inttypes.h>
#include <string.h>

#include "abi/abi.h"
#include "sources/tilelang/launcher_names.h"

struct writer {
    const struct launcher *launcher;
    const char **names; /* of the launcher's parameters */
    struct arena *arena;
    struct text text;
};

/* Python's integer operators are ours, so only the names change. The rest fails when parsed. */
static void write_expression(struct writer *writer, const char *python)
{
    for (struct token token = token_of(python); token.kind != TOKEN_END;
         token = token_of(token.text + token.length)) {
        size_t index = launcher_find_param(writer->launcher, token);
        bool is_param = index < writer->launcher->params.count && writer->names[index];
        struct token own = is_param ? token_of(writer->names[index]) : token;
        text_add(&writer->text, "%.*s%.*s", (int)(token.text - python), python, own.length,
                 own.text);
        python = token.text + token.length;
    }
}

static tc_status write_address(struct writer *writer, const char *python)
{
    struct token tensor = token_of(python);
    if (!same_text(tensor.text + tensor.length, ".data_ptr()")) {
        return fail(TC_ERROR_UNSUPPORTED, "it passes an address that is no tensor's");
    }
    const char *name = arena_substring(writer->arena, tensor.text, (size_t)tensor.length);
    write_expression(writer, name ? name : "");
    return TC_OK;
}

/* What a call such as "cuuint64_t(n + 1)" is given, or "". */
static const char *operand_of(const char *call, struct arena *arena)
{
    const char *opening = strchr(call, '(');
    struct python_list operands = python_split(opening ? opening : "", arena);
    return operands.count == 1 ? operands.items[0] : "";
}

/* -1 unless the call is given a plain number. */
static int64_t constant_of(const char *call, struct arena *arena)
{
    struct lexer lexer = lexer_start("Python", operand_of(call, arena));
    int64_t value = -1;
    bool is_plain = lexer.token.kind == TOKEN_NUMBER && lexer_peek(&lexer).kind == TOKEN_END;
    return is_plain && lexer_take_number(&lexer, &value) == TC_OK ? value : -1;
}

/* The driver lists the innermost axis first, and we list it last. */
static void write_axes(struct writer *writer, struct python_list axes, int64_t unit)
{
    for (size_t i = axes.count; i-- > 0;) {
        int64_t constant = constant_of(axes.items[i], writer->arena);
        text_add(&writer->text, "%s", i + 1 == axes.count ? "[" : ", ");
        if (constant >= 0 && constant % unit == 0) {
            text_add(&writer->text, "%" PRId64, constant / unit);
        } else {
            text_add(&writer->text, "(");
            write_expression(writer, operand_of(axes.items[i], writer->arena));
            text_add(&writer->text, unit > 1 ? ") // %" PRId64 : ")", unit);
        }
    }
    text_add(&writer->text, "]");
}

static struct python_list map_list(const struct writer *writer, const char *map, const char *field)
{
    return python_split(launcher_map_field(writer->launcher, map, field, writer->arena),
                        writer->arena);
}

static int64_t map_constant(const struct writer *writer, const char *map, const char *field)
{
    return constant_of(launcher_map_field(writer->launcher, map, field, writer->arena),
                       writer->arena);
}

static bool is_plain_map(const struct writer *writer, const char *map)
{
    struct python_list steps = map_list(writer, map, "_elementStrides");
    bool is_plain =
        map_constant(writer, map, "_interleave") == 0 && map_constant(writer, map, "_oobFill") == 0;
    for (size_t i = 0; i < steps.count; i++) {
        is_plain &= constant_of(steps.items[i], writer->arena) == 1;
    }
    return is_plain;
}

static tc_status write_map(struct writer *writer, const char *map)
{
    const tc_dtype types[] = {
        [DRIVER_MAP_U8] = TC_U8,    [DRIVER_MAP_U16] = TC_U16, [DRIVER_MAP_U32] = TC_U32,
        [DRIVER_MAP_I32] = TC_I32,  [DRIVER_MAP_U64] = TC_U64, [DRIVER_MAP_I64] = TC_I64,
        [DRIVER_MAP_F16] = TC_F16,  [DRIVER_MAP_F32] = TC_F32, [DRIVER_MAP_F64] = TC_F64,
        [DRIVER_MAP_BF16] = TC_BF16};
    int64_t type = map_constant(writer, map, "_type");
    int64_t swizzle = map_constant(writer, map, "_swizzle");
    if ((uint64_t)type >= sizeof types / sizeof types[0] ||
        (uint64_t)swizzle > DRIVER_MAP_SWIZZLE_128 || !is_plain_map(writer, map)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it makes a tensor map with an unusual type, swizzle, step or padding");
    }
    text_add(&writer->text, "tensormap(at(");
    TRY(write_address(writer,
                      launcher_map_field(writer->launcher, map, "_globalAddress", writer->arena)));
    text_add(&writer->text, ", 0): %s", dtype_name(types[type]).text);
    write_axes(writer, map_list(writer, map, "_globalDim"), 1);
    text_add(&writer->text, " strides ");
    write_axes(writer, map_list(writer, map, "_globalStride"), types[type].bits / 8);
    text_add(&writer->text, ", ");
    write_axes(writer, map_list(writer, map, "_boxDim"), 1);
    text_add(&writer->text, ", %d)", swizzle == 0 ? 0 : 16 << swizzle);
    return TC_OK;
}

static tc_status write_argument(struct writer *writer, const char *value, const char *type)
{
    if (same_text(type, "None")) {
        return write_map(writer, value);
    }
    if (same_text(type, "ctypes.c_void_p")) {
        return write_address(writer, value);
    }
    struct token first = token_of(value);
    if (first.kind == TOKEN_WORD && first.text[first.length] == '\0') {
        write_expression(writer, value);
        return TC_OK;
    }
    tc_dtype dtype;
    if (!launcher_dtype(type) || !params_parse_dtype(launcher_dtype(type), &dtype)) {
        return fail(TC_ERROR_UNSUPPORTED, "it passes a type that we do not know");
    }
    text_add(&writer->text, "%s(", dtype_name(dtype).text);
    write_expression(writer, value);
    text_add(&writer->text, ")");
    return TC_OK;
}

static tc_status write_launch(struct writer *writer, const struct python_launch *launch)
{
    static const char *const marks[EXTENT_COUNT] = {
        [EXTENT_GRID] = "<<<[", ", ", ", ", [EXTENT_BLOCK] = "], [", ", ", ", ",
        [EXTENT_SHARED] = "], "};
    text_separate(&writer->text, "; ");
    text_add(&writer->text, "%s", launch->kernel);
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        if (marks[i]) {
            text_add(&writer->text, "%s", marks[i]);
            write_expression(writer, launch->extents[i]);
        }
    }
    text_add(&writer->text, ">>>(");
    for (size_t i = 0; i < launch->values.count; i++) {
        text_add(&writer->text, "%s", i > 0 ? ", " : "");
        TRY(write_argument(writer, launch->values.items[i], launch->types.items[i]));
        TRY(writer->text.length > MAX_LAUNCH_TEXT ? entry_check_launch(writer->text.data) : TC_OK);
    }
    text_add(&writer->text, ")%s", launch->is_programmatic ? " programmatic" : "");
    return TC_OK;
}

/* TileLang's launcher forgets both, so that such a kernel traps or gives wrong results. */
static tc_status check_needs_plain_launch(const char *source)
{
    static const char *const cluster_calls[] = {"tl::cluster_", "_cluster(", "multicast", "_2sm"};
    if (strstr(source, "this_grid()") || strstr(source, "sync_grid(")) {
        return fail(TC_ERROR_UNSUPPORTED, "it leaves out that the launch must be cooperative");
    }
    for (size_t i = 0; i < sizeof cluster_calls / sizeof cluster_calls[0]; i++) {
        if (strstr(source, cluster_calls[i]) && !strstr(source, "__cluster_dims__")) {
            return fail(TC_ERROR_UNSUPPORTED, "it leaves out the size of the kernel's clusters");
        }
    }
    return TC_OK;
}

static tc_status describe_launches(const struct launcher *launcher, struct tilelang_files *files,
                                   tc_entry *entry)
{
    struct writer writer = {launcher, .arena = files->arena};
    TRY(check_needs_plain_launch(files->device_source.data));
    TRY(launcher_name_params(launcher, files, &writer.names));
    TRY(params_to_signature(&files->params, entry));
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < launcher->launch_count; i++) {
        status = write_launch(&writer, &launcher->launches[i]);
    }
    const char *launch = text_finish(&writer.text, files->arena);
    TRY(arena_status(files->arena));
    return status == TC_OK ? abi_describe(entry, &files->binary, launch) : status;
}

tc_status describe_nvrtc_entry(struct tilelang_files *files, tc_entry *entry)
{
    if (files->is_read_as_formerly) {
        return refuse_nvrtc_entry(files, "release 0.1 did not read it", entry);
    }
    const struct variables recorded = files->params.variables;
    struct launcher launcher;
    tc_status status = launcher_read(files->host_source.data, files->arena, &launcher);
    if (status == TC_OK) {
        status = describe_launches(&launcher, files, entry);
    }
    json_decref(launcher.map_fields);
    if (status == TC_ERROR_UNSUPPORTED || status == TC_ERROR_ARGUMENT) {
        files->params.variables = recorded;
        return refuse_nvrtc_entry(files, tc_last_error(), entry);
    }
    entry->info.assumed = COMPACT_STRIDES_ASSUMED;
    entry->may_have_former_id = true;
    return status;
}
