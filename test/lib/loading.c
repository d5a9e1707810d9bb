/* Each entry runs its own code, whatever else the process has loaded. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/harness/harness.h"

PROBE_EXPORT int answer(void);
PROBE_EXPORT int call(void);
PROBE_EXPORT int init(void);

/* The host program happens to export names that kernels use too. */
int answer(void)
{
    return -1;
}

int call(void)
{
    return -1;
}

int init(void)
{
    return -1;
}

#define ANSWERING "out result: i32[]"

static const char *answering_library(int value)
{
    return compile_kernel(format("int value = %d;\n"
                                 "int answer(void) { return value; }\n"
                                 "int call(int *result) { *result = answer(); return 0; }\n",
                                 value));
}

static int answer_of(tc_cache *cache, const char *name)
{
    struct call result = call_of("i32[]");
    assert_ok(tc_dispatch(cache, name, result.args, result.count, NULL));
    return *(const int *)memory_of(result, 0);
}

static void kernels_and_the_host_may_export_the_same_names(void **state)
{
    (void)state;
    const char *path = new_cache();
    publish(path, "one", answering_library(1), ANSWERING);
    publish(path, "two", answering_library(2), ANSWERING);
    assert_int_equal(answer_of(view(path), "one"), 1);
    assert_int_equal(answer_of(view(path), "two"), 2);
}

/* What a static variable in a C++ inline function compiles to. */
static const char *library_with_unique_symbol(int value)
{
    return compile_kernel(
        format("__asm__(\".data; .globl only; .type only, %%gnu_unique_object;\"\n"
               "        \".balign 4; only: .long %d; .size only, 4; .text\");\n"
               "extern int only;\n"
               "int call(int *result) { *result = only; return 0; }\n",
               value));
}

static void unique_symbols_are_not_shared(void **state)
{
    (void)state;
    const char *path = new_cache();
    publish(path, "one", library_with_unique_symbol(1), ANSWERING);
    publish(path, "two", library_with_unique_symbol(2), ANSWERING);
    assert_int_equal(answer_of(view(path), "one"), 1);
    assert_int_equal(answer_of(view(path), "two"), 2);
}

static void libraries_may_share_a_soname(void **state)
{
    (void)state;
    const char *path = new_cache();
    for (int value = 1; value <= 2; value++) {
        const char *source = format("int call(int *result) { *result = %d; return 0; }", value);
        const char *library = compile_kernel_with(source, "-Wl,-soname,kernel_lib.so");
        publish(path, format("k%d", value), library, ANSWERING);
        assert_int_equal(answer_of(view(path), format("k%d", value)), value);
    }
}

static void a_cache_rebuilt_in_the_same_place_runs_the_new_code(void **state)
{
    (void)state;
    const char *path = new_cache();
    for (int round = 0; round < 4; round++) {
        int tag = fresh_tag();
        add_probe(path, "k", tag, "");
        assert_runs(dispatch(view(path), "k", ""), tag);
        remove_tree(path);
    }
}

/* Leaves a library loaded under the name of each descriptor that the next files will get. */
static void load_through_free_descriptors(const char *library)
{
    int fds[8];
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        fds[i] = open(library, O_RDONLY | O_CLOEXEC);
        assert_non_null(dlopen(format("/proc/self/fd/%d", fds[i]), RTLD_NOW));
        assert_non_null(dlopen(format("/proc/%d/fd/%d", getpid(), fds[i]), RTLD_NOW));
    }
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        close(fds[i]);
    }
}

static void a_descriptors_name_may_have_been_used_before(void **state)
{
    (void)state;
    const char *path = new_cache();
    load_through_free_descriptors(probe_library(fresh_tag()));
    for (int value = 10; value < 12; value++) {
        int tag = fresh_tag();
        add_probe(path, format("file %d", value), tag, "");
        assert_runs(dispatch(view(path), format("file %d", value), ""), tag);

        /* The clash with the host's answer() has this one loaded from a copy in memory. */
        publish(path, format("copy %d", value), answering_library(value), ANSWERING);
        assert_int_equal(answer_of(view(path), format("copy %d", value)), value);
    }
}

static void code_is_shared_by_content_and_outlives_its_cache(void **state)
{
    (void)state;
    const char *library =
        compile_kernel("static int count;\n"
                       "int call(int *result) { *result = ++count; return 0; }\n");
    for (int round = 1; round <= 3; round++) {
        const char *path = new_cache();
        publish(path, "k", library, ANSWERING);
        tc_cache *cache = open_cache(path);
        assert_int_equal(answer_of(cache, "k"), round);
        tc_close_cache(cache);
        remove_tree(path);
    }
}

static void *function_of(void *library, const char *name)
{
    void *address = dlsym(library, name);
    assert_non_null(address);
    return address;
}

static void two_copies_of_the_library_can_share_a_process(void **state)
{
    (void)state;
    const char *copy = scratch_path("libcopy.so");
    copy_file(build_path("libtilecache.so"), copy);
    void *library = dlopen(copy, RTLD_NOW | RTLD_LOCAL);
    assert_non_null(library);
    __typeof__(tc_open_cache) *open_in_copy;
    __typeof__(tc_dispatch) *dispatch_in_copy;
    __typeof__(tc_close_cache) *close_in_copy;
    *(void **)&open_in_copy = function_of(library, "tc_open_cache");
    *(void **)&dispatch_in_copy = function_of(library, "tc_dispatch");
    *(void **)&close_in_copy = function_of(library, "tc_close_cache");

    /* The two load through the same descriptor number, in turn. */
    for (int round = 0; round < 2; round++) {
        const char *path = new_cache();
        int ours = fresh_tag();
        int theirs = fresh_tag();
        add_probe(path, "ours", ours, "");
        add_probe(path, "theirs", theirs, "");
        tc_cache *cache;
        assert_runs(dispatch(view(path), "ours", ""), ours);
        assert_ok(open_in_copy(path, NULL, &cache));
        assert_runs(dispatch_in_copy(cache, "theirs", NULL, 0, NULL), theirs);
        close_in_copy(cache);
    }

    assert_int_equal(dlclose(library), 0);
    assert_non_null(dlopen(copy, RTLD_NOW | RTLD_NOLOAD));
}

static void assert_cannot_load(const char *library, const char *missing)
{
    const char *path = new_cache();
    publish(path, "k", library, "");
    assert_error(dispatch(view(path), "k", ""), TC_ERROR_UNSUPPORTED, missing, "install");
    assert_ok(verify(path));
}

static void a_missing_dependency_is_named(void **state)
{
    (void)state;
    const char *user = "int helper(void);\nint call(void) { return helper(); }\n";
    const char *dependency =
        compile_kernel_with("int helper(void) { return 0; }", "-Wl,-soname,libabsent.so.7");
    assert_cannot_load(compile_kernel_with(user, dependency), "libabsent.so.7");
    assert_cannot_load(compile_kernel(user), "helper");
}

static void a_library_cannot_make_the_stack_executable(void **state)
{
    (void)state;
    const char *path = new_cache();
    publish(path, "k", compile_kernel_with("int call(void) { return 0; }", "-Wl,-z,execstack"), "");
    assert_error(dispatch(view(path), "k", ""), TC_ERROR_UNSUPPORTED, "noexecstack");
}

static const char *library_needing(const char *soname, const char *version)
{
    const char *script = scratch_path("versions");
    write_text(script, format("%s { novelty; };", version));
    const char *future =
        compile_kernel_with("int novelty(void) { return 0; }",
                            format("-Wl,-soname,%s,--version-script='%s'", soname, script));
    return compile_kernel_with("int novelty(void);\nint call(void) { return novelty(); }\n",
                               future);
}

static void a_newer_glibc_is_named(void **state)
{
    (void)state;
    assert_cannot_load(library_needing("libm.so.6", "GLIBC_9.99"), "GLIBC_9.99");
}

static void a_newer_libstdcxx_is_named(void **state)
{
    (void)state;
    if (!dlopen("libstdc++.so.6", RTLD_NOW)) {
        skip_because("there is no libstdc++");
    }
    assert_cannot_load(library_needing("libstdc++.so.6", "GLIBCXX_9.9.99"), "GLIBCXX_9.9.99");
}

static void code_for_another_processor_is_listed_but_not_run(void **state)
{
    (void)state;
    const char *library = probe_library(1);
    size_t size;
    Elf64_Ehdr *header = (Elf64_Ehdr *)read_file(library, &size);
    header->e_machine = header->e_machine == EM_X86_64 ? EM_AARCH64 : EM_X86_64;
    write_file(library, header, size);
    const char *path = new_cache();
    publish(path, "k", library, "");

    const tc_entry *entry = only_entry(view(path), "k");
    const char *cpu = header->e_machine == EM_X86_64 ? "x86_64" : "aarch64";
    assert_refused(dispatch(view(path), "k", ""), TC_ERROR_NO_MATCH, cpu);
    assert_error(try_load(entry, 0), TC_ERROR_UNSUPPORTED, cpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_and_the_host_may_export_the_same_names),
        cmocka_unit_test(unique_symbols_are_not_shared),
        cmocka_unit_test(libraries_may_share_a_soname),
        cmocka_unit_test(a_cache_rebuilt_in_the_same_place_runs_the_new_code),
        cmocka_unit_test(a_descriptors_name_may_have_been_used_before),
        cmocka_unit_test(code_is_shared_by_content_and_outlives_its_cache),
        cmocka_unit_test(two_copies_of_the_library_can_share_a_process),
        cmocka_unit_test(a_missing_dependency_is_named),
        cmocka_unit_test(a_library_cannot_make_the_stack_executable),
        cmocka_unit_test(a_newer_glibc_is_named),
        cmocka_unit_test(a_newer_libstdcxx_is_named),
        cmocka_unit_test(code_for_another_processor_is_listed_but_not_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
