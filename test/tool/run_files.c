/* run: reading and writing .npy files, in every dtype. */
#include <sys/stat.h>
#include <unistd.h>

#include "tool/support/npy_files.h"
#include "tool/support/tool.h"

static const int16_t six[] = {1, 2, 3, 4, 5, 6};

/* Passes a file through a kernel that leaves x as it is, and returns the file that is saved. */
static const char *pass_through(const char *type, const char *path)
{
    const char *saved = scratch_path("saved.npy");
    tool_add(idle_kernel(), "k", format("x: %s", type), "--replace");
    tool_succeeds("run k x='%s' --out x='%s'", path, saved);
    return saved;
}

static void every_version_order_and_spelling_reads_alike(void **state)
{
    (void)state;
    const int16_t by_columns[] = {1, 4, 2, 5, 3, 6};
    const uint8_t big_endian[] = {0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6};
    const char *plain = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }\n";
    const char *files[] = {
        npy_file_with_header(1, plain, six, sizeof six),
        npy_file_with_header(2, format("%-70000s", plain), six, sizeof six),
        npy_file_with_header(3, plain, six, sizeof six),
        npy_file_with_header(1, "{\"shape\":(2L,3L,),\"fortran_order\":False,\"descr\":\"=i2\"}",
                             six, sizeof six),
        npy_file_with_header(1, "{'descr': '<i2', 'fortran_order': True, 'shape': ( 2 , 3 ) }",
                             by_columns, sizeof by_columns),
        npy_file(">i2", "(2, 3)", big_endian, sizeof big_endian),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_npy(pass_through("i16[m, n]", files[i]), "<i2", "(2, 3)", six, sizeof six);
    }
}

static void numpys_dtypes_pass_unchanged(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"bool[n]", "|b1", "(8,)"}, {"i8[n]", "|i1", "(8,)"},       {"u8[n]", "|u1", "(8,)"},
        {"u16[n]", "<u2", "(4,)"},  {"f16[n]", "<f2", "(4,)"},      {"i32[n]", "<i4", "(2,)"},
        {"u32[n]", "<u4", "(2,)"},  {"i64[n]", "<i8", "(1,)"},      {"u64[n]", "<u8", "(1,)"},
        {"f64[n]", "<f8", "(1,)"},  {"f16x2[2]", "<f2", "(2, 2)"},  {"i4[2, 8]", "|u1", "(2, 4)"},
        {"u1[64]", "|u1", "(8,)"},  {"f4e2m1x2[8]", "|u1", "(8,)"}, {"f8e8m0[8]", "|u1", "(8,)"},
    };
    const uint8_t bytes[] = {1, 0, 1, 1, 0, 0, 1, 1};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *file = npy_file(cases[i][1], cases[i][2], bytes, sizeof bytes);
        assert_npy(pass_through(cases[i][0], file), cases[i][1], cases[i][2], bytes, sizeof bytes);
    }
}

static void floats_round_to_the_dtypes_that_numpy_lacks(void **state)
{
    (void)state;
    static const float given[] = {1.0625F, 1.1875F, -3.3F, 1e6F, 0x1.8p-10F};
    static const struct {
        const char *type;
        float rounded[COUNT_OF(given)];
    } cases[] = {
        {"bf16[n]", {1.0625F, 1.1875F, -3.296875F, 999424, 0x1.8p-10F}},
        {"f8e4m3[n]", {1, 1.25F, -3.25F, 448, 0x1p-9F}},
        {"f8e4m3fnuz[n]", {1, 1.25F, -3.25F, 240, 0x1p-9F}},
        {"f8e5m2[n]", {1, 1.25F, -3.5F, 57344, 0x1.8p-10F}},
        {"f8e5m2fnuz[n]", {1, 1.25F, -3.5F, 57344, 0x1.8p-10F}},
    };
    const char *file = npy_file("<f4", "(5,)", given, sizeof given);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_npy(pass_through(cases[i].type, file), "<f4", "(5,)", cases[i].rounded,
                   sizeof given);
    }
}

static void their_bits_are_taken_as_they_are(void **state)
{
    (void)state;
    const uint16_t bf16[] = {0x3f80, 0xc000};
    const uint8_t f8e4m3[] = {0x38, 0xc0};
    const float values[] = {1, -2};
    const char *saved[] = {
        pass_through("bf16[n]", npy_file("<V2", "(2,)", bf16, sizeof bf16)),
        pass_through("bf16[n]", npy_file("<i2", "(2,)", bf16, sizeof bf16)),
        pass_through("f8e4m3[n]", npy_file("|u1", "(2,)", f8e4m3, sizeof f8e4m3)),
    };
    for (size_t i = 0; i < COUNT_OF(saved); i++) {
        assert_npy(saved[i], "<f4", "(2,)", values, sizeof values);
    }
}

static void what_no_file_can_hold_is_refused(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "packed", "x: i4[2, n]", "");
    tool_succeeds("run packed n=3");
    assert_contains(tool_fails("run packed n=3 --out x='%s'", scratch_path("x.npy")), "i4[2, 3]",
                    "multiple of 2");
    assert_contains(tool_fails("run packed x='%s'", npy_file("<i2", "(2, 3)", six, sizeof six)),
                    "dtype i16, expected i4");

    assert_contains(tool_fails("run packed x='%s'", npy_file("<V1", "(2, 6)", six, sizeof six)),
                    "one element in each byte", "pack it");

    tool_add(idle_kernel(), "vector", "x: i16x2[n]", "");
    assert_contains(tool_fails("run vector x='%s'", npy_file("<i2", "(2, 3)", six, sizeof six)),
                    "lanes of i16x2");
}

static void bad_headers_are_explained(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"<c8", "(1,)", "dtype '<c8'"},
        {"|O", "(1,)", "dtype '|O'"},
        {"", "(1,)", "dtype ''"},
        {"<i2", "(7,)", "12 bytes of data, but its shape needs 14"},
        {"<i2", "(5,)", "12 bytes of data, but its shape needs 10"},
        {"<i2", "(-6,)", "expected a dimension"},
        {"<i2", "(2 3)", "expected ',' or ')'"},
        {"<i2", "[6]", "expected a shape"},
        {"<i2", "(99999999999999999999,)", "expected a dimension"},
        {"<i2", "(4294967296, 4294967296)", "impossibly large"},
        {"<i2", "(1, 1, 1, 1, 1, 1, 1, 1, 6)", "more than 8 dimensions"},
        {"<i2", "(1, 1, 1, 1, 1, 1, 1, 1, 1, 6)", "more than 9 dimensions"},
        {"<i2", "(6,), 'shape': (6,)", "expected '}'"},
    };
    tool_add(idle_kernel(), "k", "x: i16[n]", "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *file = npy_file(cases[i][0], cases[i][1], six, sizeof six);
        assert_contains(tool_fails("run k x='%s'", file), file, cases[i][2]);
    }
    assert_contains(
        tool_fails("run k x='%s'", npy_file_with_header(1, "{'descr': [('a', '<i2')]}", "", 0)),
        "records");
    assert_contains(tool_fails("run k x='%s'", npy_file_with_header(1, "{'shape': (0,)}", "", 0)),
                    "once each");
    assert_contains(tool_fails("run k x='%s'", npy_file_with_header(4, "{}", "", 0)),
                    "version 4.0");
    assert_contains(tool_fails("run k x=Makefile"), "not a .npy file");
    assert_contains(tool_fails("run k x='%s'", scratch_directory()), "not a regular file");
}

static void a_file_cut_anywhere_is_corrupt(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "k", "x: i16[n]", "");
    const char *file = npy_file_with_header(2, "{'descr':'<i2','fortran_order':False,'shape':(6,)}",
                                            six, sizeof six);
    tool_succeeds("run k x='%s'", file);
    for (size_t size = file_size(file); size > 0; size--) {
        truncate_file(file, size - 1);
        assert_contains(tool_fails("run k x='%s'", file), "corrupt", file);
    }
}

static void a_failure_leaves_the_users_files_alone(void **state)
{
    (void)state;
    const char *failing =
        compile_kernel("int call(void) { return -1; }\n"
                       "const char *get_last_error(void) { return \"no luck\"; }");
    tool_add(failing, "failing", "x: f32[n]", "");
    tool_add(idle_kernel(), "k", "x: f32[1], y: f32[n]", "");
    const char *directory = scratch_directory();
    const char *kept = format("%s/kept.npy", directory);
    const char *pipe = format("%s/pipe", directory);
    write_text(kept, "precious");
    assert_int_equal(mkfifo(pipe, 0600), 0);

    const char *run = format("run k n=4096 --out x='%s'", kept);
    assert_contains(tool_fails("run failing n=4 --out x='%s'", kept), "kernel failure", "no luck");
    assert_contains(tool_fails("%s --out y='%s/absent/y.npy'", run, directory), "cannot write");
    assert_contains(tool_fails("%s --out y='%s'", run, pipe), "not a regular file");
    assert_contains(tool_fails("%s --out y='%s/./kept.npy'", run, directory), "its own file");

    /* x fits under the limit and y does not, as when the disk fills. */
    struct outcome full = run_shell(format("trap '' XFSZ; ulimit -f 4; '%s' %s --out y='%s/y.npy'",
                                           build_path("tilecache"), run, directory));
    assert_int_equal(full.status, 1);
    assert_contains(full.err, "cannot save", "y.npy");

    assert_string_equal(read_file(kept, NULL), "precious");
    assert_string_equal(shell_output(format("ls -A '%s'", directory)), "kept.npy\npipe\n");
}

static void saving_keeps_links_and_permissions(void **state)
{
    (void)state;
    const char *file = npy_file("<i2", "(6,)", six, sizeof six);
    const char *link = scratch_path("link.npy");
    assert_int_equal(chmod(file, 0640), 0);
    assert_int_equal(symlink(file, link), 0);
    tool_add(idle_kernel(), "k", "x: i16[n]", "");
    tool_succeeds("run k x=zeros n=1 --out x='%s'", link);

    const int16_t zero = 0;
    struct stat info;
    assert_npy(file, "<i2", "(1,)", &zero, sizeof zero);
    assert_int_equal(stat(file, &info), 0);
    assert_int_equal(info.st_mode & 0777, 0640);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(every_version_order_and_spelling_reads_alike),
        tool_test(numpys_dtypes_pass_unchanged),
        tool_test(floats_round_to_the_dtypes_that_numpy_lacks),
        tool_test(their_bits_are_taken_as_they_are),
        tool_test(what_no_file_can_hold_is_refused),
        tool_test(bad_headers_are_explained),
        tool_test(a_file_cut_anywhere_is_corrupt),
        tool_test(a_failure_leaves_the_users_files_alone),
        tool_test(saving_keeps_links_and_permissions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
