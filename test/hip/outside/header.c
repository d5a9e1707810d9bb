/* Holds the library's own declarations of HIP against the real header, under $HIP_HEADERS. */
#include <stdlib.h>
#include <string.h>

#include "device/hip_api.h"
#include "support/compile_checks.h"
#include "support/test.h"

/* HIP's opaque handles take our names, which makes them the same types. */
#define PREAMBLE                                                                                   \
    "#define __HIP_PLATFORM_AMD__\n"                                                               \
    "#define ihipStream_t CUstream_st\n"                                                           \
    "#define ihipModule_t CUmod_st\n"                                                              \
    "#define ihipModuleSymbol_t CUfunc_st\n"                                                       \
    "#include <hip/hip_runtime_api.h>\n"

static const char *headers(void)
{
    const char *path = getenv("HIP_HEADERS");
    if (!path) {
        skip_because("HIP_HEADERS is not set; run make test-hip-header");
    }
    return path;
}

static void assert_header_agrees(const char *assertions)
{
    assert_compiles(headers(), format(PREAMBLE "#include \"device/hip_api.h\"\n%s", assertions));
}

/* We declare HIP's enums as int and its struct anew, so our table is compiled with HIP's own. */
static void each_function_has_the_type_that_hip_gives_it(void **state)
{
    (void)state;
    const char *table = shell_output(
        "sed -n '/^struct hip_api {/,/^};/{s/hip_result/hipError_t/g; "
        "s/struct hip_properties/hipDeviceProp_tR0600/; s/int \\*state/hipStreamCaptureStatus *s/; "
        "s/int \\*mode/hipStreamCaptureMode *m/; s/int attribute/hipFunction_attribute a/; p}' "
        "lib/device/hip_api.h");
    const char *assertions =
        shell_output("sed -n 's/^ *{\"\\(hip\\w*\\)\", &\\(.*\\)},/"
                     "_Static_assert(_Generic(\\2, __typeof__(\\&\\1): 1), \"\\1\");/p' "
                     "lib/device/hip_api.c");
    size_t count = 0;
    for (const char *line = assertions; (line = strchr(line, '\n')); line++) {
        count++;
    }
    assert_int_equal(count, sizeof(struct hip_api) / sizeof(void *));
    assert_compiles(headers(), format(PREAMBLE "#include \"device/driver.h\"\n"
                                               "%s extern struct hip_api hip;\n%s",
                                      table, assertions));
}

static void each_constant_is_hips(void **state)
{
    (void)state;
    static const struct equality equalities[] = {
        {"ROCM_SUCCESS", "hipSuccess"},
        {"ROCM_ERROR_INVALID_VALUE", "hipErrorInvalidValue"},
        {"ROCM_ERROR_OUT_OF_MEMORY", "hipErrorOutOfMemory"},
        {"ROCM_ERROR_INVALID_IMAGE", "hipErrorInvalidImage"},
        {"ROCM_ERROR_NO_BINARY_FOR_GPU", "hipErrorNoBinaryForGpu"},
        {"ROCM_ERROR_INVALID_HANDLE", "hipErrorInvalidHandle"},
        {"ROCM_ERROR_CONTEXT_IS_DESTROYED", "hipErrorContextIsDestroyed"},
        {"ROCM_FUNCTION_STATIC_SHARED", "HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES"},
        {"ROCM_CAPTURE_MODE_RELAXED", "hipStreamCaptureModeRelaxed"},
        {"ROCM_CAPTURE_NONE", "hipStreamCaptureStatusNone"},
        {"ROCM_STREAM_PER_THREAD", "hipStreamPerThread"},
    };
    assert_header_agrees(static_assertions(equalities, COUNT_OF(equalities)));
    const char *declared = shell_output("grep -c '^ *ROCM_\\w* = ' lib/device/hip_api.h");
    assert_int_equal(strtol(declared, NULL, 10), COUNT_OF(equalities));
}

static void each_type_is_laid_out_as_hips(void **state)
{
    (void)state;
    static const struct equality equalities[] = {
        {"sizeof(int)", "sizeof(hipError_t)"},
        {"sizeof(int)", "sizeof(hipStreamCaptureStatus)"},
        {"sizeof(int)", "sizeof(hipStreamCaptureMode)"},
        {"sizeof(int)", "sizeof(hipFunction_attribute)"},
        {"sizeof(struct hip_properties)", "sizeof(hipDeviceProp_tR0600)"},
        SAME_OFFSET("struct hip_properties", "name", "hipDeviceProp_tR0600", "name"),
        SAME_OFFSET("struct hip_properties", "shared_bytes", "hipDeviceProp_tR0600",
                    "sharedMemPerBlock"),
        SAME_OFFSET("struct hip_properties", "arch_name", "hipDeviceProp_tR0600", "gcnArchName"),
    };
    assert_header_agrees(static_assertions(equalities, COUNT_OF(equalities)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_has_the_type_that_hip_gives_it),
        cmocka_unit_test(each_constant_is_hips),
        cmocka_unit_test(each_type_is_laid_out_as_hips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
