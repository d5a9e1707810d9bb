/* Producers' entries, read and run in place. */
#include "robustness/faults/operations/producers.h"

#include <string.h>

#include "robustness/faults/operations/attempts.h"
#include "robustness/faults/operations/operations.h"
#include "robustness/faults/operations/stores.h"
#include "support/cubin.h"
#include "support/ffi_library.h"
#include "support/tilelang_entry.h"

#define AFFINE_ON(device) "f16[2, 64]" device ", 1.0, bf16[64]" device ", 0, f32[2, 64]" device
#define TRITON_ADD "f32[16] cuda 0, f32[16] cuda 0, f32[16] cuda 0, 16, 1, 1, 1"

static struct {
    const char *layers;
    const char *name;
    const char *args;
} subject;

/* Copies the first entry with a file that holds `text`, to the same place under `path`. */
static const char *copy_entry(const char *fixture, const char *text, const char *path)
{
    const char *cache = format("test/fixtures/%s/cache", fixture);
    const char *found = shell_output(format(
        "cd '%s' && grep -rlF '%s' * | LC_ALL=C sort | sed '1!d; s|/[^/]*$||'", cache, text));
    const char *entry = format("%.*s", (int)strcspn(found, "\n"), found);
    assert_true(entry[0] != '\0');
    copy_tree(format("%s/%s", cache, entry), format("%s/%s", path, entry));
    return format("%s/%s", path, entry);
}

static const char *with_binary(const char *entry, const char *file, const char *binary)
{
    copy_file(binary, format("%s/%s", entry, file));
    record_in_manifest(format("%s/%s", entry, file));
    return entry;
}

const char *add_tuned_tilelang_entry(const char *path)
{
    const char *entry = copy_entry("extras", "\"latency\"", path);
    return with_binary(entry, "kernel_lib.so", probe_library(FAST_TAG));
}

const char *add_triton_entry(const char *path)
{
    const char *entry = copy_entry(
        "triton-3.9.0",
        "%total: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc(\"total\"(#loc)), %n: i32 {", path);
    return with_binary(entry, "add.cubin", stand_in_cubin("sm_90a", "add(8, 8, 8, 4, 8, 8)"));
}

static void choose_subject(const char *name, const char *args)
{
    subject.layers = over_older_code(workplace, name[0] == '@' ? "k" : name, VECTOR);
    subject.name = name;
    subject.args = args;
}

static void prepare_cython(void)
{
    const char *entry = copy_entry("tilelang-0.1.16-cython", "affine_kernel", workplace);
    with_binary(entry, "kernel_lib.so", probe_library(FAST_TAG));
    choose_subject("affine", AFFINE_ON(""));
}

static void prepare_pickled(void)
{
    const char *entry = copy_entry("tilelang-0.1.5-cython", "affine_kernel", workplace);
    with_binary(entry, "kernel_lib.so", probe_library(FAST_TAG));
    choose_subject("affine", AFFINE_ON(""));
}

static void prepare_tvm_ffi(void)
{
    const struct ffi_module module = {"cuda", "affine_kernel", "3:64", "blockIdx.x", NULL};
    const char *body = "CALL(\"affine_kernel\", POINTER(TENSOR(0)->data), INT(2));";
    const char *entry = copy_entry("tilelang-0.1.16-tvm_ffi", "affine_kernel", workplace);
    with_binary(entry, "executable.so", ffi_library(module, body));
    choose_subject(format("@%s", basename(entry)), AFFINE_ON(" cuda 0"));
}

static void prepare_nvrtc(void)
{
    const char *entry = copy_entry("nvrtc", "gemm_dynamic_kernel", workplace);
    with_binary(entry, "kernel.cubin",
                stand_in_cubin("sm_90a", "gemm_dynamic_kernel(128, 128, 8, 4)"));
    choose_subject("gemm_dynamic",
                   "f16[1, 1024] cuda 0, f16[1024, 1024] cuda 0, f16[1, 1024] cuda 0");
}

static void prepare_triton(void)
{
    add_triton_entry(workplace);
    choose_subject("add", TRITON_ADD);
}

static void prepare_descriptors(void)
{
    const char *kernel =
        "host_descriptors(128, 4, 4, 8, 8, 128, 4, 4, 8, 8, 128, 4, 4, 8, 8, 4, 8, 8)";
    const char *entry = copy_entry("triton-3.9.0", "@host_descriptors", workplace);
    with_binary(entry, "host_descriptors.cubin", stand_in_cubin("sm_90a", kernel));
    choose_subject(format("@%s", basename(entry)),
                   "f16[8, 8] cuda 0, f16[8, 8] cuda 0, f16[8, 8] cuda 0, 16, 1, 1, 1");
}

static void prepare_bitblas(void)
{
    const char *entry = copy_entry("bitblas-0.1.0.post1", "\"nf4\"", workplace);
    with_binary(entry, "wrapper_compiled.so", probe_library(FAST_TAG));
    choose_subject("matmul_m1n384k256_f16xnf4", "f16[1, 256], i8[384, 128], f16[16], f16[1, 384]");
}

static void dispatch_in_place(void)
{
    tc_cache *cache = attempt_open(subject.layers, 0);
    attempt_dispatch(cache, subject.name, subject.args);
    assert_as_rehearsed(outline_name(cache, subject.name));
    tc_close_cache(cache);
}

static void prepare_listing(void)
{
    add_tuned_tilelang_entry(workplace);
    with_binary(copy_entry("extras", "gridDimX", workplace), "kernel.cubin",
                stand_in_cubin("sm_90a", "kernel(8)"));
}

/* Their host code tells of strides, scratch memory and assumptions. */
static void prepare_host_code(void)
{
    const struct ffi_module module = {"cuda", "k", "3:64", "blockIdx.x", NULL};
    const char *fixture = "tilelang-0.1.16-tvm_ffi";
    const char *strided = copy_entry(fixture, "strided_planes_kernel", workplace);
    const char *source = format("%s/host_kernel.cu", strided);
    replace_in_file(source, "  return 0;", "  raise(\"Assume: m % 8 == 0\");\n  return 0;");
    record_in_manifest(source);
    with_binary(strided, "executable.so", ffi_library(module, ""));
    with_binary(copy_entry(fixture, "global_scratch_kernel", workplace), "executable.so",
                ffi_library(module, "TVMBackendAllocWorkspace(2, 0, 1, 2, 32);"));
}

static void list(void)
{
    tc_cache *cache = open_cache(workplace);
    attempt_listing(cache);
    tc_close_cache(cache);
}

static void prepare_autotuned(void)
{
    add_triton_entry(workplace);
    write_text(format("%s/timings/add.autotune.json", workplace),
               "{\"configs_timings\": [[{\"kwargs\": {\"BLOCK\": 1024}, \"num_warps\": 4, "
               "\"num_ctas\": 1, \"num_stages\": 3}, [1.0]]]}");
}

static void prepare_former_ids(void)
{
    prepare_nvrtc();
    prepare_tvm_ffi();
}

/* An id that no entry has now may be one that release 0.1 gave, so each is read as it was then. */
static void look_up_former_id(void)
{
    tc_cache *cache = open_cache(workplace);
    attempt_expecting(lookup(cache, "@0123456789ab", "f32[4]", NULL), TC_ERROR_NO_MATCH);
    tc_close_cache(cache);
}

/* Another kernel of the same name, which a fault must not hide. */
static void prepare_twins(void)
{
    const char *twin = format("%s/other/twin", workplace);
    copy_tree(add_triton_entry(workplace), twin);
    with_binary(twin, "add.cubin", stand_in_cubin("sm_90a", "add(8, 8, 8, 4, 8, 8)"));
    choose_subject("add", TRITON_ADD);
}

static void look_up_twins(void)
{
    tc_cache *cache = open_cache(subject.layers);
    attempt_expecting(lookup(cache, subject.name, subject.args, NULL), TC_ERROR_AMBIGUOUS);
    assert_as_rehearsed(tc_last_error());
    tc_close_cache(cache);
}

const struct operation producer_operations[] = {
    {"dispatch TileLang's cython", prepare_cython, .run = dispatch_in_place},
    {"dispatch TileLang's pickle", prepare_pickled, .run = dispatch_in_place},
    {"dispatch TileLang's tvm_ffi", prepare_tvm_ffi, .run = dispatch_in_place},
    {"dispatch TileLang's nvrtc", prepare_nvrtc, .run = dispatch_in_place},
    {"dispatch Triton", prepare_triton, .run = dispatch_in_place},
    {"dispatch Triton's descriptors", prepare_descriptors, .run = dispatch_in_place},
    {"dispatch BitBLAS", prepare_bitblas, .run = dispatch_in_place},
    {"list TileLang's tuned and refused", prepare_listing, .run = list},
    {"list TileLang's host code", prepare_host_code, .run = list},
    {"list Triton's autotuned", prepare_autotuned, .run = list},
    {"lookup by a former id", prepare_former_ids, .run = look_up_former_id},
    {"lookup of an ambiguous name", prepare_twins, .run = look_up_twins},
    {0},
};
