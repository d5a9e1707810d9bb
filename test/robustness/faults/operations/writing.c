/* Everything that changes a cache or writes a bundle. Each can be run again from any state. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "robustness/faults/operations/operations.h"
#include "robustness/faults/operations/producers.h"
#include "robustness/faults/operations/stores.h"
#include "robustness/faults/support/trees.h"
#include "support/bundles.h"
#include "support/cubin.h"
#include "support/program.h"

static const char *path;
static const char *origin;
static struct variants variants;
static tc_signer signer;

static void outline_names(const char *directory, const char *parts[MAX_PARTS])
{
    if (file_exists(cache_in(directory))) {
        tc_cache *cache = open_cache(cache_in(directory));
        parts[0] = outline_name(cache, "k");
        parts[1] = outline_name(cache, "other");
        tc_close_cache(cache);
    }
}

static void outline_sound_cache(const char *directory, const char *parts[MAX_PARTS])
{
    outline_names(directory, parts);
    if (file_exists(cache_in(directory))) {
        assert_ok(verify(cache_in(directory)));
    }
}

/* ---- Publishing and importing ---- */

static void prepare_nothing(void)
{
    path = cache_in(workplace);
    variants = make_variants();
}

static void prepare_old_code(void)
{
    prepare_nothing();
    add_probe(path, "k", OLD_TAG, VECTOR);
}

static void commit_and_free(tc_change *change)
{
    attempt(tc_commit_change(change, NULL));
    attempt_to_free(tc_free_change(change));
}

static void publish_both_variants(void)
{
    tc_change *change;
    char id[TC_ID_SIZE];
    attempt(tc_begin_change(path, "k", TC_WRITE_REPLACE, &change));
    attempt(tc_change_add_file(change, &variants.fast, id));
    attempt(tc_change_measure(change, id, &variants.timing));
    attempt(tc_change_add_file(change, &variants.slow, id));
    attempt(tc_change_set_default(change, id));
    commit_and_free(change);
}

static void prepare_variants(void)
{
    prepare_nothing();
    fill_store(path);
}

/* The index is left two ahead, so it is still ahead of the next revision. */
static void prepare_lost_revisions(void)
{
    prepare_old_code();
    replace_with_probe(path, "k", SLOW_TAG, VECTOR);
    replace_with_probe(path, "k", LOWER_TAG, VECTOR);
    assert_int_equal(unlink(find_file(format("%s/names/*/2.json", path))), 0);
    assert_int_equal(unlink(find_file(format("%s/names/*/3.json", path))), 0);
}

static void append_and_measure(void)
{
    tc_change *change;
    char id[TC_ID_SIZE];
    tc_measurement timing = variants.timing;
    timing.latency_ns *= 2;
    attempt(tc_begin_change(path, "k", TC_WRITE_APPEND, &change));
    attempt(tc_change_add_file(change, &variants.fast, id));
    attempt(tc_change_measure(change, id, &timing));
    timing.point_size = 0;
    attempt(tc_change_measure(change, id, &timing));
    commit_and_free(change);
}

static tc_kernel_file program;

static void prepare_program(void)
{
    prepare_old_code();
    program = (tc_kernel_file)TC_KERNEL_FILE_INIT;
    program.path = PROGRAM_OF({"k", stand_in_cubin("sm_90", "k(8, 4)"), NULL});
    program.signature = VECTOR;
    program.launch = "fill(x, u8(0), n); k<<<n // 9, 32>>>(x, f32(0.5))";
}

static void publish_program(void)
{
    tc_change *change;
    attempt(tc_begin_change(path, "k", TC_WRITE_REPLACE, &change));
    attempt(tc_change_add_file(change, &program, NULL));
    commit_and_free(change);
}

static void prepare_triton(void)
{
    prepare_old_code();
    origin = add_triton_entry(scratch_directory());
}

static void prepare_tilelang(void)
{
    prepare_old_code();
    origin = add_tuned_tilelang_entry(scratch_directory());
}

static void import(const tc_refinement *refinement)
{
    tc_change *change;
    tc_cache *cache = open_cache(origin);
    const tc_entry *entry = only_entry(cache, NULL);
    attempt(tc_begin_change(path, "other", TC_WRITE_NEW, &change));
    attempt(tc_change_add_entry(change, entry, refinement, NULL));
    commit_and_free(change);
    tc_close_cache(cache);
}

static void import_refined(void)
{
    tc_refinement refinement = TC_REFINEMENT_INIT;
    refinement.signature = "x: f32[n], y: f32[n], out total: f32[n]";
    refinement.grid = "ceildiv(n, 1024)";
    refinement.config = "{\"BLOCK\": 1024}";
    import(&refinement);
}

static void import_as_it_is(void)
{
    import(NULL);
}

static void roll_back(void)
{
    attempt(tc_rollback(path, "k", 1, NULL));
}

/* ---- Packing ---- */

static const char *bundle_in(const char *directory)
{
    return format("%s/kernels.tcb", directory);
}

static void prepare_old_bundle(void)
{
    origin = new_cache();
    signer = release_signer();
    path = bundle_in(workplace);
    add_probe(origin, "other", OLD_TAG, VECTOR);
    tc_cache *cache = open_cache(origin);
    assert_ok(tc_write_bundle(path, list_entries(cache, NULL), 1, &signer, NULL));
    tc_close_cache(cache);
    fill_store(origin);
}

static void pack(void)
{
    tc_cache *cache = open_cache(origin);
    const tc_entry **entries = list_entries(cache, NULL);
    attempt(tc_write_bundle(path, entries, 3, &signer, NULL));
    tc_close_cache(cache);
}

static const char *hash_of_file(const char *file)
{
    size_t size;
    const char *bytes = read_file(file, &size);
    const struct hash hash = hash_of(bytes, size);
    char *digits = scratch_memory(HASH_TEXT_SIZE);
    hash_format(&hash, digits);
    return digits;
}

/* Two files cannot change at once. Readers refuse a bundle beside another's signature. */
static void outline_bundle(const char *directory, const char *parts[MAX_PARTS])
{
    parts[0] = hash_of_file(bundle_in(directory));
    parts[1] = hash_of_file(format("%s.minisig", bundle_in(directory)));
}

/* ---- Repairing and collecting ---- */

static void prepare_damage(void)
{
    prepare_variants();
    tc_cache *cache = open_cache(path);
    flip_byte(tc_entry_describe(list_entries(cache, "k")[0])->binary_path, 0);
    tc_close_cache(cache);

    /* Only the index can say what this name held. */
    add_probe(path, "other", OLD_TAG, VECTOR);
    flip_byte(find_file(format("%s/names/other-*/1.json", path)), 100);
}

static void repair(void)
{
    attempt(tc_repair(path, NULL, NULL));
    assert_ok(verify(path));
}

static void prepare_garbage(void)
{
    const char *leftover = format("%s/.staging/leftover", cache_in(workplace));
    prepare_variants();
    write_text(format("%s/.tuning/builds/log", path), "built");
    write_text(leftover, "abandoned");
    assert_int_equal(utimensat(AT_FDCWD, leftover, (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0);
}

static void collect_with(uint32_t flags, size_t objects_left)
{
    tc_gc_options options = TC_GC_OPTIONS_INIT;
    options.flags = TC_GC_BY_AGE | flags;
    attempt(tc_gc(path, &options, NULL));

    /* Whatever a passing fault made it spare goes next time. */
    assert_ok(tc_gc(path, &options, NULL));
    const char **objects = find_files(format("%s/objects/*/*", path));
    size_t count = 0;
    for (; objects[count]; count++) {
        assert_lacks(objects[count], ".aside");
    }
    assert_int_equal(count, objects_left);
    assert_null(find_files(format("%s/.tuning*", path))[0]);
}

/* Two records, two binaries and a source stay. */
static void collect(void)
{
    collect_with(0, 5);
}

static void evict(void)
{
    collect_with(TC_GC_EVICT, 0);
}

/* The old revision comes back whole, even from aside, or not at all. */
static void outline_collection(const char *directory, const char *parts[MAX_PARTS])
{
    static const char *copy;
    outline_sound_cache(directory, parts);
    copy = copy ? copy : scratch_directory();
    mirror_tree(cache_in(directory), copy);
    tc_status status = tc_rollback(copy, "k", 1, NULL);
    if (status != TC_OK) {
        assert_error(status, TC_ERROR_NO_MATCH, "collected");
    }
    assert_ok(verify(copy));
}

const struct operation writing_operations[] = {
    {"publish to a new cache", prepare_nothing, publish_both_variants, outline_sound_cache},
    {"publish a replacement", prepare_old_code, publish_both_variants, outline_sound_cache},
    {"publish over lost revisions", prepare_lost_revisions, publish_both_variants, outline_names},
    {"publish a measurement", prepare_variants, append_and_measure, outline_sound_cache},
    {"publish a program", prepare_program, publish_program, outline_sound_cache},
    {"import from Triton", prepare_triton, import_refined, outline_sound_cache},
    {"import from TileLang", prepare_tilelang, import_as_it_is, outline_sound_cache},
    {"rollback", prepare_variants, roll_back, outline_sound_cache},
    {"pack", prepare_old_bundle, pack, outline_bundle},
    {"repair", prepare_damage, repair, outline_names},
    {"gc of old revisions", prepare_garbage, collect, outline_collection},
    {"gc that evicts", prepare_garbage, evict, outline_collection},
    {0},
};
