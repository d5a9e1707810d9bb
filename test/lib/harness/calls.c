#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "model/dtype.h"

enum { MAX_ARGS = 32, MAX_AXES = 2 * TC_MAX_RANK };

static bool take(const char **text, const char *word)
{
    *text += strspn(*text, " ");
    if (strncmp(*text, word, strlen(word)) != 0) {
        return false;
    }
    *text += strlen(word);
    return true;
}

static int64_t take_integer(const char **text)
{
    char *end;
    int64_t value = strtoll(*text, &end, 10);
    if (end == *text) {
        fail_test("expected an integer at \"%s\"", *text);
    }
    *text = end;
    return value;
}

static const int64_t *take_axes(const char **text, int32_t *count)
{
    int64_t *axes = scratch_memory(MAX_AXES * sizeof *axes);
    assert_true(take(text, "["));
    for (*count = 0; !take(text, "]"); (*count)++) {
        assert_true(*count < MAX_AXES);
        axes[*count] = take_integer(text);
        take(text, ",");
    }
    return axes;
}

static void *take_memory(const char **text)
{
    if (take(text, "null")) {
        return NULL;
    }
    char *memory = scratch_memory(CALL_MEMORY_SIZE);
    return take(text, "+") ? memory + take_integer(text) : memory;
}

static tc_device take_device(const char **text)
{
    if (take(text, "cuda")) {
        return (tc_device){TC_DEVICE_CUDA, (int32_t)take_integer(text)};
    }
    if (take(text, "managed")) {
        return (tc_device){TC_DEVICE_CUDA_MANAGED, (int32_t)take_integer(text)};
    }
    return (tc_device){take(text, "pinned") ? TC_DEVICE_CUDA_PINNED : TC_DEVICE_HOST, 0};
}

static tc_arg take_tensor(const char **text)
{
    tc_tensor *tensor = scratch_memory(sizeof *tensor);
    size_t length = strcspn(*text, "[");
    if (!dtype_parse(*text, length, &tensor->dtype)) {
        fail_test("expected an argument at \"%s\"", *text);
    }
    *text += length;
    tensor->shape = take_axes(text, &tensor->ndim);
    tensor->data = take_memory(text);
    if (take(text, "strides")) {
        int32_t count;
        tensor->strides = take_axes(text, &count);
        assert_int_equal(count, tensor->ndim);
    }
    if (take(text, "byte_offset")) {
        tensor->byte_offset = (uint64_t)take_integer(text);
    }
    tensor->device = take_device(text);
    return tc_arg_tensor(tensor);
}

static tc_arg take_arg(const char **text)
{
    if (take(text, "none")) {
        return tc_arg_none();
    }
    if (take(text, "pointer")) {
        return tc_arg_pointer(take_memory(text));
    }
    if (take(text, "workspace")) {
        size_t size = (size_t)take_integer(text);
        return tc_arg_workspace(take_memory(text), size);
    }
    size_t digit_count = strspn(*text, "-0123456789");
    if (digit_count == 0) {
        return take_tensor(text);
    }
    if ((*text)[digit_count] != '.') {
        return tc_arg_int(take_integer(text));
    }
    char *end;
    double real = strtod(*text, &end);
    *text = end;
    return tc_arg_float(real);
}

struct call call_of(const char *text)
{
    struct call call = {scratch_memory(MAX_ARGS * sizeof(tc_arg)), 0};
    while (*text != '\0') {
        assert_true(call.count < MAX_ARGS);
        call.args[call.count++] = take_arg(&text);
        if (!take(&text, ",") && *text != '\0') {
            fail_test("expected a comma at \"%s\"", text);
        }
    }
    return call;
}

void *memory_of(struct call call, size_t index)
{
    const tc_arg *arg = &call.args[index];
    return arg->kind == TC_ARG_TENSOR ? arg->value.tensor->data : arg->value.pointer;
}

tc_status launch(tc_kernel *kernel, const char *args)
{
    struct call call = call_of(args);
    return tc_launch(kernel, call.args, call.count, NULL);
}

tc_status lookup(tc_cache *cache, const char *name, const char *args, const tc_entry **entry)
{
    struct call call = call_of(args);
    const tc_entry *unwanted;
    return tc_lookup(cache, name, call.args, call.count, entry ? entry : &unwanted);
}

tc_status dispatch(tc_cache *cache, const char *name, const char *args)
{
    struct call call = call_of(args);
    return tc_dispatch(cache, name, call.args, call.count, NULL);
}

const char *chosen_id(tc_cache *cache, const char *name, const char *args)
{
    const tc_entry *entry = NULL;
    assert_ok(lookup(cache, name, args, &entry));
    return tc_entry_describe(entry)->id;
}
