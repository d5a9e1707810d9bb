/*
 * Usage: write_sample DIRECTORY
 *
 * Writes a cache and a signed bundle that use every part of the format, and what they hold.
 */
#include <stdio.h>
#include <string.h>

#include "compat/sample/sample.h"
#include "compat/support/facts.h"
#include "lib/harness/harness.h"
#include "support/bundles.h"
#include "support/cubin.h"
#include "support/ffi_library.h"
#include "support/tilelang_entry.h"

#define TILELANG_ENTRY "test/fixtures/tilelang-0.1.9-cython/cache/*/kernels/270e48*"

static const char *file_scale(const char *cache, const char *name, tc_write_mode mode, int factor,
                              const char *signature)
{
    const char *source = scratch_path("scale.txt");
    write_text(source, format("y = %d · x", factor));
    const tc_kernel_file file = {
        .path = scale_kernel(factor),
        .signature = signature,
        .source_path = source,
        .config = format("{\"factor\": %d, \"note\": [0.5, \"é\", null, true]}", factor),
    };
    return publish_file(cache, name, mode, file);
}

static void write_history(const char *cache)
{
    file_scale(cache, "scale", TC_WRITE_NEW, BUGGY, SCALE_SIGNATURE);
    file_scale(cache, "scale", TC_WRITE_REPLACE, FIXED, SCALE_SIGNATURE);
    file_scale(cache, "scale", TC_WRITE_APPEND, FIXED_FOR_FOUR, SCALE_SIGNATURE " where n == 4");
    file_scale(cache, "scale", TC_WRITE_REPLACE, REGRETTED, SCALE_SIGNATURE);
    assert_ok(tc_rollback(cache, "scale", TC_ROLLBACK_PREVIOUS, NULL));

    file_scale(cache, "removed", TC_WRITE_NEW, BUGGY, SCALE_SIGNATURE);
    commit(begin_change(cache, "removed", TC_WRITE_REPLACE));
}

static void measure(tc_change *change, const char *id, const char *model, int64_t n, int64_t time)
{
    const int64_t point[] = {n, n};
    const tc_measurement measurement = {
        sizeof measurement,
        .gpu_model = model,
        .target = "sm_90",
        .point = point,
        .point_size = 2,
        .latency_ns = time,
        .details = "{\"spread\": 0.25}",
    };
    assert_ok(tc_change_measure(change, id, &measurement));
}

/* Each of the three wins in one way: at a small shape, at a large one, or as the default. */
static void write_tuned(const char *cache)
{
    const char *cubin = stand_in_cubin("sm_90", "scale(8, 8, 4)");
    const char *ids[3];
    for (int i = 0; i < 3; i++) {
        const int block = 64 << i;
        const tc_kernel_file file = {
            .path = cubin,
            .signature = SCALE_SIGNATURE,
            .launch = format("scale<<<ceildiv(n, %d), %d>>>(x, y, n)", block, block),
            .config = format("{\"block\": %d}", block),
        };
        ids[i] = publish_file(cache, "tuned", TC_WRITE_APPEND, file);
    }
    tc_change *change = begin_change(cache, "tuned", TC_WRITE_APPEND);
    measure(change, ids[0], "NVIDIA H200", 16, 1000);
    measure(change, ids[0], "NVIDIA H200", 65536, 9000);
    measure(change, ids[1], "NVIDIA H200", 16, 2000);
    measure(change, ids[1], "NVIDIA H200", 65536, 8000);
    assert_ok(tc_change_set_default(change, ids[2]));
    commit(change);
}

static void write_every_syntax(const char *cache)
{
    const tc_kernel_file tiles = {
        .path = stand_in_cubin("sm_90a", "first(128, 8, 8, 2) second(8, 8, 1)"),
        .signature = "A: bf16[m, 64] strides [s, 1] align 128 wide, optional bias: f8e4m3[m + 1], "
                     "packed: i4[min(m, 8), 32], zeroed out C: f16x2[m], inout state: void*, "
                     "zeroed workspace w: f32[max(m // 2, 1)], alpha: f16, causal: bool "
                     "where s: i64, m % 16 == 0, m != 48, (m - 1) * 2 <= 4096",
        .launch = "first<<<[m, 4], [32, 4], m * 64>>>(tensormap(A, [16, 64], 128), null, "
                  "i64(m * s), alpha) cluster [2, 1] programmatic; "
                  "second<<<1, 32>>>(C, w, causal) cooperative",
    };
    publish_file(cache, "tiles", TC_WRITE_NEW, tiles);

    const struct ffi_module module = {"cuda", "k", "3:64", "blockIdx.x", NULL};
    const char *body = "CALL(\"k\", POINTER(TENSOR(0)->data), INT(TENSOR(0)->shape[0]));";
    publish(cache, "ffi", ffi_library(module, body), "inout x: f32[n]");

    const tc_kernel_file wrapper = {
        .path = compile_kernel("void call(int64_t n, float *x, double a) { x[n - 1] = a; }"),
        .signature = "x: f32[n], a: f64",
        .launch = "void call(int64_t n, float *x, double a, cudaStream_t stream)",
        .target = "sm_100f,compute_80",
    };
    publish_file(cache, ODD_NAME, TC_WRITE_NEW, wrapper);
}

/* It has what only a producer's entry has: a producer, a key and assumptions. */
static void write_imported(const char *cache)
{
    const char *original = find_file(TILELANG_ENTRY);
    const char *folder = scratch_path(basename(original));
    copy_tree(original, folder);
    copy_file(compile_kernel(STAND_IN_CALL), format("%s/kernel_lib.so", folder));
    publish_entry(cache, "imported", TC_WRITE_NEW, only_entry(view(folder), NULL), NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2 || file_exists(argv[1])) {
        fputs("Give a directory that does not exist: a released sample never changes.\n", stderr);
        return 2;
    }
    const char *path = format("%s/cache", argv[1]);
    write_history(path);
    write_tuned(path);
    write_every_syntax(path);
    write_imported(path);

    tc_cache *cache = view(path);
    const char *bundle = pack_signed(cache);
    copy_file(bundle, format("%s/bundle.tcb", argv[1]));
    copy_file(format("%s.minisig", bundle), format("%s/bundle.tcb.minisig", argv[1]));

    const char *const names[] = {SAMPLE_NAMES};
    write_text(format("%s/entries.txt", argv[1]), entry_facts(cache, true));
    write_text(format("%s/history.txt", argv[1]), history_facts(cache, names));
    return 0;
}
