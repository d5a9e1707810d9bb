/* Holds the library's own declarations of the Driver API against the CUDA toolkit's headers. */
#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"

/* We declare the API's enums as int, which C does not count as the same type. */
static const char preamble[] =
    "#include <cuda.h>\n"
    "_Static_assert(sizeof(CUresult) == sizeof(int), \"CUresult\");\n"
    "_Static_assert(sizeof(CUdevice_attribute) == sizeof(int), \"CUdevice_attribute\");\n"
    "_Static_assert(sizeof(CUstreamCaptureMode) == sizeof(int), \"CUstreamCaptureMode\");\n"
    "#define CUresult int\n"
    "#define CUdevice_attribute int\n"
    "#define CUstreamCaptureMode int\n"
    "#include <cudaTypedefs.h>\n"
    /* cuda.h renames some functions, and so our fields, but does that consistently. */
    "#include \"device/driver.h\"\n";

static const char *toolkit_headers(void)
{
    const char *nvcc = run_shell("dirname \"$(readlink -f \"$(command -v nvcc)\")\"").out;
    const char *roots[] = {getenv("CUDA_HOME"), format("%.*s/..", (int)strcspn(nvcc, "\n"), nvcc),
                           "/usr/local/cuda"};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (roots[i] && file_exists(format("%s/include/cudaTypedefs.h", roots[i]))) {
            return format("%s/include", roots[i]);
        }
    }
    skip_because("there is no CUDA toolkit; set CUDA_HOME");
}

static void assert_compiles(const char *headers, const char *assertions)
{
    const char *source = scratch_path("check.c");
    write_text(source, format("%s%s", preamble, assertions));
    struct outcome outcome =
        run_shell(format("${CC:-cc} -fsyntax-only -Iinclude -Ilib -I'%s' '%s'", headers, source));
    if (outcome.status != 0) {
        fail_test("%s", outcome.err);
    }
}

static void each_function_has_the_type_of_its_pinned_version(void **state)
{
    (void)state;
    const char *headers = toolkit_headers();
    /* Turns each row of the library's table into an assertion. */
    const char *assertions =
        shell_output("sed -n 's/^ *{\"\\(cu[A-Za-z0-9]*\\)\", \\([0-9]*\\),.*/"
                     "_Static_assert(_Generic(driver.\\1, PFN_\\1_v\\2: 1), \"\\1\");/p' "
                     "lib/device/driver.c");
    size_t count = 0;
    for (const char *line = assertions; (line = strchr(line, '\n')); line++) {
        count++;
    }
    assert_int_equal(count, sizeof(struct driver) / sizeof(void *));
    assert_compiles(headers, assertions);
}

static void each_constant_has_the_drivers_value(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"DRIVER_SUCCESS", "CUDA_SUCCESS"},
        {"DRIVER_ERROR_OUT_OF_MEMORY", "CUDA_ERROR_OUT_OF_MEMORY"},
        {"DRIVER_ATTRIBUTE_CAPABILITY_MAJOR", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR"},
        {"DRIVER_ATTRIBUTE_CAPABILITY_MINOR", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR"},
        {"DRIVER_CAPTURE_MODE_RELAXED", "CU_STREAM_CAPTURE_MODE_RELAXED"},
        {"DRIVER_STREAM_PER_THREAD", "CU_STREAM_PER_THREAD"},
    };
    const char *headers = toolkit_headers();
    const char *assertions = "";
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assertions = format("%s_Static_assert(%s == (long)%s, \"%s\");\n", assertions, pairs[i][0],
                            pairs[i][1], pairs[i][0]);
    }
    assert_compiles(headers, assertions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_has_the_type_of_its_pinned_version),
        cmocka_unit_test(each_constant_has_the_drivers_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
