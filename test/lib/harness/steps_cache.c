#include "lib/harness/harness.h"
#include "lib/harness/steps.h"
#include "support/cubin.h"
#include "support/ffi_export.h"
#include "support/ffi_library.h"
#include "support/program.h"

#define PLAIN "x: f32[n], out y: f32[n], a: i32"
#define ZEROED "x: f32[n], zeroed out y: f32[n], a: i32"
#define ARGUMENTS "(x, y, a, n)"

enum { SMALL_TAG = 1, LARGE_TAG = 2 };
enum { WORD_X, WORD_Y, WORD_A, WORD_N, WORD_STREAM };

static cu_function function_for(int tag)
{
    static cu_module modules[FAKE_MAX_DEVICES];
    cu_device device = 0;
    cu_function function = NULL;
    if (driver.cuCtxGetDevice(&device) == DRIVER_SUCCESS &&
        (modules[device] || driver.cuModuleLoadData(&modules[device], "\177ELF") == 0)) {
        driver.cuModuleGetFunction(&function, modules[device], tag == SMALL_TAG ? "k" : "large");
    }
    return function;
}

/* Stands for a call() that uses the CUDA runtime. */
static int launch_as_told(int tag, const int64_t *words)
{
    int a = (int)words[WORD_A];
    struct cu_launch_attribute attributes[] = {
        {DRIVER_LAUNCH_PROGRAMMATIC, {{a & CALL_WAITS}}},
        {DRIVER_LAUNCH_COOPERATIVE, {{a & CALL_COOPERATES}}},
        {DRIVER_LAUNCH_CLUSTER, {{2, 1, 1}}},
    };
    const struct cu_launch_config config = {
        .grid = {2 * (unsigned)words[WORD_N], 1, 1},
        .block = {32, 1, 1},
        .stream = (tc_stream)(uintptr_t)words[WORD_STREAM],
        .attributes = attributes,
        .attribute_count = a & CALL_CLUSTER ? 3 : 2,
    };
    if (a & CALL_SYNCS) {
        driver.cuStreamSynchronize(config.stream);
        return 0;
    }
    int64_t values[] = {words[WORD_X], words[WORD_Y], a, words[WORD_N]};
    void *params[] = {&values[0], &values[1], &values[2], &values[3]};
    cu_function function = function_for(tag);
    cu_result result = function ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_HANDLE;
    for (int left = a & CALL_TWICE ? 2 : 1; result == DRIVER_SUCCESS && left > 0; left--) {
        result = driver.cuLaunchKernelEx(&config, function, params, NULL);
        values[2]++;
    }
    return result;
}

static int on_call(int tag, const int64_t *words)
{
    return tag == ANY_TAG ? 0 : launch_as_told(tag, words);
}

static void add_cubins(const char *path)
{
    static const char *const rows[][3] = {
        {"cubin", PLAIN, "k<<<n, 32>>>" ARGUMENTS},
        {"sized", PLAIN " where n <= 64", "k<<<n, 32>>>" ARGUMENTS},
        {"sized", PLAIN " where n > 64", "large<<<n, 64, 100000>>>" ARGUMENTS},
        {"zeroed", ZEROED, "k<<<n, 32>>>" ARGUMENTS},
        {"pair", PLAIN, "k<<<n, 32>>>" ARGUMENTS "; large<<<a, 32>>>" ARGUMENTS},
        {"waiting", PLAIN, "k<<<n, 32>>>" ARGUMENTS " programmatic"},
        {"cluster", PLAIN, "k<<<n, 32>>>" ARGUMENTS " cluster 2"},
        {"built in", PLAIN, "twins<<<n, 32>>>" ARGUMENTS},
        {"cooperative", PLAIN, "k<<<n, 32>>>" ARGUMENTS " cooperative"},
    };
    const char *cubin =
        stand_in_cubin("sm_90", "k(8, 8, 4, 4) large(8, 8, 4, 4) twins(8, 8, 4, 4)");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const tc_kernel_file file = {.path = cubin, .signature = rows[i][1], .launch = rows[i][2]};
        publish_file(path, rows[i][0], TC_WRITE_APPEND, file);
    }
}

static const char *launching_ffi_library(void)
{
    const struct ffi_module module = {"cuda", "k", "3:64 3:64 0:32 0:32", "blockIdx.x", NULL};
    const char *body =
        "if (args[2].i == -1) { TVMFFIErrorSetRaisedFromCStr(\"\", \"a is -1\"); return -1; }"
        "CALL(\"k\", POINTER(TENSOR(0)->data), POINTER(TENSOR(1)->data), args[2],"
        "     INT(TENSOR(0)->shape[0]), INT(TENSOR(0)->shape[0]));";
    return ffi_library(module, body);
}

__attribute__((visibility("default"))) int launch_for_export(const int64_t *words);

int launch_for_export(const int64_t *words)
{
    return launch_as_told(SMALL_TAG, words);
}

/* Returns its library. */
static const char *add_export(const char *path)
{
    const char *body =
        "int launch_for_export(const int64_t *);"
        "return launch_for_export((int64_t[]){(int64_t)DATA(0), (int64_t)DATA(1),"
        "    args[2].i, *((int64_t **)args[0].p)[3], (int64_t)TVMFFIEnvGetStream(2, 0)});";
    const tc_kernel_file file = {.path = ffi_export("main", body, ""),
                                 .signature = PLAIN,
                                 .launch = "main(x, y, a)",
                                 .target = "sm_90"};
    publish_file(path, "export", TC_WRITE_NEW, file);
    return file.path;
}

static void add_program(const char *path, const char *name, const char *library)
{
    const tc_kernel_file file = {
        .path = PROGRAM_OF({"k", stand_in_cubin("sm_90", "k(8, 8, 4, 4)"), NULL},
                           {"library", library, PLAIN}),
        .signature = PLAIN,
        .launch = "fill(y, u8(7), i64(4)); k<<<n, 32>>>" ARGUMENTS "; library" ARGUMENTS,
        .target = "sm_90",
    };
    publish_file(path, name, TC_WRITE_NEW, file);
}

const char *steps_cache(void)
{
    static const char *path;
    if (path) {
        return path;
    }
    fake_declare_kernel((struct fake_kernel){"k", {8, 8, 4, 4}, 0});
    fake_declare_kernel((struct fake_kernel){"large", {8, 8, 4, 4}, 0});
    fake_declare_kernel((struct fake_kernel){"twins", {8, 8, 4, 4}, 2});
    probe.on_call = on_call;

    path = new_cache();
    add_cubins(path);
    const char *ffi = launching_ffi_library();
    publish(path, "ffi", ffi, PLAIN);
    add_program(path, "program with export", add_export(path));
    add_program(path, "program", ffi);
    add_program(path, "program with call", probe_library(SMALL_TAG));
    add_gpu_probe(path, "call", SMALL_TAG, PLAIN, "sm_90");
    add_gpu_probe(path, "zeroed call", SMALL_TAG, ZEROED, "sm_90");
    add_gpu_probe(path, "sized call", SMALL_TAG, PLAIN " where n <= 64", "sm_90");
    add_gpu_probe(path, "sized call", LARGE_TAG, PLAIN " where n > 64", "sm_90");
    add_probe(path, "host", ANY_TAG, ZEROED);
    return path;
}
