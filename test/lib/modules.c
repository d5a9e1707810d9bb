/* Fat binaries, PTX and nvJitLink's cubins, as the fake driver sees them launched. */
#include <elf.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "support/cubin.h"

#define SCALE "x: f32[n], out y: f32[n], alpha: f32"
#define LAUNCH "scale<<<ceildiv(n, 128), 128>>>(x, y, alpha, n)"
#define PARAMS ".param .u64 .ptr .global .align 16 x, .param .u64 y, .param .f32 a, .param .u32 n"
#define HEADING ".version 8.0\n.target sm_80\n.address_size 64\n"

static const char *text_file(const char *text)
{
    const char *path = scratch_path("kernel.ptx");
    write_text(path, text);
    return path;
}

static const char *ptx_file(const char *params, const char *directives)
{
    return text_file(format("// .entry scale(.param .u8 c) {\n" HEADING ".file 1 \"a/*(.cu\"\n"
                            ".visible .entry scale_more() { ret; } /* } */\n"
                            ".visible .entry scale(%s) %s { ret; }\n",
                            params, directives));
}

static tc_status try_add(const char *path, const char *file, const char *launch)
{
    const tc_kernel_file kernel = {.path = file, .signature = SCALE, .launch = launch};
    return try_publish(path, "k", TC_WRITE_NEW, kernel, NULL);
}

static void assert_launches(const char *file, const char *target)
{
    const char *path = new_cache();
    assert_ok(try_add(path, file, LAUNCH));
    const tc_entry *entry = only_entry(view(path), "k");
    assert_string_equal(tc_entry_describe(entry)->target, target);
    assert_string_equal(tc_entry_describe(entry)->abi, "module");
    assert_ok(tc_check_load(entry));
    assert_ok(launch_recorded(load(entry, 0), "ppfi", "f32[129] cuda 0, f32[129] cuda 0, 1.5"));
    assert_string_equal(recorded_launches(), "scale [2, 1, 1] [128, 1, 1] 0 (a, b, 1.5, 129)");
}

static void ptx_is_launched(void **state)
{
    (void)state;
    const char *file = ptx_file(PARAMS, ".maxntid 128, 1, 1");
    assert_launches(file, "compute_80");
    replace_in_file(file, "sm_80", "sm_90a, debug");
    assert_launches(file, "compute_90a");
}

static void a_description_must_fit_the_ptx(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {ptx_file(PARAMS, ""), NULL, "its kernels are: scale_more, scale"},
        {ptx_file(PARAMS, ""), "scal<<<1, 1>>>()", "the PTX has no kernel called scal"},
        {ptx_file(".param .align 8 .b8 job[24], .param.b16 h", ""), LAUNCH, "are 24, 2"},
        {ptx_file(PARAMS, ".maxntid 8, 8"), LAUNCH, "64"},
        {ptx_file(PARAMS, ".reqntid 256"), LAUNCH, "256"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(try_add(new_cache(), cases[i][0], cases[i][1]), TC_ERROR_ARGUMENT,
                     cases[i][2]);
    }
    assert_error(try_add(new_cache(), text_file(HEADING ".entry scale() { re"), LAUNCH),
                 TC_ERROR_CORRUPT, "cut short");
    assert_error(try_add(new_cache(), text_file(".version 8.0 .target sm_80"), LAUNCH),
                 TC_ERROR_UNSUPPORTED, ".address_size 64");
    assert_error(try_add(new_cache(), ptx_file(".param .texref t", ""), LAUNCH),
                 TC_ERROR_UNSUPPORTED, "parameter 1");
}

/* NVIDIA's own tools assemble the PTX for an architecture. Gives the option that names the cubin.
 */
static const char *assembled(const char *ptx, int arch)
{
    if (run_shell("ptxas --version").status != 0) {
        skip_because("there is no ptxas");
    }
    const char *cubin = scratch_path("kernel.cubin");
    shell_output(format("ptxas -arch=sm_%d '%s' -o '%s'", arch, ptx, cubin));
    return format("'--image3=kind=elf,sm=%d,file=%s'", arch, cubin);
}

static const char *fatbin_of(const char *first, const char *second, const char *options)
{
    const char *path = scratch_path("kernel.fatbin");
    shell_output(format("fatbinary -64 '--create=%s' %s %s %s", path, options, first, second));
    return path;
}

static const char *const packings[] = {"--compress=false", "--compress-all --compress-mode=speed",
                                       "--compress-all --compress-mode=size"};

static void a_fat_binary_is_launched_however_it_is_packed(void **state)
{
    (void)state;
    const char *ptx = ptx_file(PARAMS, "");
    const char *images = format("%s %s", assembled(ptx, 80), assembled(ptx, 90));
    const char *text = format("'--image3=kind=ptx,sm=80,file=%s'", ptx);
    for (size_t i = 0; i < COUNT_OF(packings); i++) {
        assert_launches(fatbin_of(images, text, packings[i]), "sm_90,sm_80,compute_80");
        assert_launches(fatbin_of(text, "", packings[i]), "compute_80");
    }
}

static void every_image_must_fit_the_description(void **state)
{
    (void)state;
    const char *right = assembled(ptx_file(PARAMS, ""), 90);
    const char *wrong = assembled(ptx_file(".param .u64 x", ""), 80);
    for (size_t i = 0; i < COUNT_OF(packings); i++) {
        assert_error(try_add(new_cache(), fatbin_of(right, wrong, packings[i]), LAUNCH),
                     TC_ERROR_ARGUMENT, "its code for sm_80", "takes 1 arguments");
    }
}

static void only_a_limit_of_every_image_refuses_a_launch(void **state)
{
    (void)state;
    const char *narrow = ptx_file(PARAMS, ".maxntid 64");
    const char *first = assembled(narrow, 80);
    assert_launches(fatbin_of(first, assembled(ptx_file(PARAMS, ""), 90), ""), "sm_90,sm_80");
    assert_error(try_add(new_cache(), fatbin_of(first, assembled(narrow, 90), ""), LAUNCH),
                 TC_ERROR_ARGUMENT, "could never launch");
}

static void a_damaged_fat_binary_is_refused(void **state)
{
    (void)state;
    const char *image = assembled(ptx_file(PARAMS, ""), 90);
    const char *file = fatbin_of(image, "", packings[2]);
    const char *doubled = scratch_path("two.fatbin");
    shell_output(format("cat '%s' '%s' >'%s'", file, file, doubled));
    assert_error(try_add(new_cache(), doubled, LAUNCH), TC_ERROR_UNSUPPORTED, "several");

    size_t size = 0;
    const char *bytes = read_file(file, &size);
    flip_byte(file, (size_t)((const char *)memmem(bytes, size, "\x28\xb5\x2f\xfd", 4) - bytes));
    assert_error(try_add(new_cache(), file, LAUNCH), TC_ERROR_CORRUPT, "compressed");
    enum { PLAIN_SIZE_UPPER_HALF = 76 };
    flip_byte(file, PLAIN_SIZE_UPPER_HALF);
    assert_error(try_add(new_cache(), file, LAUNCH), TC_ERROR_UNSUPPORTED, "1073741824 bytes");
    truncate_file(file, size - 8);
    assert_error(try_add(new_cache(), file, LAUNCH), TC_ERROR_CORRUPT, "cut short");
}

static void a_cubins_tables_may_lie_at_any_offset(void **state)
{
    (void)state;
    const char *file = stand_in_cubin("sm_90", "scale(8, 8, 4, 4)");
    size_t size = 0;
    const char *bytes = read_file(file, &size);
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    size_t table_size = header.e_shnum * sizeof(Elf64_Shdr);
    size_t offset = size | 1;
    char *moved = scratch_memory(offset + table_size);
    memcpy(moved, bytes, size);
    memcpy(moved + offset, bytes + header.e_shoff, table_size);
    header.e_shoff = offset;
    memcpy(moved, &header, sizeof header);
    write_file(file, moved, offset + table_size);
    assert_launches(file, "sm_90");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ptx_is_launched),
        cmocka_unit_test(a_description_must_fit_the_ptx),
        cmocka_unit_test(a_fat_binary_is_launched_however_it_is_packed),
        cmocka_unit_test(every_image_must_fit_the_description),
        cmocka_unit_test(only_a_limit_of_every_image_refuses_a_launch),
        cmocka_unit_test(a_damaged_fat_binary_is_refused),
        cmocka_unit_test(a_cubins_tables_may_lie_at_any_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
