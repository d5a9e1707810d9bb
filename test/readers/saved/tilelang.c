/*
 * What each TileLang release wrote for our kernels, as `make fixtures` saved it, with a stand-in in
 * place of every library. So the readers meet real files with no Python or CUDA at hand.
 */
#include <stdlib.h>
#include <string.h>

#include "model/entry.h"
#include "readers/producers/support/descriptions.h"
#include "support/tilelang_entry.h"

/* A fat binary of one empty sm_90a cubin, which is all it takes to tell a library's target. */
#define SM_90A "{0xba55ed50, 0x100001, 48, 0, 0x1010002, 48, 0, 0, 0, 0, 0, 90, 0, 0, 0x100000, 0}"

static const char cython_for_cuda[] =
    STAND_IN_CALL "__attribute__((section(\".nv_fatbin\"), used))\n"
                  "static const uint32_t fatbin[] = " SM_90A ";\n";

/* Its blob is laid out as lib/abi/ffi/blob.c says, with that fat binary and no kernel. */
static const char tvm_ffi[] = STAND_IN_FFI_MAIN
    "const struct __attribute__((packed)) {\n"
    "    uint64_t size, row_count, rows[2], child_count, kind_size;\n"
    "    char kind[4];\n"
    "    uint64_t payload_size, format_size, kernel_count, image_size;\n"
    "    uint32_t image[16];\n"
    "} __tvm_ffi__library_bin = {140, 2, {0, 0}, 0, 4, \"cuda\", 88, 0, 0, 64, " SM_90A "};\n";

/* What the host code imports tells how it is called, so a stand-in must import the same. */
static const char *imports_like(const char *entry)
{
    static const char *const telling[] = {"TVMFFIEnvTensorAlloc", "TVMBackendAllocWorkspace"};
    const char *source = read_file(format("%s/host_kernel.cu", entry), NULL);
    const char *imports = "";
    for (size_t i = 0; i < COUNT_OF(telling); i++) {
        if (strstr(source, format(" = %s(", telling[i]))) {
            imports = format("%sextern char %s[];\nvoid *import_%zu = %s;\n", imports, telling[i],
                             i, telling[i]);
        }
    }
    return imports;
}

static bool is_tvm_ffi_entry(const char *entry)
{
    return strstr(entry, "-tvm_ffi/") != NULL;
}

static const char *stand_in_source(const char *entry)
{
    if (is_tvm_ffi_entry(entry)) {
        return format("%s%s", tvm_ffi, imports_like(entry));
    }
    const char *source = find_files(format("%s/*kernel.cu", entry))[0];
    return strstr(read_file(source, NULL), "__global__") ? cython_for_cuda : STAND_IN_CALL;
}

static void complete_entry(const char *entry)
{
    /* Kernels that differ only in their code must not become one, so each holds its key. */
    const char *source =
        format("%sconst char key[] = \"%s\";\n", stand_in_source(entry), basename(entry));
    const char *library =
        format("%s/%s", entry, is_tvm_ffi_entry(entry) ? "executable.so" : "kernel_lib.so");
    copy_file(compile_kernel(source), library);
    record_in_manifest(library);
}

static struct written_cache *rebuild(const char *fixture)
{
    const char *copy = scratch_path(basename(fixture));
    copy_tree(fixture, copy);
    for (const char **entry = find_tilelang_entries(copy); *entry; entry++) {
        complete_entry(*entry);
    }
    return read_written_cache(copy);
}

static const char *host_source_of(const char *path, const char *name)
{
    tc_cache *cache = open_cache(path);
    const char *binary = tc_entry_describe(only_entry(cache, name))->binary_path;
    const char *source =
        format("%.*s/host_kernel.cu", (int)(strrchr(binary, '/') - binary), binary);
    tc_close_cache(cache);
    return source;
}

static const char *signature_of(const char *path, const char *name)
{
    tc_cache *cache = open_cache(path);
    const char *signature = format("%s", tc_entry_describe(only_entry(cache, name))->signature);
    tc_close_cache(cache);
    return signature;
}

static void what_the_host_code_assumes_becomes_a_constraint(void **state)
{
    (void)state;
    const char *path = rebuild("test/fixtures/tilelang-0.1.13-tvm_ffi")->path;
    const char *source = host_source_of(path, "affine");
    replace_in_file(
        source, "  return 0;",
        "  raise(\"Assume: m % 8 == 0\");\n  raise(\"Assume: T.log2(m) > 1\");\n"
        "  raise(\"Assume: other < 4\");\n  raise(\"Assume: offset <= m\");\n  return 0;");
    assert_string_equal(strstr(signature_of(path, "affine"), "Y: "),
                        "Y: f32[m, 64] where m % 8 == 0, offset <= m");
}

static void a_parameter_yields_its_name_to_a_symbol_or_the_scratch(void **state)
{
    (void)state;
    const char *path = rebuild("test/fixtures/tilelang-0.1.16-tvm_ffi")->path;
    const char *const edits[][2] = {
        {"affine", "s/\\bm\\b/m_1/g; s/\\boffset/m/g; s/\\bBias_handle/m__handle/g"},
        {"strided_planes", "s/\\bX_handle/pitch_handle/g; s/\\bY_handle/m_handle/g"},
        {"global_scratch", "s/\\bX_handle/_scratch_handle/g"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const char *source = host_source_of(path, edits[i][0]);
        shell_output(format("sed -i '%s' '%s'", edits[i][1], source));
        record_in_manifest(source);
    }
    assert_string_equal(signature_of(path, "affine"),
                        "X: f16[m, 64], alpha: f32, m_: bf16[64], m__: i32, Y: f32[m, 64]");
    assert_string_equal(signature_of(path, "strided_planes"),
                        "pitch_: f32[b, m, 32] strides [m * pitch, pitch, 1], m_: f32[b, m, 32]");
    assert_contains(signature_of(path, "global_scratch"),
                    "_scratch_: f32[m, 32], Y: ", "workspace _scratch: ");
}

static void cythons_host_code_implies_limits(void **state)
{
    (void)state;
    const char *path = rebuild("test/fixtures/tilelang-0.1.16-cython")->path;
    const char *source = host_source_of(path, "affine");
    replace_in_file(source, "config.gridDim = dim3(", "config.gridDim = dim3(1, m, 1); // ");
    replace_in_file(source, "config.stream = ", "cudaDeviceSetLimit(0, 0); config.stream = ");
    record_in_manifest(source);
    tc_cache *cache = open_cache(path);
    assert_contains(only_entry(cache, "affine")->implied, "the grid's y of affine_kernel",
                    "at most 65535");
    assert_contains(only_entry(cache, "affine")->signature->no_capture, "L2 cache");
    tc_close_cache(cache);
}

static void an_empty_grid_is_refused_only_where_tilelang_fails_on_it(void **state)
{
    (void)state;
    tc_cache *failing = open_cache(rebuild("test/fixtures/tilelang-0.1.16-cython")->path);
    tc_cache *ignoring = open_cache(rebuild("test/fixtures/tilelang-0.1.4-cython")->path);
    assert_contains(only_entry(failing, "affine")->implied, "must be at least 1");
    assert_null(strstr(only_entry(ignoring, "affine")->implied, "must be at least 1"));
    tc_close_cache(failing);
    tc_close_cache(ignoring);
}

int main(void)
{
    const char **fixtures = find_files("test/fixtures/tilelang-*");
    assert_non_null(fixtures[0]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_the_host_code_assumes_becomes_a_constraint),
        cmocka_unit_test(a_parameter_yields_its_name_to_a_symbol_or_the_scratch),
        cmocka_unit_test(cythons_host_code_implies_limits),
        cmocka_unit_test(an_empty_grid_is_refused_only_where_tilelang_fails_on_it),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t i = 0; fixtures[i]; i++) {
        failures += run_description_tests(rebuild(fixtures[i]));
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
