/* The files and directories of TileLang, Triton and BitBLAS. */
#include <string.h>
#include <unistd.h>

#include "robustness/limits/inputs/inputs.h"
#include "sources/producers/producer.h"
#include "sources/tilelang/host_code.h"
#include "sources/tilelang/launcher.h"
#include "sources/tilelang/params.h"

#define PROTOCOL "\x80\x04"

static tc_status unpickle(const struct bytes *file)
{
    struct arena arena = {0};
    struct kernel_params params;
    tc_status status = params_from_pickle(file, &arena, &params);
    arena_free(&arena);
    return status;
}

static tc_status unpickle_text(const char *text)
{
    return unpickle(&(struct bytes){(char *)text, strlen(text)});
}

static const char *opcodes(size_t count)
{
    return format(PROTOCOL "]%s.", repeat("\x94", "", count - 3));
}

static const char *stacked_values(size_t count)
{
    return format(PROTOCOL "%s].", repeat("N", "", count - 1));
}

/* One parameter, whose eight dimensions are all the same pickled object. */
static tc_status unpickle_shared_graph(const char *graph)
{
    static const char start[] = PROTOCOL "]N)\x81}(\x8c\x05"
                                         "dtype\x8c\x03"
                                         "f32\x8c\x05shape](N)\x81}\x8c\x06handleX";
    static const char end[] = "sb\x94h\0h\0h\0h\0h\0h\0h\0euba.";
    uint32_t length = (uint32_t)strlen(graph);
    struct bytes file = {scratch_memory(sizeof start + sizeof length + length + sizeof end), 0};
    char *at = mempcpy(file.data, start, sizeof start - 1);
    at = mempcpy(at, &length, sizeof length);
    at = mempcpy(at, graph, length);
    at = mempcpy(at, end, sizeof end - 1);
    file.size = (size_t)(at - file.data);
    return unpickle(&file);
}

static const char *padded_graph(size_t size)
{
    return pad("{\"root\": 0, \"nodes\": [{\"type\": \"int\", \"data\": 4}]}", size);
}

/* Each dimension of each parameter is node 7. `nodes` start at 6. */
static const char *params_graph(size_t param_count, size_t rank, const char *nodes)
{
    return format("{\"root_index\": 0, \"nodes\": [{\"type\": \"ffi.Array\", \"data\": [%s]},"
                  "{\"type\": \"ffi.Map\", \"data\": [2, 3, 4, 5]},"
                  "{\"type\": \"ffi.String\", \"data\": \"dtype\"},"
                  "{\"type\": \"ffi.String\", \"data\": \"float32\"},"
                  "{\"type\": \"ffi.String\", \"data\": \"shape\"},"
                  "{\"type\": \"ffi.Array\", \"data\": [%s]}, %s]}",
                  repeat("1", ",", param_count), repeat("7", ",", rank), nodes);
}

#define FOUR "{\"type\": \"int\", \"data\": 4}"

static const char *graph_parameters(size_t count)
{
    return params_graph(count, 2, FOUR "," FOUR);
}

static const char *chain_of_casts(size_t length)
{
    const char *nodes = FOUR;
    for (size_t node = 7; node < 7 + length; node++) {
        nodes = format("%s, {\"type\": \"Cast\", \"data\": {\"value\": %zu}}", nodes, node + 1);
    }
    return format("%s, " FOUR, nodes);
}

static const char *deep_dimension(size_t depth)
{
    return params_graph(1, 1, chain_of_casts(depth));
}

static const char *nodes_of_every_dimension(size_t count)
{
    return params_graph(128, 8, chain_of_casts(count - 1));
}

static const char *long_variable(size_t length)
{
    const char *nodes = format("{\"data\": \"%s\"}, {\"type\": \"Var\", \"data\": {\"name\": 6}}",
                               repeat("n", "", length));
    return params_graph(1, 1, nodes);
}

static tc_status read_params(const char *text)
{
    struct arena arena = {0};
    struct kernel_params params;
    tc_status status =
        params_from_json(&(struct bytes){(char *)text, strlen(text)}, &arena, &params);
    arena_free(&arena);
    return status;
}

static const char *host_lines(size_t count)
{
    return repeat("int32_t v# = ((# * 2) + 1);\nint64_t s# = ((int64_t*)strides)[0];", "\n", count);
}

static const char *spelled_bytes(size_t size)
{
    const char *line = format("int32_t v = %s;\n", repeat("1", "", KIB));
    return format("%sint32_t v = %s;\n", repeat(line, "", size / KIB), repeat("1", "", size % KIB));
}

static tc_status read_host_code(const char *source)
{
    struct arena arena = {0};
    struct host_code code;
    tc_status status =
        host_code_read(source, &(struct variables){0}, HOST_READ_CALLS, &arena, &code);
    arena_free(&arena);
    return status;
}

#define LAUNCHER_START "_function_names = ['k']\ndef call(kernels, stream=0):\n"
#define LAUNCHER_END                                                                               \
    "config.gridDimX = 1\nconfig.gridDimY = 1\nconfig.gridDimZ = 1\nconfig.blockDimX = 1\n"        \
    "config.blockDimY = 1\nconfig.blockDimZ = 1\nconfig.sharedMemBytes = 0\n"                      \
    "res = cuLaunchKernelEx(config, kernels[\"k\"])\n"

static const char *launcher_statements(size_t count)
{
    return format(LAUNCHER_START "%s" LAUNCHER_END, repeat("map#_type = 1\n", "", count - 8));
}

static const char *launcher_statement_bytes(size_t size)
{
    return format(LAUNCHER_START "m_type = %s\n" LAUNCHER_END, repeat("1", "", size - 9));
}

static tc_status read_launcher(const char *source)
{
    struct arena arena = {0};
    struct launcher launcher;
    tc_status status = launcher_read(source, &arena, &launcher);
    json_decref(launcher.map_fields);
    arena_free(&arena);
    return status;
}

static tc_status describe_folder(const char *path)
{
    struct arena arena = {0};
    struct folder folder = {path, "key", .arena = &arena};
    assert_ok(os_list(path, &arena, &folder.files));
    tc_entry *entry = entry_new();
    tc_status status = producer_of(&folder)->describe(&folder, entry);
    entry_free(entry);
    arena_free(&arena);
    return status;
}

/* It is instrumented, which is refused, and so its binary is not looked at. */
#define TRITON_MEMBERS                                                                             \
    "\"name\": \"k\", \"num_warps\": 1, \"num_ctas\": 1, \"shared\": 0, "                          \
    "\"instrumentation_mode\": \"any\""

static const char *write_triton_entry(const char *path, const char *arguments)
{
    write_text(format("%s/__grp__k.json", path), "{}");
    write_text(format("%s/k.json", path), "{" TRITON_MEMBERS "}");
    write_text(format("%s/k.cubin", path), path);
    write_text(format("%s/k.ttir", path), format("tt.func public @k(%s) {\n}\n", arguments));
    return path;
}

static const char *ir_arguments(size_t count)
{
    const char *argument = "%x#: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc(\"x#\")";
    return write_triton_entry(scratch_directory(), repeat(argument, ", ", count));
}

static const char *ir_name(size_t length)
{
    const char *argument = format("%%x: i32 loc(\"%s\")", repeat("x", "", length));
    return write_triton_entry(scratch_directory(), argument);
}

static const char *ir_bytes(size_t size)
{
    const char *path = write_triton_entry(scratch_directory(), "");
    assert_int_equal(truncate(format("%s/k.ttir", path), (off_t)size), 0);
    return path;
}

static const char *members_of_size(size_t size)
{
    return pad(format("{%s}", repeat("\"key#\": 0", ", ", size / 16)), size);
}

static const char *triton_metadata(size_t size)
{
    const char *path = write_triton_entry(scratch_directory(), "");
    const char *members = repeat("\"key#\": 0", ", ", size / 32);
    write_text(format("%s/k.json", path), pad(format("{" TRITON_MEMBERS ", %s}", members), size));
    return path;
}

static const char *bitblas_config(size_t size)
{
    const char *path = scratch_directory();
    write_text(format("%s/mapping.json", path),
               "{\"operator_type\": \"Matmul\", \"config_type\": \"MatmulConfig\"}");
    write_text(format("%s/MatmulConfig.json", path), members_of_size(size));
    write_text(format("%s/source.cu", path), "");
    return path;
}

static const char *entries_in_a_tree(size_t count)
{
    const char *root = scratch_directory();
    for (size_t i = 0; i < count; i++) {
        write_triton_entry(format("%s/%zu", root, i), "");
    }
    return root;
}

static const char *links_to_the_root(size_t count)
{
    const char *root = entries_in_a_tree(1);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(symlink(".", format("%s/link%zu", root, i)), 0);
    }
    return root;
}

static const char *deep_entry(size_t depth)
{
    const char *root = scratch_directory();
    write_triton_entry(format("%s%s", root, repeat("/d", "", depth)), "");
    return root;
}

static void keep_message(tc_log_level level, const char *message, void *kept)
{
    (void)level;
    *(const char **)kept = format("%s", message);
}

/* A walk goes on past what is too deep, and says so in the log. */
static tc_status search_tree(const char *root)
{
    const char *message = "";
    tc_options options = {sizeof options, .log = keep_message, .log_context = &message};
    tc_cache *cache;
    assert_ok(tc_open_cache(root, &options, &cache));
    size_t count = count_entries(cache, "k");
    tc_close_cache(cache);
    return count > 0 ? TC_OK : fail(TC_ERROR_NO_MATCH, "%s", message);
}

const struct input producer_inputs[] = {
    {"pickle: opcodes", opcodes, unpickle_text, 200, 200000, NULL},
    {"pickle: values on the stack", stacked_values, unpickle_text, 20, 1024, NULL},
    {"pickle: bytes of a graph used 8 times", padded_graph, unpickle_shared_graph, KIB, MIB / 2,
     "4194304"},
    {"params: parameters", graph_parameters, read_params, 8, 128, NULL},
    {"params: depth of a dimension", deep_dimension, read_params, 0, 64, NULL},
    {"params: nodes of each of 1,024 dimensions", nodes_of_every_dimension, read_params, 2, 64,
     "65536"},
    {"params: bytes of a variable's name", long_variable, read_params, 0, KIB, NULL},
    {"host code: lines", host_lines, read_host_code, 500, 0, NULL},
    {"host code: bytes of expressions", spelled_bytes, read_host_code, 4 * KIB, 16 * MIB, NULL},
    {"launcher: statements", launcher_statements, read_launcher, 100, 65536, NULL},
    {"launcher: bytes of a statement", launcher_statement_bytes, read_launcher, 0, 16 * KIB, NULL},
    {"Triton IR: arguments", ir_arguments, describe_folder, 8, 128, NULL},
    {"Triton IR: bytes of an argument's name", ir_name, describe_folder, 0, KIB, NULL},
    {"Triton IR: bytes", ir_bytes, describe_folder, 16 * KIB, 64 * MIB, NULL},
    {"Triton metadata: bytes", triton_metadata, describe_folder, KIB, MIB, NULL},
    {"BitBLAS config: bytes", bitblas_config, describe_folder, KIB, MIB, NULL},
    {"directory tree: entries", entries_in_a_tree, search_tree, 100, 0, NULL},
    {"directory tree: links to its root", links_to_the_root, search_tree, 100, 0, NULL},
    {"directory tree: depth", deep_entry, search_tree, 0, 16, "16 directories down"},
    {0},
};
