/* Lists of shapes: CSV in any dialect and encoding, JSON, and a server's record. */
#include "../../../src/cli/memory.h"
#include "../../../src/cli/values.h"
#include "../../../src/shapes/shape_list.h"
#include "robustness/fuzz/support/target.h"

#define SIGNATURE                                                                                  \
    "x: f32[m, n] strides [s, 1], optional bias: f16[n], out y: f32*, alpha: f32, k: u64"

void __wrap_shape_list_note(const char *message);

/* The real one prints, and remembers the message for good. */
void __wrap_shape_list_note(const char *message)
{
    assert_string_not_equal(message, "");
}

static void check_shape(const struct shape *shape)
{
    assert_contains(shape->origin, "shapes:");
    for (size_t i = 0; i < shape->inputs.count; i++) {
        const struct assignment *input = &shape->inputs.items[i];
        assert_ptr_equal(assignments_find(&shape->inputs, input->name), input);
        int64_t integer;
        double real;
        accepted(assignment_integer(input, TC_I64, &integer), BAD_TEXT);
        accepted(assignment_real(input, &real), BAD_TEXT);
    }
}

bool fuzz_target(const struct bytes *input)
{
    tc_entry *entry = entry_new();
    assert_ok(entry_set_signature(entry, SIGNATURE, NULL));
    entry->info = (tc_entry_info){.name = "scale", .id = "", .signature = SIGNATURE};
    struct entries entries = {0};
    entries_add(&entries, entry);

    const struct shape_list list = {
        .path = disk_write(disk_root(), "shapes", input),
        .name = "scale",
        .entries = &entries,
        .shared = &(struct assignments){0},
    };
    struct shapes shapes = {0};
    bool is_sound = accepted(shape_list_read(&list, &shapes), BAD_TEXT | BAD_FILE | NO_MATCH);
    if (is_sound) {
        assert_in_range(shapes.count, 1, MAX_SHAPES);
        check_shape(&shapes.items[0]);
        check_shape(&shapes.items[shapes.count - 1]);
    } else {
        assert_contains(tc_last_error(), "shapes");
    }
    entry_free(entry);
    release_kept_json();
    memory_release();
    return is_sound;
}
