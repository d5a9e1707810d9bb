/* The ordinary calls fit on a server's small stacks. The figures are printed for the manual. */
#include <stdio.h>
#include <tilecache/operator.h>
#include <tilecache/sequence.h>

#include "lib/harness/harness.h"
#include "robustness/limits/support/confine.h"
#include "robustness/limits/support/entries.h"
#include "support/bundles.h"
#include "support/cubin.h"
#include "support/ffi_library.h"

enum { DEEPEST = 64, DIRECTORY_DEPTH = 300 };

/* The steps run in order, and each leaves here what later ones need. */
static struct {
    const char *path;
    const char *library;
    const char *ffi_library;
    const char *cubin;
    const char *signature;
    const char *producers;
    tc_cache *cache;
} scene;

static void add(void *context)
{
    (void)context;
    publish(scene.path, "k", scene.library, scene.signature);
    publish(scene.path, "ffi", scene.ffi_library, "x: f32[n]");
    tc_kernel_file cubin = {
        .path = scene.cubin, .signature = "x: f32[n]", .launch = "k<<<n, 1>>>(x)"};
    publish_file(scene.path, "cubin", TC_WRITE_NEW, cubin);
}

static void open_and_look_up(void *context)
{
    (void)context;
    const tc_entry *entry;
    scene.cache = open_cache_with(scene.path, TC_OPEN_RECORD_SHAPES, NULL);
    assert_ok(lookup(scene.cache, "k", "f32[1], f32[1]", &entry));
    assert_status(lookup(scene.cache, "k", "f32[1], f32[2]", &entry), TC_ERROR_NO_MATCH);
    assert_ok(tc_save_shapes(scene.cache, scratch_path("shapes")));
    assert_ok(tc_refresh(scene.cache, NULL, NULL));
}

static void dispatch_each(void *context)
{
    (void)context;
    assert_ok(dispatch(scene.cache, "k", "f32[1], f32[1]"));
    assert_ok(dispatch(scene.cache, "ffi", "f32[1]"));
    assert_ok(dispatch(scene.cache, "cubin", "f32[1] cuda 0"));
}

static void run_a_sequence_and_an_operator(void *context)
{
    (void)context;
    struct call step = call_of("f32[1] cuda 0");
    tc_sequence *sequence;
    assert_ok(tc_new_sequence(scene.cache, &sequence));
    assert_ok(tc_sequence_set(sequence, 0, "cubin", step.args, step.count));
    assert_ok(tc_sequence_launch(sequence, NULL));
    tc_free_sequence(sequence);
    struct call call = call_of("f32[1], f32[1]");
    assert_ok(tc_operator_run(scene.cache, "k", call.args, 1, call.args[1].value.tensor, 1,
                              tc_arg_workspace(NULL, 0), NULL));
}

static void find_gaps(void *context)
{
    (void)context;
    tc_cache *cache = open_cache_with(scene.path, 0, "host");
    tc_sweep sweep = {sizeof sweep, .signature = scene.signature, .symbol = "n", .step = 1,
                      .count = 8};
    uint64_t gaps;
    assert_ok(tc_find_gaps(cache, "k", &sweep, &gaps));
    tc_close_cache(cache);
}

static void pack_and_preload(void *context)
{
    (void)context;
    tc_cache *cache;
    assert_ok(open_trusting(pack_signed(scene.cache), public_key("release"), &cache));
    assert_ok(tc_preload(cache, &(tc_call){.name = "k"}, 1, 0));
    tc_close_cache(cache);
}

static void read_producers(void *context)
{
    (void)context;
    tc_cache *cache = open_cache(scene.producers);
    const tc_entry **entries = list_entries(cache, NULL);
    assert_int_equal(count_entries(cache, NULL), 3);
    publish_entry(scene.path, "imported", TC_WRITE_NEW, entries[0], NULL);
    tc_close_cache(cache);
}

static void keep_up(void *context)
{
    (void)context;
    assert_ok(tc_rollback(scene.path, "imported", TC_ROLLBACK_PREVIOUS, NULL));
    assert_true(collect_old_revisions(scene.path) > 0);
    assert_ok(verify(scene.path));
    assert_ok(tc_repair(scene.path, NULL, NULL));
    tc_close_cache(scene.cache);
}

static void set_the_scene(void)
{
    const char *nested = "n";
    for (int depth = 0; depth < DEEPEST; depth++) {
        nested = format("min(%d, %s)", depth + 1, nested);
    }
    scene.signature = format("x: f32[n], out y: f32[%s]", nested);
    scene.path = scratch_directory();
    for (int depth = 0; depth < DIRECTORY_DEPTH; depth++) {
        scene.path = format("%s/d", scene.path);
    }
    scene.library = compile_kernel("int call(void) { return 0; }\n");
    scene.ffi_library = ffi_library((struct ffi_module){0}, "");
    scene.cubin = stand_in_cubin("sm_90", "k(8)");
    fake_declare_kernel((struct fake_kernel){"k", {8}, 0});
    scene.producers =
        format("%s:%s:%s", copy_cython_entry(), copy_tvm_ffi_entry(), copy_triton_entry());
}

static void every_call_fits_in_the_promised_stack(void **state)
{
    (void)state;
    if (IS_SANITIZED) {
        skip_because("a sanitizer's frames are larger");
    }
    static const struct {
        const char *name;
        void (*run)(void *context);
    } steps[] = {
        {"adding", add},
        {"opening and looking up", open_and_look_up},
        {"loading and launching", dispatch_each},
        {"sequences and operators", run_a_sequence_and_an_operator},
        {"finding gaps", find_gaps},
        {"packing and preloading", pack_and_preload},
        {"reading and importing producers' entries", read_producers},
        {"rollback, gc, verify and repair", keep_up},
    };
    set_the_scene();
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        size_t size = measure_stack(steps[i].run, NULL);
        printf("%s: %zu KiB\n", steps[i].name, (size + 1023) / 1024);
        assert_in_range(size, 1, PROMISED_STACK);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_call_fits_in_the_promised_stack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
