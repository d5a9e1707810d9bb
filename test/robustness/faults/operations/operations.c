#include "robustness/faults/operations/operations.h"

#include <string.h>

#include "robustness/faults/support/trees.h"

const char *workplace;

static struct {
    const struct operation *operation;
    const char *original;
    const char *old_parts[MAX_PARTS];
    const char *new_parts[MAX_PARTS];
} writer;

static void outline(const char *directory, const char *parts[MAX_PARTS])
{
    for (size_t i = 0; i < MAX_PARTS; i++) {
        parts[i] = "";
    }
    writer.operation->outline(directory, parts);
}

void set_up_operation(const struct operation *operation)
{
    workplace = scratch_directory();
    operation->prepare();
    if (operation->outline) {
        writer.operation = operation;
        writer.original = scratch_directory();
        mirror_tree(workplace, writer.original);
        outline(workplace, writer.old_parts);
        assert_int_equal(rehearse((struct script){.run = operation->run}), 0);
        outline(workplace, writer.new_parts);
        restore_workplace();
    }
}

void restore_workplace(void)
{
    mirror_tree(writer.original, workplace);
}

static void assert_state(const char *directory, const char *const old_parts[MAX_PARTS])
{
    const char *parts[MAX_PARTS];
    outline(directory, parts);
    for (size_t i = 0; i < MAX_PARTS; i++) {
        if (strcmp(parts[i], old_parts[i]) != 0 && strcmp(parts[i], writer.new_parts[i]) != 0) {
            fail_test("the state is\n%s\nand should be\n%s\nor\n%s", parts[i], old_parts[i],
                      writer.new_parts[i]);
        }
    }
}

void assert_old_or_new(const char *directory)
{
    assert_state(directory, writer.old_parts);
}

void assert_new(const char *directory)
{
    assert_state(directory, writer.new_parts);
}
