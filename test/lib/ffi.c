/* Our stand-in for TVM's runtime, under host code that does what real host code seldom would. */
#include <dlfcn.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "support/ffi_library.h"

static const struct ffi_module on_host = {0};
static const struct ffi_module one_pointer = {"cuda", "k", "3:64", "blockIdx.x", NULL};

static tc_status try_add(const char *path, const char *library, const char *signature)
{
    const tc_kernel_file file = {.path = library, .signature = signature};
    return try_publish(path, "k", TC_WRITE_NEW, file, NULL);
}

static tc_kernel *kernel_of(struct ffi_module module, const char *signature, const char *body)
{
    const char *path = new_cache();
    assert_ok(try_add(path, ffi_library(module, body), signature));
    return load(only_entry(view(path), "k"), 0);
}

static void tags_set_the_launch_in_their_own_order(void **state)
{
    (void)state;
    const struct ffi_module module = {
        .kind = "cuda",
        .kernel = "k",
        .types = "2:32 3:64 0:64 2:64",
        .tags = "tir.cluster_dim_y threadIdx.z tirx.use_cooperative_launch blockIdx.y "
                "tir.use_programtic_dependent_launch tirx.use_dyn_shared_memory",
    };
    tc_kernel *kernel = kernel_of(module, "p: void*, h: f16, n: i64, d: f64",
                                  "CALL(\"k\", args[1], args[0], args[2], args[3],"
                                  "     INT(16), INT(3), INT(32), INT(200000));");
    assert_ok(launch_recorded(kernel, "fpld", "pointer, 1.5, 5000000000, 0.1"));
    assert_string_equal(recorded_launches(), "k [1, 32, 1] [1, 1, 3] 200000 (1.5, a, 5000000000, "
                                             "0.1) cluster [1, 16, 1] cooperative programmatic");
}

static void tensors_are_described_from_the_signature(void **state)
{
    (void)state;
    const struct ffi_module module = {"cuda", "k", "3:64 0:32 0:32 0:32 0:32", "", NULL};
    const char *body = "if (args[0].type == 0) return 0; tensor *x = TENSOR(0);"
                       "CALL(\"k\", POINTER(x->data), INT(x->bits), INT(x->shape[1]),"
                       "     INT(x->strides[0]), INT(x->offset));";
    tc_kernel *kernel = kernel_of(module, "optional x: f32[m, n] strides [s, 1]", body);
    assert_ok(launch_recorded(kernel, "piiii", "f32[2, 4] strides [8, 1] byte_offset 16 cuda 0"));
    assert_string_equal(recorded_launches(), "k [1, 1, 1] [1, 1, 1] 0 (a+16, 32, 4, 8, 0)");
    assert_ok(launch_recorded(kernel, "", "none"));
    assert_string_equal(recorded_launches(), "");

    kernel = kernel_of(module, "x: i4[m, n]", body);
    assert_ok(launch_recorded(kernel, "piiii", "pointer, 2, 64"));
    assert_string_equal(recorded_launches(), "k [1, 1, 1] [1, 1, 1] 0 (a, 8, 32, 32, 0)");
}

static void a_sub_byte_tensor_is_never_rounded_to_whole_bytes(void **state)
{
    (void)state;
    tc_kernel *kernel = kernel_of(one_pointer, "x: i4[m, n] strides [s, 1]",
                                  "CALL(\"k\", POINTER(TENSOR(0)->data), INT(1));");
    assert_error(launch_recorded(kernel, "", "i4[2, 7] strides [8, 1] cuda 0"), TC_ERROR_ARGUMENT,
                 "dimension 1 of x is 7", "multiple of 2");
    assert_string_equal(recorded_launches(), "");
    assert_error(launch_recorded(kernel, "", "i4[2, 8] strides [9, 1] cuda 0"), TC_ERROR_LAYOUT,
                 "stride 0 of x is 9", "copy");
    assert_string_equal(recorded_launches(), "");
    assert_ok(launch(kernel, "i4[1, 8] strides [9, 1] cuda 0"));
    assert_ok(launch(kernel, "i4[2, 8] strides [10, 1] cuda 0"));
}

static void results_are_the_callers_buffers(void **state)
{
    (void)state;
    tc_kernel *kernel = kernel_of(one_pointer, "out y: f32[4], n: i32",
                                  "char *made; tensor asked = {.ndim = 1, .code = 2, .bits = 32,"
                                  "    .lanes = 1, .shape = &args[0].i};"
                                  "if (count != 2 || args[1].type != 70) return 9;"
                                  "if (TVMFFIEnvTensorAlloc(&asked, (void **)&made)) return -1;"
                                  "CALL(\"k\", POINTER(((tensor *)(made + 24))->data), INT(1));");
    assert_ok(launch_recorded(kernel, "p", "f32[4] cuda 0, 4"));
    assert_string_equal(recorded_launches(), "k [1, 1, 1] [1, 1, 1] 0 (a)");
    assert_error(launch_recorded(kernel, "p", "f32[4] cuda 0, 5"), TC_ERROR_ARGUMENT,
                 "other outputs");
    assert_string_equal(recorded_launches(), "");
}

static void scratch_is_cut_from_the_workspace(void **state)
{
    (void)state;
    const struct ffi_module module = {"cuda", "k", "3:64 3:64 3:64", "", NULL};
    tc_kernel *kernel = kernel_of(module, "n: i32, workspace w: u8[600]",
                                  "void *first = TVMBackendAllocWorkspace(2, 0, 10, 2, 32);"
                                  "void *freed = TVMBackendAllocWorkspace(2, 0, 10, 2, 32);"
                                  "TVMBackendFreeWorkspace(2, 0, freed);"
                                  "void *second = TVMBackendAllocWorkspace(2, 0, 1, 2, 32);"
                                  "TVMBackendFreeWorkspace(2, 0, first);"
                                  "void *third = TVMBackendAllocWorkspace(2, 0, args[0].i, 2, 32);"
                                  "if (!third) return -1;"
                                  "CALL(\"k\", POINTER(first), POINTER(second), POINTER(third));");
    assert_ok(launch_recorded(kernel, "ppp", "88, workspace 600"));
    assert_string_equal(recorded_launches(), "k [1, 1, 1] [1, 1, 1] 0 (b, b+256, b+512)");
    assert_error(launch(kernel, "89, workspace 600"), TC_ERROR_ARGUMENT, "more scratch");
}

static void an_empty_tensor_matters_only_if_there_is_work(void **state)
{
    (void)state;
    const struct ffi_module module = {"cuda", "k", "30:64", "blockIdx.x", NULL};
    tc_kernel *kernel =
        kernel_of(module, "x: f32[n], blocks: i32",
                  "static char room[200]; char *map = room + 8 - (uintptr_t)room % 8 + 8;"
                  "CALL(\"__tvm_tensormap_create_tiled\", POINTER(map), INT(7), INT(1),"
                  "     POINTER(TENSOR(0)->data), INT(TENSOR(0)->shape[0]), INT(4), INT(8), INT(1),"
                  "     INT(0), INT(3), INT(2), INT(0));"
                  "CALL(\"k\", POINTER(map), args[1]);");
    assert_ok(launch_recorded(kernel, "m", "f32[8] cuda 0, 1"));
    assert_ok(launch(kernel, "f32[0] null cuda 0, 0"));
    assert_error(launch(kernel, "f32[0] null cuda 0, 1"), TC_ERROR_ARGUMENT, "empty tensor");
    assert_string_equal(recorded_launches(),
                        "k [1, 1, 1] [1, 1, 1] 0 (map(a type 7 swizzle 3 8:0:8))");
}

static void an_im2col_map_takes_pixels_before_channels(void **state)
{
    (void)state;
    const struct ffi_module module = {"cuda", "k", "30:64", "", NULL};
    tc_kernel *kernel = kernel_of(
        module, "x: void*",
        "char map[128];"
        "CALL(\"__tvm_tensormap_create_im2col\", POINTER(map), INT(6), INT(3), args[0],"
        "     INT(64), INT(16), INT(2), INT(2), INT(128), INT(2048), INT(1), INT(1), INT(1),"
        "     INT(-1), INT(-2), INT(128), INT(64), INT(0), INT(3), INT(2), INT(0));"
        "CALL(\"k\", POINTER(map));");
    assert_ok(launch_recorded(kernel, "m", "pointer"));
    assert_string_equal(recorded_launches(),
                        "k [1, 1, 1] [1, 1, 1] 0 (map(a type 6 swizzle 3 64:0:0 16:128:0 2:2048:0 "
                        "im2col 64 channels 128 pixels corners -1:-2))");
}

static void each_failure_has_its_status_and_reason(void **state)
{
    (void)state;
    tc_kernel *kernel = kernel_of(
        one_pointer, "n: i32",
        "if (args[0].i == 1) { TVMFFIErrorSetRaisedFromCStr(\"\", \"m is odd\"); return -1; }"
        "if (args[0].i == 2) CALL(\"__tvm_error_expect_eq\", {8, .p = \"X\"}, INT(4), INT(5));"
        "if (args[0].i == 3) CALL(\"my.function\", INT(0));"
        "if (args[0].i == 4) CALL(\"k\", INT(0));"
        "if (args[0].i == 5) return 7;"
        "CALL(\"k\", POINTER(0), INT(1)); CALL(\"k\", POINTER(0), INT(-1));");
    assert_error(launch(kernel, "1"), TC_ERROR_ARGUMENT, "m is odd");
    assert_error(launch(kernel, "2"), TC_ERROR_ARGUMENT, "expect_eq: X 4 5");
    assert_error(launch(kernel, "3"), TC_ERROR_UNSUPPORTED, "'my.function'");
    assert_error(launch(kernel, "4"), TC_ERROR_UNSUPPORTED, "1 values to k");
    assert_error(launch(kernel, "5"), TC_ERROR_KERNEL, "returned 7");
    assert_error(launch(kernel, "6"), TC_ERROR_KERNEL, "negative");
}

static void what_we_do_not_know_is_refused_by_name(void **state)
{
    (void)state;
    const char *ptx = scratch_path("k.ptx");
    write_text(ptx, "// Generated by NVIDIA NVVM Compiler\n.version 8.0\n");
    const struct {
        struct ffi_module module;
        const char *body;
        const char *name;
    } cases[] = {
        {on_host, "int TVMFFIErrorCreate(void); TVMFFIErrorCreate();", "TVMFFIErrorCreate"},
        {one_pointer, "static void *volatile slot __asm__(\"my_call_packed\"); slot = 0;",
         "my_call"},
        {{"metal", "k", "", "", NULL}, "", "'metal'"},
        {{"cuda", "k", "", "clusterCtaIdx.x", NULL}, "", "'clusterCtaIdx.x'"},
        {{"cuda", "k", "2:16", "", NULL}, "", "type f16"},
        {{"cuda", "k", "", "", ptx}, "", "neither a cubin"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(try_add(new_cache(), ffi_library(cases[i].module, cases[i].body), ""),
                     TC_ERROR_UNSUPPORTED, cases[i].name);
    }
}

static void a_damaged_module_is_never_a_crash(void **state)
{
    (void)state;
    size_t size;
    const char *library = ffi_library(one_pointer, "");
    const char *bytes = read_file(library, &size);
    size_t kind = (size_t)((const char *)memmem(bytes, size, "\4\0\0\0\0\0\0\0_lib", 12) - bytes);
    size_t refusals = 0;
    const char *path = new_cache();
    for (size_t offset = kind - 56; offset < kind + 140; offset += 2) {
        flip_byte(library, offset);
        tc_change *change = begin_change(path, "k", TC_WRITE_APPEND);
        const tc_kernel_file file = {.size = sizeof file, .path = library, .signature = ""};
        refusals += tc_change_add_file(change, &file, NULL) != TC_OK;
        tc_free_change(change);
        flip_byte(library, offset);
    }
    assert_in_range(refusals, 50, 98);
}

static void another_runtime_in_the_process_is_left_alone(void **state)
{
    (void)state;
    const char *body = "TVMFFIErrorSetRaisedFromCStr(\"\", \"%s\"); return -1;";
    tc_kernel *earlier = kernel_of(on_host, "", format("%s int before;", body));
    void *rival = dlopen(compile_kernel("int rival_calls;"
                                        "void TVMFFIErrorSetRaisedFromCStr() { rival_calls++; }"),
                         RTLD_NOW | RTLD_GLOBAL);
    assert_non_null(rival);
    const char *library = ffi_library(on_host, body);
    void *theirs = dlopen(library, RTLD_NOW);
    assert_non_null(theirs);
    const char *path = new_cache();
    assert_ok(try_add(path, library, ""));
    tc_kernel *later = load(only_entry(view(path), "k"), 0);

    assert_error(launch(earlier, ""), TC_ERROR_ARGUMENT, "call: %s");
    assert_error(launch(later, ""), TC_ERROR_ARGUMENT, "call: %s");
    const int *rival_calls = dlsym(rival, "rival_calls");
    assert_int_equal(*rival_calls, 0);

    int (*their_main)(void);
    *(void **)&their_main = dlsym(theirs, "__tvm_ffi_main");
    their_main();
    assert_int_equal(*rival_calls, 1);
}

static void an_empty_tensor_hinders_only_the_kernels_that_take_it(void **state)
{
    (void)state;
    const struct ffi_module module = {"cuda", "k", "30:64", "blockIdx.x", NULL};
    tc_kernel *kernel =
        kernel_of(module, "x: f32[m], y: f32[n]",
                  "char maps[2][128];"
                  "for (int i = 0; i < 2; i++)"
                  "  CALL(\"__tvm_tensormap_create_tiled\", POINTER(maps[i]), INT(7), INT(1),"
                  "       POINTER(TENSOR(i)->data), INT(TENSOR(i)->shape[0]), INT(4), INT(8),"
                  "       INT(1), INT(0), INT(0), INT(2), INT(0));"
                  "for (int i = 0; i < 2; i++)"
                  "  CALL(\"k\", POINTER(maps[i]), INT(TENSOR(i)->shape[0]));");
    assert_ok(launch_recorded(kernel, "m", "f32[0] null cuda 0, f32[8] cuda 0"));
    assert_string_equal(recorded_launches(),
                        "k [8, 1, 1] [1, 1, 1] 0 (map(b type 7 swizzle 0 8:0:8))");
}

static void a_failure_counts_even_if_the_host_code_ignores_it(void **state)
{
    (void)state;
    tc_kernel *kernel =
        kernel_of(on_host, "workspace w: u8[4]", "TVMBackendAllocWorkspace(1, 0, 5, 2, 32);");
    assert_error(launch(kernel, "workspace 4"), TC_ERROR_ARGUMENT, "more scratch");
}

static void a_result_cannot_be_optional(void **state)
{
    (void)state;
    const char *library = ffi_library(on_host, "TVMFFIEnvTensorAlloc(0, 0);");
    assert_error(try_add(new_cache(), library, "optional out y: f32[4]"), TC_ERROR_ARGUMENT,
                 "always writes y");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tags_set_the_launch_in_their_own_order),
        cmocka_unit_test(tensors_are_described_from_the_signature),
        cmocka_unit_test(a_sub_byte_tensor_is_never_rounded_to_whole_bytes),
        cmocka_unit_test(results_are_the_callers_buffers),
        cmocka_unit_test(scratch_is_cut_from_the_workspace),
        cmocka_unit_test(an_empty_tensor_matters_only_if_there_is_work),
        cmocka_unit_test(an_im2col_map_takes_pixels_before_channels),
        cmocka_unit_test(each_failure_has_its_status_and_reason),
        cmocka_unit_test(what_we_do_not_know_is_refused_by_name),
        cmocka_unit_test(a_damaged_module_is_never_a_crash),
        cmocka_unit_test(another_runtime_in_the_process_is_left_alone),
        cmocka_unit_test(an_empty_tensor_hinders_only_the_kernels_that_take_it),
        cmocka_unit_test(a_failure_counts_even_if_the_host_code_ignores_it),
        cmocka_unit_test(a_result_cannot_be_optional),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
