/* A program's table, its parts and its steps. */
#include "robustness/fuzz/support/target.h"

enum { MAGIC_SIZE = 8, HEADER_SIZE = MAGIC_SIZE + sizeof(uint64_t) };

/* The header gives the table's size, which would stop most insertions and deletions there. */
static void repair_table_size(const struct bytes *file)
{
    const char *end = memmem(file->data, file->size, "]}", 2);
    if (end && end - file->data >= HEADER_SIZE && !one_in(16)) {
        uint64_t size = (uint64_t)(end + 2 - file->data) - HEADER_SIZE;
        memcpy(file->data + MAGIC_SIZE, &size, sizeof size);
    }
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    const struct bytes *file = find_part(&parts, "file");
    if (!file) {
        return false;
    }
    repair_table_size(file);
    return check_adding(file, "x: f32[n], out y: f32[n], workspace w: u8[4 * n]",
                        part_text(&parts, ""));
}
