/* Loading and launching from our own caches, in each ABI. */
#include <string.h>

#include "robustness/faults/operations/attempts.h"
#include "robustness/faults/operations/operations.h"
#include "robustness/faults/operations/stores.h"
#include "robustness/faults/support/system_calls.h"
#include "robustness/faults/support/trees.h"
#include "support/bundles.h"
#include "support/cubin.h"
#include "support/ffi_library.h"
#include "support/program.h"

#define SIGNATURE "x: f32[n], out y: f32[n]"
#define ARGUMENTS "f32[8] cuda 0, f32[8] cuda 0"

static const char *const abis[] = {"call", "cubin", "tvm-ffi"};
static const char *path;
static const char *key;

static void add_call(const char *name)
{
    add_gpu_probe(workplace, name, FAST_TAG, SIGNATURE, "sm_90");
}

static void add_cubin(const char *name)
{
    const tc_kernel_file file = {.path = stand_in_cubin("sm_90", "k(8, 8, 4)"),
                                 .signature = SIGNATURE,
                                 .launch = "k<<<n, 32, 100000>>>(x, y, n) cluster 2"};
    publish_file(workplace, name, TC_WRITE_NEW, file);
}

static const char *launching_ffi_library(void)
{
    const struct ffi_module module = {"cuda", "k", "3:64", "blockIdx.x", NULL};
    const char *body = "CALL(\"k\", POINTER(TENSOR(0)->data), INT(TENSOR(0)->shape[0]));";
    return ffi_library(module, body);
}

static void add_ffi(const char *name)
{
    publish(workplace, name, launching_ffi_library(), SIGNATURE);
}

static void prepare_call(void)
{
    add_call("k");
}

static void prepare_cubin(void)
{
    add_cubin("k");
}

static void prepare_fatbin(void)
{
    const tc_kernel_file file = {.path = stand_in_fatbin(),
                                 .signature = SIGNATURE,
                                 .launch = "scale<<<n, 32>>>(x, {y}, {i16(n), f16(0.5)})"};
    publish_file(workplace, "k", TC_WRITE_NEW, file);
}

/* Unlike loading, this unpacks what is compressed. */
static void check_load(void)
{
    tc_cache *cache = open_cache(workplace);
    const tc_entry *entry = only_entry(cache, "k");
    attempt(tc_check_load(entry));
    tc_close_cache(cache);
}

static void prepare_ffi(void)
{
    add_ffi("k");
}

static void prepare_export(void)
{
    const struct ffi_module module = {"cuda", "k", "", "", NULL};
    const char *body = "void *TVMFFIEnvGetStream(int, int); TVMFFIEnvGetStream(2, 0);"
                       "void *k; any ignored;"
                       "return TVMBackendGetFuncFromEnv(0, \"k\", &k) ||"
                       "    TVMFFIFunctionCall(k, 0, 0, &ignored);";
    const tc_kernel_file file = {.path = ffi_library(module, body),
                                 .signature = SIGNATURE,
                                 .launch = "main(x, (y, none), 1e-5)"};
    publish_file(workplace, "k", TC_WRITE_NEW, file);
}

static void prepare_program(void)
{
    const tc_kernel_file file = {
        .path = PROGRAM_OF({"k", stand_in_cubin("sm_90", "k(8, 4)"), NULL},
                           {"library", launching_ffi_library(), SIGNATURE}),
        .signature = SIGNATURE,
        .launch = "fill(y, u8(0), n); k<<<n // 9, 32>>>(x, f32(0.5)); library(x, y, n)",
    };
    publish_file(workplace, "k", TC_WRITE_NEW, file);
}

static void prepare_every_abi(void)
{
    add_call(abis[0]);
    add_cubin(abis[1]);
    add_ffi(abis[2]);
}

/* In a context other than the kernel's, which must be left and entered again. */
static void load_and_launch(void)
{
    tc_kernel *kernel;
    tc_cache *cache = open_cache(workplace);
    const tc_entry *entry = only_entry(cache, "k");
    fake_set_context(fake_other_context(1));
    attempt(tc_load(entry, 0, &kernel));
    for (int round = 0; round < 3; round++) {
        attempt_launch(kernel, ARGUMENTS, fake_stream(fake_primary_context(0)));
    }
    tc_close_cache(cache);
}

static void dispatch_thrice(void)
{
    tc_cache *cache = open_cache(workplace);
    fake_set_context(fake_primary_context(0));
    attempt_dispatch(cache, "k", ARGUMENTS);
    attempt_dispatch(cache, "k", ARGUMENTS);
    attempt_dispatch(cache, "k", "pointer, pointer, 4");
    tc_close_cache(cache);
}

static void prepare_variants(void)
{
    fill_store(workplace);
    path = over_older_code(workplace, "k", VECTOR);
}

static void dispatch_over_older_code(void)
{
    tc_cache *cache = attempt_open(path, 0);
    attempt_dispatch(cache, "k", "f32[4]");
    assert_int_equal(probe.tag, FAST_TAG);
    attempt_to_free(tc_close_cache(cache));
}

static void prepare_bundle(void)
{
    prepare_every_abi();
    tc_cache *cache = open_cache(workplace);
    path = pack_signed(cache);
    key = public_key("release");
    tc_close_cache(cache);
}

static void dispatch_from_bundle(void)
{
    tc_cache *cache;
    assert_ok(open_trusting(path, key, &cache));
    for (size_t i = 0; i < COUNT_OF(abis); i++) {
        attempt_dispatch(cache, abis[i], ARGUMENTS);
    }
    tc_close_cache(cache);
}

/* No fault may get round the mount's policy. */
static void load_from_noexec_mount(void)
{
    tc_cache *cache = open_cache(workplace);
    tc_cache *copying = open_cache_with(workplace, TC_OPEN_COPY_IF_NOEXEC, NULL);
    const tc_entry *refused = only_entry(cache, "k");
    pretend_noexec();
    attempt_expecting(try_load(refused, 0), TC_ERROR_UNSUPPORTED);
    attempt_dispatch(copying, "k", ARGUMENTS);
    tc_close_cache(cache);
    tc_close_cache(copying);
}

static void preload(const tc_call *calls, size_t count)
{
    tc_cache *cache = open_cache_with(workplace, TC_OPEN_PREPARED_ONLY, NULL);
    attempt(tc_preload(cache, calls, count, 0));
    for (size_t i = 0; i < COUNT_OF(abis); i++) {
        assert_ok(dispatch(cache, abis[i], ARGUMENTS));
    }
    tc_close_cache(cache);
}

static void preload_all(void)
{
    preload(NULL, 0);
}

static void preload_calls(void)
{
    struct call call = call_of(ARGUMENTS);
    const tc_call calls[] = {
        {abis[0], call.args, call.count}, {.name = abis[1]}, {.name = abis[2]}};
    preload(calls, COUNT_OF(calls));
}

/* What a refresh goes from, and to. */
static const char *old_tree;
static const char *new_tree;

static void prepare_new_revision(void)
{
    old_tree = scratch_directory();
    new_tree = scratch_directory();
    add_probe(old_tree, "k", OLD_TAG, VECTOR);
    mirror_tree(old_tree, new_tree);
    replace_with_probe(new_tree, "k", FAST_TAG, VECTOR);
    path = over_older_code(workplace, "k", VECTOR);
}

static const char *tree_of_bundle(const char *store)
{
    tc_cache *cache = open_cache(store);
    const char *bundle = pack_signed(cache);
    tc_close_cache(cache);
    return format("%.*s", (int)(basename(bundle) - bundle), bundle);
}

static void prepare_new_bundle(void)
{
    prepare_new_revision();
    old_tree = tree_of_bundle(old_tree);
    new_tree = tree_of_bundle(new_tree);
    path = format("%s/kernels.tcb", workplace);
    key = public_key("release");
}

static void count_change(const char *name, tc_status status, const char *problem, void *count)
{
    (void)name;
    (void)problem;
    *(int *)count += status == TC_OK;
}

static void refresh_with(uint32_t flags)
{
    tc_cache *cache;
    tc_options options = TC_OPTIONS_INIT;
    options.flags = flags;
    options.trusted_keys = key;
    mirror_tree(old_tree, workplace);
    assert_ok(tc_open_cache(path, &options, &cache));
    assert_ok(try_load(only_entry(cache, "k"), 0));
    mirror_tree(new_tree, workplace);

    int changes = 0;
    begin_attempt();
    if (!end_attempt(tc_refresh(cache, count_change, &changes), TC_OK, "tc_refresh")) {
        assert_runs(dispatch(cache, "k", "f32[4]"), OLD_TAG);
        assert_ok(tc_refresh(cache, count_change, &changes));
    }
    assert_int_equal(changes, 1);
    assert_runs(dispatch(cache, "k", "f32[4]"), FAST_TAG);
    tc_close_cache(cache);
}

static void refresh(void)
{
    refresh_with(0);
}

static void refresh_prepared(void)
{
    refresh_with(TC_OPEN_PREPARED_ONLY);
}

static void prepare_collected(void)
{
    prepare_new_revision();
    collect_old_revisions(new_tree);
}

static void catch_up_with_collector(void)
{
    mirror_tree(old_tree, workplace);
    tc_cache *cache = open_cache(path);
    only_entry(cache, "k");
    mirror_tree(new_tree, workplace);
    attempt_dispatch(cache, "k", "f32[4]");
    assert_int_equal(probe.tag, FAST_TAG);
    tc_close_cache(cache);
}

const struct operation running_operations[] = {
    {"load and launch call", prepare_call, .run = load_and_launch},
    {"load and launch cubin", prepare_cubin, .run = load_and_launch},
    {"load and launch a fat binary", prepare_fatbin, .run = load_and_launch},
    {"check a compressed fat binary", prepare_fatbin, .run = check_load},
    {"load and launch tvm-ffi", prepare_ffi, .run = load_and_launch},
    {"load and launch a tvm-ffi export", prepare_export, .run = load_and_launch},
    {"load and launch a program", prepare_program, .run = load_and_launch},
    {"load from a noexec mount", prepare_call, .run = load_from_noexec_mount},
    {"dispatch call", prepare_call, .run = dispatch_thrice},
    {"dispatch cubin", prepare_cubin, .run = dispatch_thrice},
    {"dispatch tvm-ffi", prepare_ffi, .run = dispatch_thrice},
    {"dispatch over older code", prepare_variants, .run = dispatch_over_older_code},
    {"dispatch from a signed bundle", prepare_bundle, .run = dispatch_from_bundle},
    {"dispatch after a collection", prepare_collected, .run = catch_up_with_collector},
    {"preload everything", prepare_every_abi, .run = preload_all},
    {"preload calls", prepare_every_abi, .run = preload_calls},
    {"refresh", prepare_new_revision, .run = refresh},
    {"refresh and load", prepare_new_revision, .run = refresh_prepared},
    {"refresh a signed bundle", prepare_new_bundle, .run = refresh},
    {0},
};
