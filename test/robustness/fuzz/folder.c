/*
 * One entry of a producer's cache, with a file for each part: Triton's IR and metadata, BitBLAS's
 * configs and wrappers, and TileLang's manifests, launchers and autotuner files.
 */
#include <unistd.h>

#include "robustness/fuzz/support/library_image.h"
#include "robustness/fuzz/support/store.h"
#include "robustness/fuzz/support/target.h"
#include "sources/triton/ir_body.h"

/* The part for a library holds only its symbols. */
static void write_part(const struct part *part)
{
    struct bytes bytes = part->bytes;
    if (ends_with(part->name, ".so")) {
        bytes = library_image(part->bytes.data, &part->bytes);
    }
    disk_write(disk_root(), part->name, &bytes);
}

/* Only an import goes on to the body of Triton's IR. */
static void read_ir_body(const struct bytes *ir)
{
    struct ir_function function;
    struct ir_body body;
    if (ir && ir_read_function(ir->data, &input_arena, &function) == TC_OK) {
        assert_ok(ir_read_body(ir->data, &function, &body));
        assert_in_range(body.grid_axis_count, 0, GRID_AXES);
    }
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i].name[0] != '\0') {
            write_part(&parts.items[i]);
        }
    }
    read_ir_body(find_part(&parts, "add.ttir"));
    tc_cache *cache = open_for_hopper(disk_root(), NULL, BAD_FILE);
    bool is_listed = cache && check_cache(cache, UNSUPPORTED)[0] != '\0';
    if (cache && !is_listed) {
        accepted(tc_verify(cache, NULL, NULL), BAD_FILE); /* which says why */
    }
    tc_close_cache(cache);
    for (size_t i = 0; i < parts.count; i++) {
        unlink(path_in(disk_root(), parts.items[i].name));
    }
    return is_listed;
}
