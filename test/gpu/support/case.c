/*
 * Beside DIRECTORY/cache, which any producer may have written, test/readers/producers/cases.py
 * saves each case as DIRECTORY/cases/NAME.json:
 *
 *     kernel       a name or @key in that cache
 *     args         for each parameter an integer, a real, null or a tensor
 *     refinement   given on import, or null
 *     grid         given on import, or null; with one, the kernel cannot run in place
 *     symbols      values by name, passed for those that the signature leaves open
 *
 * A tensor is an object:
 *
 *     role         "in", "out", "zeroed" (the kernel adds into it) or "workspace"
 *     dtype        DLPack's [code, bits]
 *     shape
 *     strides      of an input, in elements; absent if compact
 *     offset       of an input, in bytes from the start of its file
 *     file         beside the case: an input's memory, or what an output must come to hold
 *     tolerance    [absolute, relative], and then the file holds f64; else every bit must match
 */
#include "gpu/support/case.h"

#include <libgen.h>
#include <string.h>

static enum role read_role(const char *word)
{
    static const char *const words[] = {
        [ROLE_IN] = "in",
        [ROLE_OUT] = "out",
        [ROLE_ZEROED] = "zeroed",
        [ROLE_WORKSPACE] = "workspace",
    };
    for (size_t role = 0; role < COUNT_OF(words); role++) {
        if (strcmp(word, words[role]) == 0) {
            return (enum role)role;
        }
    }
    fail_test("unknown role \"%s\"", word);
}

static const int64_t *read_integers(const json_t *array)
{
    int64_t *integers = scratch_memory(TC_MAX_RANK * sizeof *integers);
    assert_in_range(json_array_size(array), 0, TC_MAX_RANK);
    for (size_t i = 0; i < json_array_size(array); i++) {
        integers[i] = json_integer_value(json_array_get(array, i));
    }
    return integers;
}

size_t count_elements(const tc_tensor *tensor)
{
    size_t count = 1;
    for (int i = 0; i < tensor->ndim; i++) {
        count *= (size_t)tensor->shape[i];
    }
    return count;
}

static struct case_tensor *read_tensor(json_t *record, const char *directory)
{
    const char *role = NULL;
    const char *file = NULL;
    int code = 0;
    int bits = 0;
    json_int_t offset = 0;
    json_t *shape = NULL;
    json_t *strides = NULL;
    json_t *tolerance = NULL;
    assert_int_equal(json_unpack(record, "{s:s, s:[ii], s:o, s?o, s?I, s?s, s?o !}", "role", &role,
                                 "dtype", &code, &bits, "shape", &shape, "strides", &strides,
                                 "offset", &offset, "file", &file, "tolerance", &tolerance),
                     0);

    struct case_tensor *result = scratch_memory(sizeof *result);
    tc_dtype dtype = {(uint8_t)code, (uint8_t)bits, 1};
    result->role = read_role(role);
    result->tensor =
        tc_cuda_tensor(NULL, 0, dtype, (int)json_array_size(shape), read_integers(shape));
    result->tensor.strides = strides ? read_integers(strides) : NULL;
    result->tensor.byte_offset = (uint64_t)offset;
    result->has_tolerance = tolerance != NULL;
    result->absolute = json_number_value(json_array_get(tolerance, 0));
    result->relative = json_number_value(json_array_get(tolerance, 1));

    size_t count = count_elements(&result->tensor);
    size_t saved_size = 0;
    result->saved = file ? read_file(format("%s/%s", directory, file), &saved_size) : NULL;
    result->size = result->role == ROLE_IN ? saved_size : count * dtype.bits / 8;
    if (result->role == ROLE_OUT || result->role == ROLE_ZEROED) {
        assert_int_equal(saved_size, tolerance ? count * sizeof(double) : result->size);
    }
    return result;
}

static tc_arg read_scalar(const json_t *value)
{
    if (json_is_integer(value)) {
        return tc_arg_int(json_integer_value(value));
    }
    if (json_is_real(value)) {
        return tc_arg_float(json_real_value(value));
    }
    assert_true(json_is_null(value));
    return tc_arg_none();
}

struct saved_case *read_case(const char *path)
{
    json_error_t error;
    json_t *record = json_load_file(path, 0, &error);
    if (!record) {
        fail_test("%s: %s", path, error.text);
    }
    const char *directory = dirname(format("%s", path));
    struct saved_case *saved = scratch_memory(sizeof *saved);
    saved->record = record;
    saved->cache = format("%s/../cache", directory);
    saved->kernel = json_string_value(json_object_get(record, "kernel"));
    saved->refinement = (tc_refinement)TC_REFINEMENT_INIT;
    saved->refinement.signature = json_string_value(json_object_get(record, "refinement"));
    saved->refinement.grid = json_string_value(json_object_get(record, "grid"));

    const json_t *args = json_object_get(record, "args");
    saved->nargs = json_array_size(args);
    assert_in_range(saved->nargs, 1, MAX_CASE_ARGS);
    for (size_t i = 0; i < saved->nargs; i++) {
        json_t *arg = json_array_get(args, i);
        if (json_is_object(arg)) {
            saved->tensors[i] = read_tensor(arg, directory);
        } else {
            saved->others[i] = read_scalar(arg);
        }
    }
    return saved;
}

int64_t case_symbol(const struct saved_case *saved, const char *name)
{
    const json_t *value = json_object_get(json_object_get(saved->record, "symbols"), name);
    if (!json_is_integer(value)) {
        fail_test("the case gives no value for the symbol %s", name);
    }
    return json_integer_value(value);
}
