/* What callers give as text: our small languages, JSON, keys, paths and names. */
#include <string.h>

#include "abi/call/prototype.h"
#include "abi/description/description.h"
#include "abi/ffi/convention.h"
#include "base/json.h"
#include "model/entry.h"
#include "model/grid.h"
#include "robustness/limits/inputs/inputs.h"
#include "support/bundles.h"

static tc_status file_signature(const char *text)
{
    return file_and_read((tc_kernel_file){.signature = text});
}

static tc_status parse_refined(const char *text, const char *refinement)
{
    struct arena arena = {0};
    const struct signature *signature;
    tc_status status = signature_parse(text, refinement, &arena, &signature);
    arena_free(&arena);
    return status;
}

static tc_status parse_signature(const char *text)
{
    return parse_refined(text, NULL);
}

static tc_status parse_refinement(const char *text)
{
    return parse_refined("x: f32[n]", text);
}

static const char *parameters(size_t count)
{
    return repeat("x#: f32[m, 64]", ", ", count);
}

static const char *symbols(size_t count)
{
    return format("where %s", repeat("s#: i64", ", ", count));
}

static const char *constraints(size_t count)
{
    return format("x: f32[n] where %s", repeat("n != #", ", ", count));
}

static const char *dimensions(size_t count)
{
    return format("x: f32[%s]", repeat("n#", ", ", count));
}

static const char *nested_functions(size_t depth)
{
    return format("x: f32[n], y: f32[%sn%s]", repeat("min(#, ", "", depth), repeat(")", "", depth));
}

static const char *long_sum(size_t depth)
{
    return format("x: f32[n%s]", repeat(" + 1", "", depth));
}

static const char *constraints_of_size(size_t size)
{
    const char *one = format("n%s != 0", repeat(" + 10000000", "", 48));
    const char *all = repeat(one, ", ", (size - 32) / (strlen(one) + 2));
    return pad(format("x: f32[n] where n > 0, %s", all), size);
}

/* The canonical form has a space after the colon. */
static const char *terse_signature(size_t canonical_size)
{
    return format("%s:f32", repeat("x", "", canonical_size - strlen(": f32")));
}

static const char *prototype_arguments(size_t count)
{
    return format("int call(%s)", repeat("const float *x#", ", ", count));
}

static tc_status parse_prototype(const char *text)
{
    static struct prototype prototype;
    return prototype_parse(text, &prototype);
}

static const char *padded_prototype(size_t size)
{
    return pad("int call(int n)", size);
}

static tc_status file_launch(const char *text)
{
    return file_and_read((tc_kernel_file){.launch = text});
}

static const char *launches(size_t count)
{
    return repeat("k<<<ceildiv(n, 256), 256>>>(x, n)", "; ", count);
}

static const char *launch_arguments(size_t count)
{
    return format("k<<<1, 1>>>(%s)", repeat("i32(n + #)", ", ", count));
}

static const char *tensor_maps(size_t count)
{
    return format("k<<<1, 1>>>(%s)", repeat("tensormap(x, [64])", ", ", count));
}

static const char *struct_members(size_t count)
{
    return format("k<<<1, 1>>>({%s})", repeat("x", ", ", count));
}

static const char *nested_structs(size_t depth)
{
    return format("k<<<1, 1>>>(%sx%s)", repeat("{", "", depth), repeat("}", "", depth));
}

static tc_status parse_launch(const char *text)
{
    struct arena arena = {0};
    const struct signature *signature;
    struct launch_description description;
    assert_ok(signature_parse("x: f32[n]", NULL, &arena, &signature));
    tc_status status = description_parse(text, DESCRIBES_CUBIN, signature, &arena, &description);
    arena_free(&arena);
    return status;
}

static const char *padded_grid(size_t size)
{
    return pad("ceildiv(n, 256)", size);
}

static tc_status substitute_grid(const char *text)
{
    tc_entry *entry = entry_new();
    const char *launch = "k<<<grid_x, 1>>>(n)";
    assert_ok(entry_set_signature(entry, "n: i32 where grid_x: i32", NULL));
    tc_status status = grid_substitute(entry, text, &launch, &(int){0});
    entry_free(entry);
    return status;
}

static const char *targets(size_t count)
{
    return repeat("sm_#0", ",", count);
}

static tc_status file_target(const char *text)
{
    return file_and_read((tc_kernel_file){.target = text});
}

static const char *nested_json(size_t depth)
{
    return format("%s1%s", repeat("{\"a\": ", "", depth), repeat("}", "", depth));
}

/* Nothing takes more memory for its size. */
static const char *empty_objects(size_t value_count)
{
    return format("{\"a\": [%s]}", repeat("{}", ",", value_count - 2));
}

static const char *json_keys(size_t count)
{
    return format("{%s}", repeat("\"key#\": 0.5", ", ", count));
}

static tc_status parse_json(const char *text)
{
    json_t *object;
    tc_status status = json_parse_object(text, strlen(text), &object);
    json_decref(object);
    return status;
}

static const char *long_config(size_t size)
{
    return format("{\"a\":\"%s\"}", pad("", size - strlen("{\"a\":\"\"}")));
}

static tc_status file_config(const char *text)
{
    return file_and_read((tc_kernel_file){.config = text});
}

static const char *keys(size_t count)
{
    return repeat(public_key("release"), "\n", count);
}

static tc_status open_with_keys(const char *text)
{
    tc_cache *cache;
    tc_status status = open_trusting(KEY_FIXTURES "/saved.tcb", text, &cache);
    tc_close_cache(cache);
    return status;
}

static const char *signed_bundle(size_t signature_size)
{
    const char *path = scratch_path("saved.tcb");
    copy_file(KEY_FIXTURES "/saved.tcb", path);
    const char *signature = read_file(KEY_FIXTURES "/saved.tcb.minisig", NULL);
    write_text(format("%s.minisig", path), pad(signature, signature_size));
    return path;
}

static tc_status open_signed(const char *path)
{
    tc_cache *cache;
    tc_status status = open_trusting(path, public_key("release"), &cache);
    tc_close_cache(cache);
    return status;
}

static const char *layers(size_t count)
{
    const char *cache = scratch_path("cache");
    publish(cache, "k", any_kernel(), "");
    return repeat(cache, ":", count);
}

static const char *name_of(size_t length)
{
    return repeat("k", "", length);
}

static tc_status file_under(const char *name)
{
    tc_kernel_file file = {.path = any_kernel(), .signature = ""};
    return try_publish(scratch_path("cache"), name, TC_WRITE_NEW, file, NULL);
}

static tc_status look_for(const char *name)
{
    tc_cache *cache = open_cache_with(scratch_directory(), 0, "host");
    const tc_entry *entry;
    tc_status status = tc_lookup(cache, name, NULL, 0, &entry);
    tc_close_cache(cache);
    return status == TC_ERROR_NO_MATCH ? TC_OK : status;
}

static const char *call_values(size_t count)
{
    return format("f(%s)", repeat("#.5", ", ", count));
}

static const char *nested_tuples(size_t count)
{
    return format("f(%s%s)", repeat("(", "", count), repeat(")", "", count));
}

static tc_status parse_convention(const char *text)
{
    struct convention convention;
    return convention_parse(text, &(struct signature){0}, &convention);
}

const struct input text_inputs[] = {
    {"signature: parameters", parameters, parse_signature, 8, 128, NULL},
    {"signature: symbols", symbols, parse_signature, 4, 128, NULL},
    {"signature: constraints", constraints, parse_signature, 4, 128, NULL},
    {"signature: dimensions of a tensor", dimensions, file_signature, 0, 8, NULL},
    {"signature: nested functions", nested_functions, file_signature, 0, 64, NULL},
    {"signature: terms after the first", long_sum, parse_signature, 2, 64, NULL},
    {"signature: bytes", constraints_of_size, parse_signature, 2 * KIB, 64 * KIB, NULL},
    {"signature: canonical bytes", terse_signature, file_signature, 0, 64 * KIB, NULL},
    {"refinement: bytes", constraints_of_size, parse_refinement, 2 * KIB, 64 * KIB, NULL},
    {"prototype: arguments", prototype_arguments, parse_prototype, 8, 257, NULL},
    {"launch description: bytes", padded_prototype, file_launch, 0, 128 * KIB, NULL},
    {"launch description: launches", launches, parse_launch, 2, 64, NULL},
    {"launch description: arguments", launch_arguments, parse_launch, 8, 256, NULL},
    {"launch description: tensor maps", tensor_maps, parse_launch, 0, 32, NULL},
    {"launch description: members of structs", struct_members, parse_launch, 0, 512, NULL},
    {"launch description: nested structs", nested_structs, parse_launch, 0, 8, NULL},
    {"tvm-ffi call: values", call_values, parse_convention, 0, 192, NULL},
    {"tvm-ffi call: tuples", nested_tuples, parse_convention, 0, 16, NULL},
    {"grid: bytes", padded_grid, substitute_grid, 0, 4 * KIB, NULL},
    {"target: GPUs", targets, file_target, 0, 48, NULL},
    {"JSON: depth", nested_json, parse_json, 3, 64, NULL},
    {"JSON: values", empty_objects, parse_json, 100, 1000000, NULL},
    {"JSON: keys", json_keys, parse_json, 100, 0, NULL},
    {"config: depth", nested_json, file_config, 0, 32, NULL},
    {"config: bytes", long_config, file_config, 0, MIB, NULL},
    {"trusted keys", keys, open_with_keys, 2, 1024, NULL},
    {"signature file: bytes", signed_bundle, open_signed, 0, 16 * KIB, NULL},
    {"layers", layers, read_name, 2, 64, NULL},
    {"name to file under: bytes", name_of, file_under, 0, 200, NULL},
    {"name to look for: bytes", name_of, look_for, 0, KIB, NULL},
    {0},
};
