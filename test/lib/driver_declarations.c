/* Holds the library's own declarations of the Driver API against the CUDA toolkit's headers. */
#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"

#define AS_INT(type)                                                                               \
    "_Static_assert(sizeof(" type ") == sizeof(int), \"\");\n#define " type " int\n"

/* We declare the API's enums as int and its structs anew, which C counts as other types. */
static const char *const preamble[] = {
    "#include <cuda.h>\n",
    AS_INT("CUresult"),
    AS_INT("CUstreamCaptureStatus"),
    AS_INT("CUgraphNodeType"),
    AS_INT("CUlaunchAttributeID"),
    "#undef CUkernelNodeAttrID\n#define CUkernelNodeAttrID int\n",
    AS_INT("CUdevice_attribute"),
    AS_INT("CUstreamCaptureMode"),
    AS_INT("CUfunction_attribute"),
    AS_INT("CUtensorMapDataType"),
    AS_INT("CUtensorMapInterleave"),
    AS_INT("CUtensorMapSwizzle"),
    AS_INT("CUtensorMapL2promotion"),
    AS_INT("CUtensorMapFloatOOBfill"),
    /* cuda.h renames some functions, and so our fields, but does that consistently. */
    "#include \"device/driver.h\"\n",
    "#define CUlaunchConfig struct cu_launch_config\n",
    "#define CUkernelNodeAttrValue_v1 struct cu_attribute_value\n",
    "#define CUDA_KERNEL_NODE_PARAMS_v2 struct cu_kernel_node\n",
    "#define CUDA_MEMSET_NODE_PARAMS_v1 struct cu_memset_node\n",
    "#define CUgraphExecUpdateResultInfo struct cu_update_outcome\n",
    "#define CUgraphEdgeData struct cu_edge\n",
    "#define CUtensorMap struct cu_tensor_map\n",
    "#include <cudaTypedefs.h>\n",
};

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
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(preamble); i++) {
        text = format("%s%s", text, preamble[i]);
    }
    write_text(source, format("%s%s", text, assertions));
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
        shell_output("sed -n 's/^ *{\"\\(cu[A-Za-z0-9]*\\)\", \\([0-9]*\\), &\\(.*\\)},/"
                     "_Static_assert(_Generic(\\3, PFN_\\1_v\\2: 1), \"\\1\");/p' "
                     "lib/device/driver.c");
    size_t count = 0;
    for (const char *line = assertions; (line = strchr(line, '\n')); line++) {
        count++;
    }
    assert_int_equal(count, sizeof(struct driver) / sizeof(void *));
    assert_compiles(headers, assertions);
}

static void each_constant_and_layout_is_the_drivers(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"DRIVER_SUCCESS", "CUDA_SUCCESS"},
        {"DRIVER_ERROR_OUT_OF_MEMORY", "CUDA_ERROR_OUT_OF_MEMORY"},
        {"DRIVER_ATTRIBUTE_L2_SIZE", "CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE"},
        {"DRIVER_ATTRIBUTE_CAPABILITY_MAJOR", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR"},
        {"DRIVER_ATTRIBUTE_CAPABILITY_MINOR", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR"},
        {"DRIVER_CAPTURE_MODE_RELAXED", "CU_STREAM_CAPTURE_MODE_RELAXED"},
        {"DRIVER_STREAM_PER_THREAD", "CU_STREAM_PER_THREAD"},
        {"DRIVER_ERROR_INVALID_IMAGE", "CUDA_ERROR_INVALID_IMAGE"},
        {"DRIVER_ERROR_NO_BINARY_FOR_GPU", "CUDA_ERROR_NO_BINARY_FOR_GPU"},
        {"DRIVER_ERROR_UNSUPPORTED_PTX_VERSION", "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"},
        {"DRIVER_ATTRIBUTE_MAX_SHARED", "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"},
        {"DRIVER_FUNCTION_STATIC_SHARED", "CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES"},
        {"DRIVER_FUNCTION_MAX_DYNAMIC_SHARED", "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"},
        {"DRIVER_FUNCTION_LARGE_CLUSTERS", "CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED"},
        {"DRIVER_LAUNCH_COOPERATIVE", "CU_LAUNCH_ATTRIBUTE_COOPERATIVE"},
        {"DRIVER_LAUNCH_CLUSTER", "CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION"},
        {"DRIVER_LAUNCH_PROGRAMMATIC", "CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION"},
        {"DRIVER_MAP_FIRST_PACKED", "CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B"},
        {"DRIVER_FUNCTION_CLUSTER_WIDTH", "CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH"},
        {"DRIVER_EDGE_PROGRAMMATIC", "CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC"},
        {"DRIVER_PORT_PROGRAMMATIC", "CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC"},
        {"sizeof(struct cu_edge)", "sizeof(struct CUgraphEdgeData_st)"},
        {"offsetof(struct cu_edge, type)", "offsetof(struct CUgraphEdgeData_st, type)"},
        {"DRIVER_CAPTURE_NONE", "CU_STREAM_CAPTURE_STATUS_NONE"},
        {"DRIVER_CAPTURE_ACTIVE", "CU_STREAM_CAPTURE_STATUS_ACTIVE"},
        {"DRIVER_NODE_KERNEL", "CU_GRAPH_NODE_TYPE_KERNEL"},
        {"DRIVER_NODE_MEMSET", "CU_GRAPH_NODE_TYPE_MEMSET"},
        {"DRIVER_STREAM_NON_BLOCKING", "CU_STREAM_NON_BLOCKING"},
        {"sizeof(struct cu_kernel_node)", "sizeof(struct CUDA_KERNEL_NODE_PARAMS_v2_st)"},
        {"offsetof(struct cu_kernel_node, shared_bytes)",
         "offsetof(struct CUDA_KERNEL_NODE_PARAMS_v2_st, sharedMemBytes)"},
        {"offsetof(struct cu_kernel_node, params)",
         "offsetof(struct CUDA_KERNEL_NODE_PARAMS_v2_st, kernelParams)"},
        {"sizeof(struct cu_update_outcome)", "sizeof(struct CUgraphExecUpdateResultInfo_st)"},
        {"sizeof(struct cu_memset_node)", "sizeof(struct CUDA_MEMSET_NODE_PARAMS_st)"},
        {"DRIVER_MAP_SWIZZLE_128", "CU_TENSOR_MAP_SWIZZLE_128B"},
        {"DRIVER_MAP_PROMOTE_128", "CU_TENSOR_MAP_L2_PROMOTION_L2_128B"},
        {"DRIVER_MAP_U8", "CU_TENSOR_MAP_DATA_TYPE_UINT8"},
        {"DRIVER_MAP_U16", "CU_TENSOR_MAP_DATA_TYPE_UINT16"},
        {"DRIVER_MAP_U32", "CU_TENSOR_MAP_DATA_TYPE_UINT32"},
        {"DRIVER_MAP_I32", "CU_TENSOR_MAP_DATA_TYPE_INT32"},
        {"DRIVER_MAP_U64", "CU_TENSOR_MAP_DATA_TYPE_UINT64"},
        {"DRIVER_MAP_I64", "CU_TENSOR_MAP_DATA_TYPE_INT64"},
        {"DRIVER_MAP_F16", "CU_TENSOR_MAP_DATA_TYPE_FLOAT16"},
        {"DRIVER_MAP_F32", "CU_TENSOR_MAP_DATA_TYPE_FLOAT32"},
        {"DRIVER_MAP_F64", "CU_TENSOR_MAP_DATA_TYPE_FLOAT64"},
        {"DRIVER_MAP_BF16", "CU_TENSOR_MAP_DATA_TYPE_BFLOAT16"},
        {"sizeof(struct cu_launch_config)", "sizeof(struct CUlaunchConfig_st)"},
        {"sizeof(struct cu_launch_attribute)", "sizeof(CUlaunchAttribute)"},
        {"offsetof(struct cu_launch_attribute, value)", "offsetof(CUlaunchAttribute, value)"},
        {"sizeof(struct cu_tensor_map)", "sizeof(struct CUtensorMap_st)"},
        {"offsetof(struct cu_launch_config, block)",
         "offsetof(struct CUlaunchConfig_st, blockDimX)"},
        {"offsetof(struct cu_launch_config, shared_bytes)",
         "offsetof(struct CUlaunchConfig_st, sharedMemBytes)"},
        {"offsetof(struct cu_launch_config, stream)",
         "offsetof(struct CUlaunchConfig_st, hStream)"},
        {"offsetof(struct cu_launch_config, attributes)",
         "offsetof(struct CUlaunchConfig_st, attrs)"},
        {"offsetof(struct cu_launch_config, attribute_count)",
         "offsetof(struct CUlaunchConfig_st, numAttrs)"},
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
        cmocka_unit_test(each_constant_and_layout_is_the_drivers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
