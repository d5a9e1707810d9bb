/* Functions of any name that follow tvm-ffi, in stand-ins for what its producers write. */
#include <stdio.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "model/entry.h"
#include "support/ffi_export.h"
#include "support/ffi_library.h"

/* What the functions below have been called with. */
static char seen[CALL_MEMORY_SIZE];

__attribute__((visibility("default"), format(printf, 1, 2))) void see(const char *pattern, ...);

void see(const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    vsnprintf(seen + strlen(seen), sizeof seen - strlen(seen), pattern, values);
    va_end(values);
}

#define DECLARE_SEE "void see(const char *, ...);"

/* Shows each value as its type and its number. The items of tuples follow the arguments. */
static const char *showing_library(void)
{
    return ffi_export(
        "show",
        DECLARE_SEE "struct value queue[200]; int length = 0;"
                    "while (length < count) { queue[length] = args[length]; length++; }"
                    "for (struct value *v = queue; v < queue + length; v++) {"
                    "  struct tuple *tuple = v->p;"
                    "  if (v->type == 3) see(\"3:%.17g \", v->f);"
                    "  else if (v->type == 7) see(\"tensor \");"
                    "  else if (v->type != 71) see(\"%d:%ld \", v->type, v->i);"
                    "  else {"
                    "    see(\"tuple:%ld \", tuple->count);"
                    "    for (int i = 0; i < tuple->count; i++) queue[length++] = tuple->items[i];"
                    "  } }",
        "");
}

static tc_status try_add(tc_kernel_file file)
{
    file.signature = file.signature ? file.signature : "";
    return try_publish(new_cache(), "k", TC_WRITE_NEW, file, NULL);
}

static const tc_entry *entry_of(tc_kernel_file file)
{
    const char *path = new_cache();
    file.signature = file.signature ? file.signature : "";
    publish_file(path, "k", TC_WRITE_NEW, file);
    return only_entry(view(path), "k");
}

#define ENTRY(...) entry_of((tc_kernel_file){.path = __VA_ARGS__})
#define TRY_ADD(...) try_add((tc_kernel_file){.path = __VA_ARGS__})

static const char *seen_by(const tc_entry *entry, const char *arguments)
{
    seen[0] = '\0';
    assert_ok(launch(load(entry, 0), arguments));
    return seen;
}

static void each_kind_of_value_arrives(void **state)
{
    (void)state;
    const tc_entry *entry =
        ENTRY(showing_library(), .signature = "x: f32[n], a: i32, b: f32",
              .launch = "show(n, none, (true, (x, -3), (), b,), false, 1e-5, 2., -inf, (a))");
    assert_string_equal(tc_entry_describe(entry)->launch,
                        "show(n, none, (true, (x, -3), (), b), false, 1e-05, 2.0, -inf, (a))");
    assert_string_equal(seen_by(entry, "f32[5], 7, 0.5"),
                        "1:5 0:0 tuple:4 2:0 3:1.0000000000000001e-05 3:2 3:-inf tuple:1 "
                        "2:1 tuple:2 tuple:0 3:0.5 1:7 tensor 1:-3 ");
}

static void the_signatures_names_hide_our_words(void **state)
{
    (void)state;
    const tc_entry *entry = ENTRY(showing_library(), .signature = "none: i32, stream: i32",
                                  .launch = "show(stream, none, -9223372036854775808)");
    assert_string_equal(seen_by(entry, "1, 2"), "1:2 1:1 1:-9223372036854775808 ");
}

static void without_a_usable_launch_the_exports_are_listed(void **state)
{
    (void)state;
    const char *library = compile_kernel("void __tvm_ffi_norm(void) {}"
                                         "void __tvm_ffi__metadata_norm(void) {}");
    const char *const cases[][2] = {
        {NULL, "--launch"},
        {"nrom()", "no function 'nrom'"},
        {"_metadata_norm()", "no function"},
        {"norm<<<1, 1>>>()", "expected '('"},
        {"norm(y)", "expected a parameter"},
        {"norm(0x10)", "decimal"},
        {"norm(1e)", "decimal"},
        {"norm(1e999)", "too large"},
        {"norm(9223372036854775808)", "too large"},
        {"norm((1, 2)", "expected ')'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(TRY_ADD(library, .launch = cases[i][0]), TC_ERROR_ARGUMENT, cases[i][1]);
        assert_string_equal(strrchr(tc_last_error(), ';'), "; it exports norm");
    }
}

static void one_library_serves_several_functions(void **state)
{
    (void)state;
    const char *library =
        compile_kernel(DECLARE_SEE "int __tvm_ffi_a(void) { see(\"a\"); return 0; }"
                                   "int __tvm_ffi_b(void) { see(\"b\"); return 0; }");
    assert_string_equal(seen_by(ENTRY(library, .launch = "a()"), ""), "a");
    assert_string_equal(seen_by(ENTRY(library, .launch = "b()"), ""), "b");
}

/* Often enough for a replay, each time on another stream. */
static void assert_runs_on_each_stream(const tc_entry *entry)
{
    tc_kernel *kernel = load(entry, 0);
    for (int i = 0; i < 4; i++) {
        tc_stream stream = fake_stream(fake_primary_context(0));
        seen[0] = '\0';
        assert_ok(tc_launch(kernel, NULL, 0, stream));
        assert_string_equal(seen, format("%p", (void *)stream));
    }
}

static void a_library_that_launches_for_itself_is_never_replayed(void **state)
{
    (void)state;
    const char *asks = DECLARE_SEE "void *TVMFFIEnvGetStream(int, int);"
                                   "see(\"%p\", TVMFFIEnvGetStream(2, 0));";
    const char *is_given = DECLARE_SEE "if (args[0].type == 4) see(\"%p\", args[0].p);";
    assert_runs_on_each_stream(
        ENTRY(ffi_export("f", asks, ""), .launch = "f()", .target = "sm_90"));
    assert_runs_on_each_stream(
        ENTRY(ffi_export("f", is_given, ""), .launch = "f(stream)", .target = "sm_90"));

    /* As TVM writes when it leaves some of a model to CUTLASS. */
    const struct ffi_module module = {"cuda", "k", "", "blockIdx.x", NULL};
    const char *also = "CALL(\"k\", INT(1));";
    assert_runs_on_each_stream(ENTRY(ffi_library(module, format("%s%s", asks, also))));
    assert_runs_on_each_stream(
        ENTRY(ffi_library(module, format("%s%s", is_given, also)), .launch = "main(stream)"));
}

static const char *target_of(const char *body, const char *told)
{
    const tc_entry *entry = ENTRY(ffi_export("f", body, ""), .launch = "f(stream)", .target = told);
    return tc_entry_describe(entry)->target;
}

static void the_target_is_that_of_the_kernels(void **state)
{
    (void)state;
    assert_string_equal(target_of("", NULL), "host");
    assert_string_equal(target_of("", "sm_80"), "sm_80");
    assert_string_equal(target_of(FATBIN_75(".nv_fatbin"), NULL), "sm_75");
    assert_string_equal(target_of(FATBIN_75(".nv_fatbin") FATBIN_90A(".lrodata"), NULL), "sm_90a");
    assert_string_equal(target_of(FATBIN_90A(".rodata"), NULL), "host");
    assert_string_equal(
        target_of(FATBIN_90A(".rodata") "__asm__(\"k_cuda_load_to_device:\");", NULL), "sm_90a");
}

static void device_code_that_takes_no_stream_is_refused(void **state)
{
    (void)state;
    assert_error(TRY_ADD(ffi_export("f", FATBIN_90A(".nv_fatbin"), ""), .launch = "f()"),
                 TC_ERROR_ARGUMENT, "race", "`stream`");
    assert_error(TRY_ADD(ffi_export("f", "", ""), .launch = "f()", .target = "sm_90"),
                 TC_ERROR_ARGUMENT, "for host");
}

static void an_error_says_whether_work_may_be_on_the_stream(void **state)
{
    (void)state;
    const char *body = "const char *parts[] = {\"n is \", 0, \"100%s\"};"
                       "if (args[0].i == 1) TVMFFIEnvGetStream(2, 0);"
                       "TVMFFIErrorSetRaisedFromCStrParts(args[0].i == 2 ? \"CUDAError\" :"
                       "    \"ValueError\", parts, 3);"
                       "return -1;";
    tc_kernel *kernel = load(ENTRY(ffi_export("f", body, ""), .signature = "n: i32",
                                   .launch = "f(n)", .target = "sm_90"),
                             0);
    assert_error(launch(kernel, "0"), TC_ERROR_ARGUMENT, "refused the call: n is 100%s");
    assert_error(launch(kernel, "1"), TC_ERROR_KERNEL, "n is 100%s");
    assert_error(launch(kernel, "2"), TC_ERROR_KERNEL, "raised CUDAError: n is 100%s");
}

static void a_result_is_released(void **state)
{
    (void)state;
    const char *library = compile_kernel(
        DECLARE_SEE
        "static void drop(void *object, int steps) { see(\"%d\", steps); }"
        "struct object { uint64_t references, type; void (*deleter)(void *, int); } object;"
        "int __tvm_ffi_f(void *self, int64_t *args, int count, int64_t *result) {"
        "  object = (struct object){args[1], 71, drop};"
        "  result[0] = 71; result[1] = (int64_t)&object; return 0; }");
    const tc_entry *entry =
        ENTRY(library, .signature = "references: i64", .launch = "f(references)");
    assert_string_equal(seen_by(entry, "4294967297"), "3"); /* its only reference */
    assert_string_equal(seen_by(entry, "4294967298"), "");  /* one of two */
    assert_string_equal(seen_by(entry, "8589934593"), "1"); /* a weak one remains */
}

static void keeping_a_tuple_is_an_error(void **state)
{
    (void)state;
    const char *body = "int TVMFFIObjectIncRef(void *); TVMFFIObjectIncRef(args[0].p);";
    assert_error(launch(load(ENTRY(ffi_export("f", body, ""), .launch = "f(())"), 0), ""),
                 TC_ERROR_KERNEL, "has kept");
}

static void the_runtime_that_it_was_linked_with_need_not_exist(void **state)
{
    (void)state;
    const char *runtime = compile_kernel_with("", "-Wl,-soname,libtvm_ffi.so");
    const char *library =
        ffi_export("f", DECLARE_SEE "see(\"ran\");", format("-Wl,--no-as-needed '%s'", runtime));
    assert_contains(shell_output(format("readelf -d '%s'", library)), "[libtvm_ffi.so]");
    assert_string_equal(seen_by(ENTRY(library, .launch = "f()"), ""), "ran");
}

static void host_code_from_llvm_has_its_slots_filled(void **state)
{
    (void)state;
    const char *library = compile_kernel(
        DECLARE_SEE
        "int (*__TVMFFIHandleInitOnce)(void **, int (*)(void **));"
        "int (*__TVMFFIEnvModLookupFromImports)(void *, const char *, void **);"
        "int (*__TVMFFIFunctionCall)(void *, void *, int, int64_t *);"
        "static void *handle __asm__(\".tvm_func.tl.cuda.current_device\");"
        "static int find(void **found) { see(\"found \");"
        "  return __TVMFFIEnvModLookupFromImports(0, \"tl.cuda.current_device\", found); }"
        "int __tvm_ffi_main(void) { int64_t device[2];"
        "  if (__TVMFFIHandleInitOnce(&handle, find) || __TVMFFIFunctionCall(handle, 0, 0, device))"
        "    return -1;"
        "  see(\"%ld:%ld\", device[0], device[1]); return 0; }");
    const tc_entry *entry = ENTRY(library);
    assert_string_equal(seen_by(entry, ""), "found 1:0");
    assert_string_equal(seen_by(entry, ""), "1:0");
}

static void what_we_do_not_supply_is_refused_by_name(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"int TVMFFIFunctionGetGlobal(void); int f(void) { return TVMFFIFunctionGetGlobal(); }",
         "TVMFFIFunctionGetGlobal"},
        {"void *__TVMBackendParallelLaunch;", "TVMBackendParallelLaunch"},
        {"const long __TVMFFIFunctionCall = 0;", "__TVMFFIFunctionCall"},
        {"void *__TVMFFIEnvModLookupFromImports; void *f __asm__(\".tvm_func.vm.alloc\")"
         " __attribute__((visibility(\"hidden\")));",
         "needs vm.alloc,"},
        {"int _cudaLibraryLoadData(void); int f(void) { return _cudaLibraryLoadData(); }",
         "not linked with libcute_dsl_runtime.so"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(
            TRY_ADD(compile_kernel(format("void __tvm_ffi_main(void) {} %s", cases[i][0]))),
            TC_ERROR_UNSUPPORTED, cases[i][1]);
    }
}

static void a_name_like_a_handles_is_no_obstacle(void **state)
{
    (void)state;
    assert_ok(TRY_ADD(compile_kernel("static void gemm_packed(void) {}"
                                     "void __tvm_ffi_main(void) { gemm_packed(); }")));
}

static void a_library_of_source_is_refused_with_the_remedy(void **state)
{
    (void)state;
    const struct ffi_module module = {"cuda", "k", "", "", scratch_path("source.cu")};
    write_text(module.image, "__global__ void k() {}");
    assert_error(TRY_ADD(ffi_library(module, "")), TC_ERROR_UNSUPPORTED, "only CUDA source",
                 "libcuda.so.1");
}

static void a_library_that_calls_a_gpu_needs_a_stream_and_a_target(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"cuMemsetD8Async", "sm_90", "gfx942"},
        {"cudaMemsetAsync", "sm_90", "gfx942"},
        {"cublasLtMatmul", "sm_90", "gfx942"},
        {"hipMemsetAsync", "gfx942", "sm_90"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *body = format("int %s(void); %s();", cases[i][0], cases[i][0]);
        const char *library = ffi_export("f", body, "");
        const char *right = cases[i][1];
        assert_error(TRY_ADD(library, .launch = "f()"), TC_ERROR_ARGUMENT, "race");
        assert_error(TRY_ADD(library, .launch = "f()", .target = right), TC_ERROR_ARGUMENT, "race");
        assert_error(TRY_ADD(library, .launch = "f(stream)"), TC_ERROR_ARGUMENT, "give the", right);
        assert_error(TRY_ADD(library, .launch = "f(stream)", .target = cases[i][2]),
                     TC_ERROR_ARGUMENT, "give the", right);
        assert_string_equal(
            tc_entry_describe(ENTRY(library, .launch = "f(stream)", .target = right))->target,
            right);
    }
    const struct ffi_module module = {"cuda", "k", "", "blockIdx.x", NULL};
    assert_error(TRY_ADD(ffi_library(module, "int cuInit(void); cuInit();")), TC_ERROR_ARGUMENT,
                 "race");

    const char *unrelated = "int cumsum(void), curl_easy_init(void); cumsum(); curl_easy_init();";
    assert_string_equal(tc_entry_describe(ENTRY(ffi_export("main", unrelated, "")))->target,
                        "host");
}

static const char *abi_of(const char *library, const char *launch)
{
    return tc_entry_describe(ENTRY(library, .signature = "x: f32[n]", .launch = launch))->abi;
}

static void only_what_the_first_release_loads_has_its_abi(void **state)
{
    (void)state;
    const char *plain = compile_kernel("void __tvm_ffi_main(void) {} void __tvm_ffi_f(void) {}");
    const struct ffi_module module = {"cuda", "k", "", "blockIdx.x", NULL};
    assert_string_equal(abi_of(plain, NULL), "tvm-ffi");
    assert_string_equal(abi_of(plain, "main(x,)"), "tvm-ffi");
    assert_string_equal(abi_of(ffi_library(module, "CALL(\"k\", INT(1));"), NULL), "tvm-ffi");

    const char *const launches[] = {"f(x)",      "main(x, 1e-5)",   "main(x, n)",
                                    "main((x))", "main(x, stream)", "main(x) pinned (x)"};
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        assert_string_equal(abi_of(plain, launches[i]), "tvm-ffi-function");
    }
    const char *const needs[] = {
        "int TVMFFIObjectIncRef(void); int f(void) { return TVMFFIObjectIncRef(); }",
        "void *__TVMFFIFunctionCall;",
        "const char *f(void) { return \"tl.cuda.current_device\"; }",
        "__attribute__((used)) static void gemm_packed(void) {}",
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        const char *library = compile_kernel(format("void __tvm_ffi_main(void) {} %s", needs[i]));
        assert_string_equal(abi_of(library, NULL), "tvm-ffi-function");
    }
}

/* That release stored such a library as a host kernel, with no stream. */
static void a_wrapper_that_the_first_release_stored_is_still_sound(void **state)
{
    (void)state;
    const char *library = ffi_export("main", "int cuInit(int); cuInit(0);", "");
    tc_entry stored = *ENTRY(library, .launch = "main(stream)", .target = "sm_90");
    stored.info.abi = "tvm-ffi";
    stored.info.launch = "main()";
    stored.target = (struct target){0};
    assert_ok(tc_check_load(&stored));
    stored.info.launch = "f()";
    assert_error(tc_check_load(&stored), TC_ERROR_CORRUPT, "no function 'f'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_value_arrives),
        cmocka_unit_test(the_signatures_names_hide_our_words),
        cmocka_unit_test(without_a_usable_launch_the_exports_are_listed),
        cmocka_unit_test(one_library_serves_several_functions),
        cmocka_unit_test(a_library_that_launches_for_itself_is_never_replayed),
        cmocka_unit_test(the_target_is_that_of_the_kernels),
        cmocka_unit_test(device_code_that_takes_no_stream_is_refused),
        cmocka_unit_test(an_error_says_whether_work_may_be_on_the_stream),
        cmocka_unit_test(a_result_is_released),
        cmocka_unit_test(keeping_a_tuple_is_an_error),
        cmocka_unit_test(the_runtime_that_it_was_linked_with_need_not_exist),
        cmocka_unit_test(host_code_from_llvm_has_its_slots_filled),
        cmocka_unit_test(what_we_do_not_supply_is_refused_by_name),
        cmocka_unit_test(a_name_like_a_handles_is_no_obstacle),
        cmocka_unit_test(a_library_of_source_is_refused_with_the_remedy),
        cmocka_unit_test(a_library_that_calls_a_gpu_needs_a_stream_and_a_target),
        cmocka_unit_test(only_what_the_first_release_loads_has_its_abi),
        cmocka_unit_test(a_wrapper_that_the_first_release_stored_is_still_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
