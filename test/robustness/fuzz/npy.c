/* NumPy's .npy files. */
#include "../../../src/data/npy.h"
#include "../../../src/cli/memory.h"
#include "robustness/fuzz/support/target.h"

static void check_same_array(const struct array *a, const struct array *b)
{
    assert_memory_equal(&a->dtype, &b->dtype, sizeof a->dtype);
    assert_int_equal(a->ndim, b->ndim);
    for (int axis = 0; axis < a->ndim; axis++) {
        assert_int_equal(a->shape[axis], b->shape[axis]);
    }
    struct comparison comparison = {0};
    array_compare(a, b, &comparison);
    assert_int_equal(comparison.mismatches, 0);
}

static void check_saving(const struct array *array)
{
    struct npy_file saved = {0};
    struct npy_file reread = {0};
    assert_ok(npy_encode(array, &saved));
    assert_ok(npy_read(disk_write(disk_root(), "saved.npy", &saved.bytes), &reread));
    /* What NumPy itself lacks is saved as a wider type. */
    check_same_array(&reread.array, npy_has_dtype(array->dtype) ? array : &saved.array);
    npy_free(&reread);
    npy_free(&saved);
}

/* An input that starts with the header's brace is given the magic and the length that it lacks. */
static struct bytes complete(const struct bytes *input)
{
    static const char start[] = "\x93NUMPY\x01";
    const char *newline = memchr(input->data, '\n', input->size);
    if (input->data[0] != '{' || !newline) {
        return *input;
    }
    uint16_t length = (uint16_t)(newline + 1 - input->data);
    size_t size = sizeof start + sizeof length + input->size;
    char *file = arena_array(&input_arena, size, 1);
    memcpy(file, start, sizeof start);
    memcpy(file + sizeof start, &length, sizeof length);
    memcpy(file + sizeof start + sizeof length, input->data, input->size);
    return (struct bytes){file, size};
}

bool fuzz_target(const struct bytes *input)
{
    const struct bytes bytes = complete(input);
    struct npy_file file = {0};
    const char *path = disk_write(disk_root(), "input.npy", &bytes);
    bool is_sound = accepted(npy_read(path, &file), BAD_FILE);
    if (is_sound) {
        assert_true(array_summarise(&file.array).finite_count <= array_count(&file.array));
        check_saving(&file.array);
        npy_free(&file);
    }
    memory_release();
    return is_sound;
}
