/*
 * Writes each target's seeds to DIRECTORY/TARGET.seeds: those in TARGET.txt beside this file, and
 * those that are made from our fixtures, examples and stand-in kernels.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/elf.h"
#include "base/hash.h"
#include "base/text.h"
#include "robustness/fuzz/support/disk.h"
#include "robustness/fuzz/support/input.h"
#include "robustness/fuzz/support/store.h"
#include "support/bundles.h"
#include "support/cubin.h"
#include "support/ffi_export.h"
#include "support/ffi_library.h"
#include "support/program.h"
#include "support/test.h"
#include "support/tilelang_entry.h"

#define SEPARATOR "\n====\n"

/* So that most of a library is what we read. */
#define COMPACT                                                                                    \
    "-nostartfiles -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,--build-id=none"

#define ROW_SUMS_SIGNATURE "x: f32[rows, width], out sums: f32[rows]"
#define ADD_CONFIG(block)                                                                          \
    "{\"kwargs\": {\"BLOCK\": " #block "}, \"num_warps\": 4, \"num_ctas\": 1, \"num_stages\": 3}"
#define ADD_TIMINGS                                                                                \
    "{\"configs_timings\": [[" ADD_CONFIG(1024) ", [1.0]], [" ADD_CONFIG(64) ", Infinity]]}"

enum { MAX_SEED_SIZE = 20000 };

static const char *directory;

static struct bytes text_bytes(const char *text)
{
    return (struct bytes){(char *)text, strlen(text)};
}

static struct bytes file_bytes(const char *path)
{
    struct bytes bytes;
    bytes.data = read_file(path, &bytes.size);
    return bytes;
}

static struct bytes joined(struct bytes start, struct bytes end)
{
    struct bytes whole = {scratch_memory(start.size + end.size + 1), start.size + end.size};
    memcpy(whole.data, start.data, start.size);
    memcpy(whole.data + start.size, end.data, end.size);
    return whole;
}

static struct bytes with_part(struct bytes seed, const char *name, struct bytes part)
{
    return joined(joined(seed, text_bytes(format(PART_MARK "%s\n", name))), part);
}

/* Named by its hash, so that twins count once. */
static void save(const char *target, struct bytes seed)
{
    char digits[HASH_TEXT_SIZE];
    struct hash hash = hash_of(seed.data, seed.size);
    hash_format(&hash, digits);
    if (seed.size <= MAX_SEED_SIZE) {
        write_file(format("%s/%s.seeds/%.12s", directory, target, digits), seed.data, seed.size);
    }
}

static void save_files(const char *target, const char *pattern)
{
    for (const char **path = find_files(pattern); *path; path++) {
        save(target, file_bytes(*path));
    }
}

static void save_written_seeds(const char *path)
{
    const char *file = basename(path);
    const char *target = format("%.*s", (int)strcspn(file, "."), file);
    const char *rest = read_file(path, NULL);
    for (const char *end; (end = strstr(rest, SEPARATOR)) != NULL; rest = end + strlen(SEPARATOR)) {
        save(target, (struct bytes){(char *)rest, (size_t)(end - rest)});
    }
    save(target, (struct bytes){(char *)rest, strlen(rest) - 1});
}

/* ---- Binaries ---- */

/* An sm_90a cubin and compute_80 PTX, both empty. */
static const uint32_t fatbin[] = {
    0xba55ed50, 0x100001, 96, 0,                                 /* the header */
    0x1010002,  48,       0,  0, 0, 0, 0, 90, 0, 0, 0x100000, 0, /* the cubin's */
    0x1010001,  48,       0,  0, 0, 0, 0, 80, 0, 0, 0,        0, /* the PTX's */
};

static const char *fatbin_file(void)
{
    const char *path = scratch_path("kernel.fatbin");
    write_file(path, fatbin, sizeof fatbin);
    return path;
}

static void save_library(const char *source, const char *flags)
{
    save("elf", file_bytes(compile_kernel_with(source, format(COMPACT " %s", flags))));
}

static void save_hip_seeds(void)
{
    for (const char **file = find_files("test/fixtures/hip/*/cache/*/row_sums.hsaco"); *file;
         file++) {
        save("elf", file_bytes(*file));
    }
    const struct bytes library = file_bytes(find_file("test/fixtures/hip/*-rocm/cache/*/*.so"));
    struct elf elf;
    assert_ok(elf_parse(&library, &elf));
    struct elf_section bundle = elf_find_section(&elf, ".hip_fatbin");
    save("elf", library);
    save("elf", (struct bytes){(char *)bundle.data, bundle.size});
}

static void save_elf_seeds(void)
{
    const char *versions = scratch_path("versions");
    write_text(versions, "KERNEL_1 { global: call; };\n");
    save_library("int puts(const char *);\nint call(void) { return puts(\"\"); }\n",
                 format("-Wl,-rpath,lib,--version-script='%s'", versions));
    save_library(format(STAND_IN_CALL "int rand(void) { return 0; }\n"
                                      "__asm__(\".section .nv_fatbin; .incbin \\\"%s\\\"\");\n",
                        fatbin_file()),
                 "");
    save_library(STAND_IN_FFI_MAIN "extern char TVMBackendAllocWorkspace[];\n"
                                   "void *import = TVMBackendAllocWorkspace;\n"
                                   "static void *__tvm_set_device_packed __attribute__((used));\n",
                 "");
    save("elf",
         file_bytes(ffi_export("main", FATBIN_90A(".lrodata") "TVMFFIEnvGetStream(2, 0);",
                               format(COMPACT " -Wl,--no-as-needed '%s'",
                                      compile_kernel_with("", "-Wl,-soname,libtvm_ffi.so")))));
    save_library(STAND_IN_FFI_MAIN "void *__TVMFFIEnvModLookupFromImports;\n"
                                   "static void *handle __asm__(\".tvm_func.__tvm_set_device\")\n"
                                   "    __attribute__((used));\n",
                 "");
    save_library(STAND_IN_CALL "void cudaFuncGetAttributes(void) {}\n"
                               "void cudaGetLastError(void) {}\n"
                               "void _Z24__device_stub__Z5scalePfPf(void) {}\n"
                               "void _Z5scalePf(void) {}\n",
                 "");
    save("elf", file_bytes(ffi_export(
                    "main",
                    format("__asm__(\".pushsection .rodata; .balign 8; .incbin \\\"%s\\\"; "
                           ".popsection\"); TVMFFIEnvGetStream(2, 0);",
                           stand_in_cubin("sm_90a", "k(8)")),
                    COMPACT)));
    save("elf", file_bytes(stand_in_cubin("sm_90a", "scale(8, 8, 4) reduce(8)")));
    save("elf", file_bytes(fatbin_file()));
    save("module", file_bytes(stand_in_fatbin()));
    save("module", text_bytes(STAND_IN_PTX));
    save_hip_seeds();
}

static struct bytes blob_of(struct ffi_module module)
{
    const struct bytes library = file_bytes(ffi_library(module, ""));
    struct elf elf;
    assert_ok(elf_parse(&library, &elf));
    struct elf_section blob =
        elf_symbol_data(&elf, elf_find_export(&elf, "__tvm_ffi__library_bin"));
    return (struct bytes){(char *)blob.data, blob.size};
}

static void save_blob_seeds(void)
{
    const struct ffi_module plain = {"cuda", "scale", "3:64 0:32", "blockIdx.x threadIdx.x", NULL};
    const struct ffi_module rich = {
        "cuda", "gemm", "30:64 2:32 2:64",
        "cluster_dim_x tirx.use_dyn_shared_memory tir.use_cooperative_launch", fatbin_file()};
    save("blob", blob_of(plain));
    save("blob", blob_of(rich));
}

/* ---- Our own formats ---- */

static void save_program(const char *steps, const char *path)
{
    save("program", with_part(text_bytes(steps), "file", file_bytes(path)));
}

static void save_program_seeds(void)
{
    const char *library = compile_kernel_with(STAND_IN_CALL, COMPACT " -s");
    save_program("scale(x, at(w, 4), i32(n - 1)); copy(y, w, i64(4), n, i64(4), i64(0))",
                 PROGRAM_OF({"scale", library, SCALE_SIGNATURE}));
    save_program("fill(w, u8(0), i64(4 * n)); k<<<n, 32>>>(f16(-0.5), "
                 "tensormap(at(w, 16): f16[n, 8] strides [8, 1], [8, 8], 32)) programmatic",
                 PROGRAM_OF({"k", stand_in_cubin("sm_90a", "k(2, 128)"), NULL},
                            {"idle", stand_in_cubin("sm_90", "idle()"), NULL}));
    save_program("fill(y, f32(1e-3), n); fill(at(y, 8), f64(inf), i64(1), n, i64(8))",
                 program_with_table("{\"parts\": []}", "", 0));
}

static void save_bundle_seeds(void)
{
    const struct bytes bundle = file_bytes(KEY_FIXTURES "/saved.tcb");
    const struct bytes signed_bundle =
        with_part(bundle, "signature", file_bytes(KEY_FIXTURES "/saved.tcb.minisig"));
    const char *keys = format("%s%s", public_key("stranger"), public_key("release"));
    save("bundle", signed_bundle);
    save("bundle", with_part(signed_bundle, "keys", text_bytes(keys)));
    save("bundle", with_part(bundle, "secret", file_bytes(KEY_FIXTURES "/release.key")));
    save("bundle", with_part(bundle, "secret", file_bytes(KEY_FIXTURES "/stranger.key")));
}

static void save_store_seeds(void)
{
    save("index", file_bytes(format("%s/index", store_create_indexed())));

    const char *other = scratch_directory();
    const char *bundle = scratch_path("kernels.tcb");
    publish(other, "first", compile_kernel_with(STAND_IN_CALL, COMPACT " -s"), SCALE_SIGNATURE);
    tc_cache *layers = open_cache(format("%s:%s", other, disk_root()));
    assert_ok(tc_write_bundle(bundle, list_entries(layers, NULL), count_entries(layers, NULL), NULL,
                              NULL));
    save("bundle", file_bytes(bundle));
    tc_close_cache(layers);
}

/* ---- Producers ---- */

/* Leaves out the indentation, and the commonest of the lines that say nothing to us. */
static struct bytes abridged(const char *path, bool keeps_calls)
{
    static const char *const idle[] = {"#", "char ", "return -1"};
    struct text kept = {0};
    for (char *rest = read_file(path, NULL); rest;) {
        const char *line = strsep(&rest, "\n");
        bool is_inner_brace = !keeps_calls && line[0] == ' ' && ends_with(line, "}");
        line += strspn(line, " ");
        bool is_idle = is_inner_brace || line[0] == '\0' ||
                       (strstr(line, "RuntimeError") && !strstr(line, "\"kernel ") &&
                        !strstr(line, "\"Assume"));
        is_idle |= starts_with(line, "(((TVMFFIAny*)") && !(keeps_calls && strstr(line, "].v_"));
        for (size_t i = 0; i < COUNT_OF(idle); i++) {
            is_idle |= starts_with(line, idle[i]);
        }
        text_add(&kept, "%s%s", is_idle ? "" : line, is_idle ? "" : "\n");
    }
    return text_bytes(text_finish(&kept, &input_arena));
}

/* What the host code imports tells how it is called. */
static struct bytes symbols_for(const char *source)
{
    if (!strstr(source, "__tvm_ffi_")) {
        return text_bytes("call");
    }
    bool returns = strstr(source, " = TVMFFIEnvTensorAlloc(") != NULL;
    bool allocates = strstr(source, " = TVMBackendAllocWorkspace(") != NULL;
    return text_bytes(format("__tvm_ffi_main%s%s", returns ? " ?TVMFFIEnvTensorAlloc" : "",
                             allocates ? " ?TVMBackendAllocWorkspace" : ""));
}

static bool is_nvrtc(const char *folder)
{
    return file_exists(format("%s/kernel.py", folder)) &&
           file_exists(format("%s/device_kernel.cu", folder));
}

/* A cubin with the kernels that the device source declares, as in "k(float* x, int n);". */
static const char *cubin_for(const char *folder)
{
    const char *script = "/^extern .*_kernel[_0-9]*(.*);$/!d; s/.* void //; s/;//; "
                         "s/[^(,]*CUtensorMap[^,)]*/128/g; s/[^(,]*\\*[^,)]*/8/g; "
                         "s/[^(,]* [^,)]*/4/g";
    return stand_in_cubin(
        "sm_90a",
        shell_output(format("sed '%s' '%s/device_kernel.cu' | tr '\\n' ' '", script, folder)));
}

static struct bytes folder_seed(const char *folder)
{
    struct bytes seed = text_bytes("");
    for (const char **path = find_files(format("%s/*", folder)); *path; path++) {
        const char *file = basename(*path);
        bool is_unread = same_text(file, "launcher.cpp") ||
                         starts_with(file, is_nvrtc(folder) ? "host_kernel" : "host_kernel.py") ||
                         starts_with(file, "__grp__") ||
                         (starts_with(file, "device_kernel") && !is_nvrtc(folder)) ||
                         same_text(file, "source.cu");
        if (!same_text(file, "manifest.json")) {
            seed = with_part(seed, file, is_unread ? text_bytes("") : file_bytes(*path));
        }
    }
    return seed;
}

static void save_tilelang_seeds(const char *folder)
{
    const struct bytes params = file_bytes(find_file(format("%s/params.*", folder)));
    const char *host = find_files(format("%s/[hw]*_kernel.cu", folder))[0];
    save("params", params);
    if (is_nvrtc(folder)) {
        save("folder",
             with_part(folder_seed(folder), "kernel.cubin", file_bytes(cubin_for(folder))));
    } else if (file_exists(format("%s/kernel.py", folder))) {
        save("folder", with_part(folder_seed(folder), "launcher_lib.so",
                                 file_bytes(stand_in_cubin("sm_90a", ""))));
    } else if (file_exists(format("%s/best_config.json", folder))) {
        save("folder", with_part(folder_seed(folder), "kernel_lib.so", text_bytes("call")));
    } else {
        const struct bytes source = abridged(host, false);
        save("host_code",
             with_part(with_part(source, "params", params), "symbols", symbols_for(source.data)));
    }
}

/* No fixture of the default backend makes a tensor map, so one is put before the launch. */
static const char *with_tensor_map(const char *source)
{
    static const char *const values[] = {"map", "6",
                                         "2",   "X",
                                         "64",  "((0 < m) ? ((m + 63) >> 6) : 1)",
                                         "2",   "((int64_t)(m * 64) % (int64_t)256)",
                                         "64",  "16",
                                         "1",   "1",
                                         "0",   "3",
                                         "2",   "0"};
    const char *launch = strstr(source, "(((TVMFFIAny*)stack_ffi_any)[0].v_ptr) = Bias");
    assert_non_null(launch);
    const char *text = format("%.*s", (int)(launch - source), source);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        text = format("%s(((TVMFFIAny*)stack_ffi_any)[%zu].v_%s) = %s;\n", text, i,
                      i == 0 || i == 3 ? "ptr" : "int64", values[i]);
    }
    return format("%sif (TVMFFIFunctionCall(__tvm_tensormap_create_tiled_packed, (TVMFFIAny*) "
                  "stack_ffi_any, 16, &result) != 0) {\n}\n%s",
                  text, launch);
}

/* With the calls of its host code, and a module that has the kernel which they launch. */
static void save_launching_seed(void)
{
    const struct ffi_module module = {"cuda", "affine_kernel", "3:64 3:64 3:64 2:32 0:32 0:32",
                                      "blockIdx.x threadIdx.x threadIdx.y threadIdx.z", NULL};
    const char *folder = shell_output(
        "grep -rl affine_kernel test/fixtures/tilelang-0.1.16-tvm_ffi/cache | LC_ALL=C sort | "
        "sed '1!d; s|/[^/]*$||' | tr -d '\\n'");
    const char *source = abridged(format("%s/host_kernel.cu", folder), true).data;
    struct bytes seed = text_bytes(with_tensor_map(source));
    seed = with_part(seed, "params", file_bytes(find_file(format("%s/params.*", folder))));
    seed = with_part(seed, "symbols", text_bytes("__tvm_ffi_main __tvm_ffi__library_bin"));
    seed = with_part(seed, "blob", blob_of(module));
    assert_true(seed.size <= MAX_SEED_SIZE);
    save("host_code", seed);
}

/* Each line of kernels.txt has a label, a key, and the kernel with its parameters' sizes. */
static void save_triton_seeds(const char *fixture)
{
    char *rest = read_file(format("%s/kernels.txt", fixture), NULL);
    while (*rest != '\0') {
        strsep(&rest, " ");
        const char *folder = format("%s/cache/%s", fixture, strsep(&rest, " "));
        const char *kernel = strsep(&rest, "\n");
        const char *binary = format("%.*s.cubin", (int)strcspn(kernel, "("), kernel);
        struct bytes seed =
            with_part(folder_seed(folder), binary, file_bytes(stand_in_cubin("sm_90a", kernel)));
        if (starts_with(kernel, "add(")) {
            seed = with_part(seed, "note", text_bytes(ADD_TIMINGS));
        }
        save("folder", seed);
    }
}

static void save_producer_seeds(void)
{
    save_launching_seed();
    for (const char **folder = find_tilelang_entries("test/fixtures"); *folder; folder++) {
        save_tilelang_seeds(*folder);
    }
    for (const char **fixture = find_files("test/fixtures/triton-*"); *fixture; fixture++) {
        save_triton_seeds(*fixture);
    }
    for (const char **folder = find_files("test/fixtures/hip/triton-*/cache/*"); *folder;
         folder++) {
        /* Only these have the body of their IR, which an import is held against. */
        struct bytes seed = with_part(folder_seed(*folder), "grid", text_bytes("rows"));
        save("folder", with_part(seed, "signature", text_bytes(ROW_SUMS_SIGNATURE)));
    }
    for (const char **folder = find_files("test/fixtures/bitblas-*/cache/*/*/*"); *folder;
         folder++) {
        save("folder", with_part(folder_seed(*folder), "wrapper_compiled.so", text_bytes("call")));
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s DIRECTORY\n", argv[0]);
        return 2;
    }
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    directory = argv[1];
    for (const char **path = find_files("test/robustness/fuzz/seeds/*.txt"); *path; path++) {
        save_written_seeds(*path);
    }
    save_files("spec", "docs/examples/*/*.json");
    save_files("spec", "test/gpu/tuning/*.json");
    save_elf_seeds();
    save_blob_seeds();
    save_program_seeds();
    save_bundle_seeds();
    save_store_seeds();
    save_producer_seeds();
    return 0;
}
