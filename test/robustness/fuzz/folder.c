/*
 * One entry of a producer's cache, with a file for each part: Triton's IR and metadata, BitBLAS's
 * configs and wrappers, and TileLang's manifests, launchers and autotuner files. The part "note" is
 * what Triton's autotuner leaves in a folder beside it. With "signature" and "grid", it is
 * imported.
 */
#include <sys/stat.h>
#include <tilecache/write.h>

#include "robustness/fuzz/support/library_image.h"
#include "robustness/fuzz/support/store.h"
#include "robustness/fuzz/support/target.h"
#include "sources/triton/ir_body.h"

/* The part for a library holds only its symbols. */
static void write_part(const char *folder, const struct part *part)
{
    struct bytes bytes = part->bytes;
    if (ends_with(part->name, ".so")) {
        bytes = library_image(part->bytes.data, &part->bytes);
    }
    disk_write(folder, part->name, &bytes);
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

static const char *new_folder(const char *name)
{
    const char *path = path_in(disk_root(), name);
    assert_int_equal(mkdir(path, 0700), 0);
    return path;
}

static tc_status import_entry(const tc_entry *entry, void *refinement)
{
    tc_change *change;
    assert_ok(tc_begin_change(path_in(disk_root(), ".ours"), "k", TC_WRITE_NEW, &change));
    accepted(tc_change_add_entry(change, entry, refinement, NULL), BAD_FILE | BAD_TEXT);
    tc_free_change(change);
    return TC_OK;
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    disk_clear();
    const char *folder = new_folder("entry");
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i].name[0] != '\0') {
            write_part(folder, &parts.items[i]);
        }
    }
    if (find_part(&parts, "note")) {
        disk_write(new_folder("note"), "add.autotune.json", find_part(&parts, "note"));
    }
    read_ir_body(find_part(&parts, "add.ttir"));
    tc_cache *cache = open_for_hopper(disk_root(), NULL, BAD_FILE);
    bool is_listed = cache && check_cache(cache, UNSUPPORTED)[0] != '\0';
    if (cache && !is_listed) {
        accepted(tc_verify(cache, NULL, NULL), BAD_FILE); /* which says why */
    }
    tc_refinement refinement = TC_REFINEMENT_INIT;
    refinement.signature = part_text(&parts, "signature");
    refinement.grid = part_text(&parts, "grid");
    if (is_listed && refinement.grid) {
        accepted(tc_list(cache, NULL, import_entry, &refinement), UNSUPPORTED);
    }
    tc_close_cache(cache);
    return is_listed;
}
