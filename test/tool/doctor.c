/* doctor, on host kernels and the fake driver's two sm_90 devices. */
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/cubin.h"
#include "support/ffi_library.h"
#include "support/program.h"
#include "tool/support/tool.h"

#define IN_OWN_NAMESPACE "unshare --map-root-user --mount "

enum { DEADLINE_SECONDS = 20 };

static const char *report_with_findings(const char *options)
{
    struct outcome outcome = tool_reports_failure("doctor --json %s", options);
    assert_contains(outcome.err, "cannot run all of this cache");
    return outcome.out;
}

/* The only finding, as JSON. */
static const char *finding_in(const char *report, const char *check)
{
    const char *finding = json_at(report, "findings.0");
    assert_string_equal(json_at(report, "findings"), format("[%s]", finding));
    assert_string_equal(json_at(finding, "check"), check);
    return finding;
}

static void add_cubin(const char *name, const char *target)
{
    tool_add(stand_in_cubin(target, "k(4)"), name, "n: i32", "--launch 'k<<<1, 1>>>(n)' --append");
}

static void a_sound_cache_shows_where_each_name_runs(void **state)
{
    (void)state;
    add_cubin("both", "sm_80");
    add_cubin("both", "sm_90a");
    tool_add(
        compile_kernel_with("double cos(double); int call(int n) { return cos(n) > 2; }", "-lm"),
        "host", "n: i32", "");
    const char *report = tool_succeeds("doctor --load --json");
    assert_string_equal(json_at(report, "gpus.1.target"), "sm_90");
    assert_contains(json_at(report, "names.0.built_for"), "sm_80", "sm_90a");
    assert_string_equal(json_at(report, "names.0.runs_on"), "[\"0\",\"1\"]");
    assert_string_equal(json_at(report, "names.1.runs_on"), "[\"host\"]");
    assert_string_equal(json_at(report, "library_count"), "1");
    assert_contains(tool_succeeds("doctor"), "Fake GPU", "GPU 0, GPU 1", "Found nothing");
}

static void a_missing_or_empty_cache_is_a_finding(void **state)
{
    (void)state;
    assert_contains(finding_in(report_with_findings(""), "cache"), current_cache());
    make_directories(current_cache());
    assert_contains(finding_in(report_with_findings(""), "cache"), "no entries");
}

static void names_for_other_gpus_share_a_finding(void **state)
{
    (void)state;
    add_cubin("new", "sm_100a");
    add_cubin("old", "sm_80");
    const char *finding = finding_in(report_with_findings(""), "target");
    assert_string_equal(json_at(finding, "subjects"), "[\"new\",\"old\"]");
    assert_contains(tool_outcome("doctor").out, "nothing here",
                    "target: no variant runs on Fake GPU (sm_90)",
                    "remedy:  compile one for sm_90");
}

static void a_name_for_another_cpu_is_a_finding(void **state)
{
    (void)state;
    size_t size;
    Elf64_Ehdr *header = (void *)read_file(idle_kernel(), &size);
    header->e_machine = header->e_machine == EM_X86_64 ? EM_AARCH64 : EM_X86_64;
    const char *foreign = scratch_path("foreign.so");
    write_file(foreign, header, size);
    tool_add(foreign, "k", "n: i32", "");
    assert_contains(finding_in(report_with_findings(""), "target"), "no variant is built for");
    tool_add(idle_kernel(), "k", "n: i32", "--append");
    tool_succeeds("doctor");
}

static void use_driver(const char *source)
{
    const char *directory = scratch_directory();
    copy_file(compile_kernel(source), format("%s/libcuda.so.1", directory));
    setenv("LD_LIBRARY_PATH", directory, 1);
}

static void only_gpu_kernels_need_the_driver(void **state)
{
    (void)state;
    use_driver("int cuInit;");
    tool_add(idle_kernel(), "host", "n: i32", "");
    assert_contains(tool_succeeds("doctor"), "too old");
    add_cubin("gpu", "sm_90");
    assert_contains(json_at(finding_in(report_with_findings(""), "driver"), "remedy"), "CUDA 12");
    use_driver("int raise(int); int cuGetProcAddress_v2(void) { return raise(9); }");
    assert_contains(finding_in(report_with_findings(""), "driver"), "asking the driver");
}

/* Puts libNAME.so in `directory`, with all its symbols under one version. */
static void make_library(const char *directory, const char *name, const char *version,
                         const char *source, const char *flags)
{
    const char *script = scratch_text("versions", format("%s { global: *; };", version));
    const char *all_flags =
        format("-Wl,-soname,lib%s.so,--version-script='%s' %s", name, script, flags);
    copy_file(compile_kernel_with(source, all_flags), format("%s/lib%s.so", directory, name));
}

static void missing_libraries_and_versions_are_named(void **state)
{
    (void)state;
    const char *directory = scratch_directory();
    const char *inner = "int inner(void) { return 0; }";
    make_library(directory, "inner", "INNER_2", inner, "");
    make_library(directory, "outer", "OUTER_1", "int inner(); int outer(void) { return inner(); }",
                 format("-L'%s' -linner -Wl,-rpath,'$ORIGIN'", directory));
    tool_add(compile_kernel_with("int outer(); int call(void) { return outer(); }",
                                 format("-L'%s' -louter", directory)),
             "k", "n: i32", "");
    assert_contains(finding_in(report_with_findings(""), "library"), "needs libouter.so",
                    "LD_LIBRARY_PATH");

    tool_add(compile_kernel_with("int outer(); int call(void) { return outer(); }",
                                 format("-L'%s' -louter -Wl,-rpath,'%s'", directory, directory)),
             "k", "n: i32", "--replace");
    tool_succeeds("doctor --load");

    make_library(directory, "inner", "INNER_1", inner, "");
    assert_contains(finding_in(report_with_findings(""), "library"),
                    "libouter.so needs version INNER_2", "install a newer libinner.so");
    assert_contains(tool_fails("run k n=1"), "INNER_2");
}

static void what_the_loader_would_refuse_is_found_without_loading(void **state)
{
    (void)state;
    const char *stack = compile_kernel_with("int call(void) { return 0; }", "-Wl,-z,execstack");
    const char *lacking = compile_kernel("int helper(void); int call(void) { return helper(); }");
    tool_add(stack, "k", "n: i32", "");
    assert_contains(finding_in(report_with_findings(""), "support"), "-Wl,-z,noexecstack");
    tool_add(lacking, "k", "n: i32", "--replace");
    assert_contains(finding_in(report_with_findings(""), "library"), "needs the symbol helper");
    assert_contains(tool_fails("run k n=1"), "helper");

    tool_add(PROGRAM_OF({"part", stack, ""}), "k", "n: i32", "--replace --launch 'part()'");
    assert_contains(finding_in(report_with_findings(""), "support"), "-Wl,-z,noexecstack");
    tool_add(PROGRAM_OF({"part", lacking, ""}), "k", "n: i32", "--replace --launch 'part()'");
    assert_contains(finding_in(report_with_findings(""), "library"), "needs the symbol helper");

    const char *body = "TVMFFIErrorSetRaisedFromCStr(\"\", \"\"); return -1;";
    tool_add(ffi_library((struct ffi_module){0}, body), "k", "n: i32", "--replace");
    tool_succeeds("doctor");
}

static void code_runs_only_if_asked_and_then_in_a_child(void **state)
{
    (void)state;
    const char *mark = scratch_path("ran");
    const char *source = format("#include <stdio.h>\n"
                                "#include <signal.h>\n"
                                "__attribute__((constructor)) static void start(void) {\n"
                                "    fopen(\"%s\", \"w\"); puts(\"noise\"); fflush(0); raise(9);\n"
                                "}\n"
                                "int call(void) { return 0; }\n",
                                mark);
    tool_add(compile_kernel(source), "k", "n: i32", "");
    tool_succeeds("doctor");
    assert_false(file_exists(mark));
    assert_contains(finding_in(report_with_findings("--load"), "load"), "was loading it");
    assert_true(file_exists(mark));
}

static void damage_is_reported_once(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "k", "n: i32", "");
    flip_byte(stored_binary(current_cache(), "k"), 100);
    const char *report = report_with_findings("");
    assert_contains(json_at(finding_in(report, "damage"), "remedy"), "again");
    assert_string_equal(json_at(report, "names.0.runs_on"), "[]");
}

static void refused_entries_are_findings(void **state)
{
    (void)state;
    const char *saved = find_files("test/fixtures/hip/triton-3.9.0/cache/*")[0];
    copy_tree(saved, current_cache());
    shell_output("sed -i 's/\"instrumentation_mode\": \"/&any/' \"$TILECACHE_DIR\"/*.json");
    assert_contains(json_at(finding_in(report_with_findings(""), "refused"), "remedy"),
                    "compile it again");
}

static void a_world_writable_cache_is_a_finding_unless_trusted(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "k", "n: i32", "");
    shell_output("chmod o+w \"$TILECACHE_DIR\"");
    assert_contains(json_at(finding_in(report_with_findings(""), "permissions"), "remedy"),
                    "chmod o-w");
    tool_succeeds("doctor --trust-world-writable");
}

/* The mounts end with the command. */
static struct outcome doctor_after(const char *mounts, const char *options)
{
    const char *command = format(IN_OWN_NAMESPACE "sh -c '%s && \"$0\" \"$@\"'", mounts);
    if (run_shell(format("%s true", command)).status != 0) {
        skip_because("this process may not make a mount");
    }
    return run_shell(format("%s '%s' doctor --json %s", command, build_path("tilecache"), options));
}

static void a_noexec_mount_stops_libraries_but_not_cubins(void **state)
{
    (void)state;
    const char *mounts = "mount --bind -o noexec \"$TILECACHE_DIR\" \"$TILECACHE_DIR\"";
    add_cubin("cubin", "sm_90");
    assert_int_equal(doctor_after(mounts, "").status, 0);
    tool_add(idle_kernel(), "k", "n: i32", "");
    assert_contains(finding_in(doctor_after(mounts, "").out, "support"),
                    format("%s is mounted noexec", current_cache()), "remount");
    assert_int_equal(doctor_after(mounts, "--copy-if-noexec").status, 0);
}

static void too_few_mappings_are_a_finding(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "k", "n: i32", "");
    const char *limit = scratch_path("limit");
    const char *mounts = format("mount --bind \"%s\" /proc/sys/vm/max_map_count", limit);
    write_text(limit, "1005\n");
    assert_int_equal(doctor_after(mounts, "").status, 0);
    write_text(limit, "1004\n");
    assert_contains(finding_in(doctor_after(mounts, "").out, "mappings"), "vm.max_map_count=2010");
}

static void report_into_pipe(void *ends)
{
    signal(SIGINT, SIG_DFL);
    alarm(DEADLINE_SECONDS);
    dup2(((int *)ends)[1], STDOUT_FILENO);
    execl(build_path("tilecache"), "tilecache", "doctor", NULL);
    fail_test("cannot run the tool");
}

/* It is held up by a full pipe, well after its child has asked the driver. */
static void it_can_be_interrupted_at_any_time(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    int capacity = fcntl(ends[1], F_SETPIPE_SZ, 1);
    for (int printed = 0; printed < 3 * capacity; printed += TC_MAX_NAME_SIZE) {
        publish(current_cache(), format("%0*d", TC_MAX_NAME_SIZE, printed), idle_kernel(), "");
    }
    pid_t doctor = start_child(report_into_pipe, ends);
    close(ends[1]);
    char first;
    assert_int_equal(read(ends[0], &first, 1), 1);
    kill(doctor, SIGINT);
    assert_int_equal(wait_for_child(doctor), STATUS_SIGNALLED + SIGINT);
    close(ends[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(a_sound_cache_shows_where_each_name_runs),
        tool_test(a_missing_or_empty_cache_is_a_finding),
        tool_test(names_for_other_gpus_share_a_finding),
        tool_test(a_name_for_another_cpu_is_a_finding),
        tool_test(only_gpu_kernels_need_the_driver),
        tool_test(missing_libraries_and_versions_are_named),
        tool_test(what_the_loader_would_refuse_is_found_without_loading),
        tool_test(code_runs_only_if_asked_and_then_in_a_child),
        tool_test(damage_is_reported_once),
        tool_test(refused_entries_are_findings),
        tool_test(a_world_writable_cache_is_a_finding_unless_trusted),
        tool_test(a_noexec_mount_stops_libraries_but_not_cubins),
        tool_test(too_few_mappings_are_a_finding),
        tool_test(it_can_be_interrupted_at_any_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
