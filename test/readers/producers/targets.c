/* Holds what we read of device code, and where we think it runs, against NVIDIA's own tools. */
#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"

/* After the harness, which has settled the clash over fail(). */
#include "model/target.h"

enum { MAX_TARGETS = 64, NEWEST_PTX = 99, OLDEST_PTX = 80 };

struct assembler {
    const char *program;
    int ptx_version;
    const char *targets[MAX_TARGETS]; /* such as "90a", with NULL after the last */
    const char *cubin;                /* the latest that it wrote */
};

static bool assembles(struct assembler *assembler, const char *written_for, const char *target)
{
    const char *source = format("%s.ptx", assembler->cubin);
    write_text(source,
               format(".version %d.%d\n.target sm_%s\n.address_size 64\n"
                      ".visible .entry k(.param .u64 x, .param .u16 s, .param .f32 f)\n"
                      "{ ret; }\n",
                      assembler->ptx_version / 10, assembler->ptx_version % 10, written_for));
    const char *const command[] = {assembler->program,
                                   format("--gpu-name=sm_%s", target),
                                   source,
                                   "-o",
                                   assembler->cubin,
                                   NULL};
    return run_program(command).status == 0;
}

static struct assembler assembler_at(const char *program)
{
    struct assembler assembler = {program, NEWEST_PTX, .cubin = scratch_path("k.cubin")};
    while (!assembles(&assembler, "80", "80")) {
        assert_true(--assembler.ptx_version >= OLDEST_PTX);
    }
    const char *from_sm_80_on = "grep -oP \"(?<='sm_)([89]|1\\d)\\d[af]?(?=')\" | sort -u";
    char *rest = format("%s", shell_output(format("'%s' --help | %s", program, from_sm_80_on)));
    for (size_t i = 0; rest[0]; i++) {
        assert_true(i + 1 < MAX_TARGETS);
        assembler.targets[i] = strsep(&rest, "\n");
    }
    assert_non_null(assembler.targets[0]);
    return assembler;
}

/* Triton's wheels bring assemblers of several CUDA releases, older and newer than the toolkit. */
static void for_each_assembler(void (*check)(struct assembler *assembler))
{
    const char *packages = getenv("TILELANG_PACKAGES");
    if (!packages) {
        skip_because("TILELANG_PACKAGES is not set; run make test-producers");
    }
    const char **programs =
        find_files(format("%s/../triton-*/triton/backends/nvidia/bin/ptxas*", packages));
    assert_non_null(programs[0]);
    for (; *programs; programs++) {
        struct assembler assembler = assembler_at(*programs);
        check(&assembler);
    }
}

static const char *target_on_record(tc_kernel_file file)
{
    const char *path = scratch_path("cache");
    publish_file(path, "k", TC_WRITE_NEW, file);
    tc_cache *cache = open_cache(path);
    const char *target = format("%s", tc_entry_describe(only_entry(cache, "k"))->target);
    tc_close_cache(cache);
    return target;
}

static void check_cubins(struct assembler *assembler)
{
    const tc_kernel_file file = {.path = assembler->cubin,
                                 .signature = "x: f32*, s: i16, f: f32",
                                 .launch = "k<<<1, 1>>>(x, s, f)"};
    for (const char **target = assembler->targets; *target; target++) {
        assert_true(assembles(assembler, *target, *target));
        assert_string_equal(target_on_record(file), format("sm_%s", *target));
    }
}

static void the_target_and_parameters_of_every_cubin_are_read(void **state)
{
    (void)state;
    for_each_assembler(check_cubins);
}

static bool is_plain(const char *target)
{
    return target[strspn(target, "0123456789")] == '\0';
}

static void check_family(struct assembler *assembler, const char *family)
{
    struct target target;
    assert_ok(target_parse(format("compute_%s", family), &target));
    for (const char **gpu = assembler->targets; *gpu; gpu++) {
        bool we_allow = target_affinity(&target, (int)strtol(*gpu, NULL, 10)) > 0;
        if (is_plain(*gpu) && assembles(assembler, family, *gpu) != we_allow) {
            fail_test("%s disagrees on compute_%s for sm_%s", assembler->program, family, *gpu);
        }
    }
}

static void check_families(struct assembler *assembler)
{
    for (const char **target = assembler->targets; *target; target++) {
        if (strchr(*target, 'f')) {
            check_family(assembler, *target);
        }
    }
}

static void a_family_has_the_members_that_the_assemblers_give_it(void **state)
{
    (void)state;
    for_each_assembler(check_families);
}

static void the_images_of_nvccs_libraries_are_read(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-gencode arch=compute_80,code=[sm_86,compute_80] -gencode arch=compute_90a,code=sm_90a "
         "-gencode arch=compute_100f,code=[sm_100f,compute_100f] -Xfatbin -compress-all",
         "sm_100f,sm_90a,sm_86,compute_100f,compute_80"},
        {"-gencode arch=compute_90a,code=compute_90a", "compute_90a"},
        {"-gencode arch=compute_90a,code=sm_90a -rdc=true", "sm_90a"},
    };
    if (run_shell("nvcc --list-gpu-code | grep -q sm_103").status != 0) {
        skip_because("there is no nvcc of CUDA 12.9 or newer");
    }
    const char *source = scratch_path("k.cu");
    const tc_kernel_file file = {.path = scratch_path("k.so"), .signature = ""};
    write_text(source, "__global__ void k() {}\n"
                       "extern \"C\" int call(cudaStream_t s) { k<<<1, 1, 0, s>>>(); return 0; }");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell_output(format("set -f; nvcc -shared -Xcompiler -fPIC %s '%s' -o '%s'", cases[i][0],
                            source, file.path));
        assert_string_equal(target_on_record(file), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_target_and_parameters_of_every_cubin_are_read),
        cmocka_unit_test(a_family_has_the_members_that_the_assemblers_give_it),
        cmocka_unit_test(the_images_of_nvccs_libraries_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
