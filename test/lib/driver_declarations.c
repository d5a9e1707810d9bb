/* Holds the library's own declarations of the Driver API against the CUDA toolkit's headers. */
#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "support/compile_checks.h"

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

static void assert_toolkit_agrees(const char *headers, const char *assertions)
{
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(preamble); i++) {
        text = format("%s%s", text, preamble[i]);
    }
    assert_compiles(headers, format("%s%s", text, assertions));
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
    assert_toolkit_agrees(headers, assertions);
}

static void each_constant_is_the_drivers(void **state)
{
    (void)state;
    static const struct equality equalities[] = {
        {"DRIVER_SUCCESS", "CUDA_SUCCESS"},
        {"DRIVER_ERROR_INVALID_VALUE", "CUDA_ERROR_INVALID_VALUE"},
        {"DRIVER_ERROR_INVALID_CONTEXT", "CUDA_ERROR_INVALID_CONTEXT"},
        {"DRIVER_ERROR_INVALID_HANDLE", "CUDA_ERROR_INVALID_HANDLE"},
        {"DRIVER_ERROR_CONTEXT_IS_DESTROYED", "CUDA_ERROR_CONTEXT_IS_DESTROYED"},
        {"DRIVER_ERROR_NOT_SUPPORTED", "CUDA_ERROR_NOT_SUPPORTED"},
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
        {"DRIVER_CAPTURE_NONE", "CU_STREAM_CAPTURE_STATUS_NONE"},
        {"DRIVER_CAPTURE_ACTIVE", "CU_STREAM_CAPTURE_STATUS_ACTIVE"},
        {"DRIVER_NODE_KERNEL", "CU_GRAPH_NODE_TYPE_KERNEL"},
        {"DRIVER_NODE_MEMSET", "CU_GRAPH_NODE_TYPE_MEMSET"},
        {"DRIVER_STREAM_NON_BLOCKING", "CU_STREAM_NON_BLOCKING"},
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
        /* Those that the code writes as plain numbers. */
        {"0", "CU_GRAPH_DEPENDENCY_TYPE_DEFAULT"},
        {"0", "CU_GRAPH_KERNEL_NODE_PORT_DEFAULT"},
        {"0", "CU_TENSOR_MAP_INTERLEAVE_NONE"},
        {"0", "CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE"},
        {"0", "CU_TENSOR_MAP_SWIZZLE_NONE"},
        {"32 / 32", "CU_TENSOR_MAP_SWIZZLE_32B"},
        {"64 / 32", "CU_TENSOR_MAP_SWIZZLE_64B"},
        {"1", "CU_GET_PROC_ADDRESS_LEGACY_STREAM"},
        {"1", "CU_STREAM_LEGACY"},
    };
    const char *assertions = static_assertions(equalities, COUNT_OF(equalities));
    assert_toolkit_agrees(toolkit_headers(), assertions);

    /* A negative one is ours alone. */
    char *names = format(
        "%s", shell_output("sed -n 's/^ *\\(DRIVER_\\w*\\) = [0-9].*/\\1/p' lib/device/driver.h"));
    assert_contains(names, "DRIVER_SUCCESS");
    while (names[0]) {
        assert_contains(assertions, format("(%s)", strsep(&names, "\n")));
    }
}

static void each_struct_is_laid_out_as_the_drivers(void **state)
{
    (void)state;
    static const struct equality equalities[] = {
        {"sizeof(struct cu_launch_config)", "sizeof(struct CUlaunchConfig_st)"},
        SAME_OFFSET("struct cu_launch_config", "grid", "struct CUlaunchConfig_st", "gridDimX"),
        SAME_OFFSET("struct cu_launch_config", "block", "struct CUlaunchConfig_st", "blockDimX"),
        SAME_OFFSET("struct cu_launch_config", "shared_bytes", "struct CUlaunchConfig_st",
                    "sharedMemBytes"),
        SAME_OFFSET("struct cu_launch_config", "stream", "struct CUlaunchConfig_st", "hStream"),
        SAME_OFFSET("struct cu_launch_config", "attributes", "struct CUlaunchConfig_st", "attrs"),
        SAME_OFFSET("struct cu_launch_config", "attribute_count", "struct CUlaunchConfig_st",
                    "numAttrs"),
        {"sizeof(struct cu_launch_attribute)", "sizeof(CUlaunchAttribute)"},
        SAME_OFFSET("struct cu_launch_attribute", "id", "CUlaunchAttribute", "id"),
        SAME_OFFSET("struct cu_launch_attribute", "value.words[0]", "CUlaunchAttribute",
                    "value.cooperative"),
        SAME_OFFSET("struct cu_launch_attribute", "value.words[0]", "CUlaunchAttribute",
                    "value.programmaticStreamSerializationAllowed"),
        SAME_OFFSET("struct cu_launch_attribute", "value.words[0]", "CUlaunchAttribute",
                    "value.clusterDim.x"),
        SAME_OFFSET("struct cu_launch_attribute", "value.words[2]", "CUlaunchAttribute",
                    "value.clusterDim.z"),
        {"sizeof(struct cu_attribute_value)", "sizeof(CUlaunchAttributeValue)"},
        {"sizeof(struct cu_tensor_map)", "sizeof(struct CUtensorMap_st)"},
        {"sizeof(struct cu_kernel_node)", "sizeof(struct CUDA_KERNEL_NODE_PARAMS_v2_st)"},
        SAME_OFFSET("struct cu_kernel_node", "function", "struct CUDA_KERNEL_NODE_PARAMS_v2_st",
                    "func"),
        SAME_OFFSET("struct cu_kernel_node", "grid", "struct CUDA_KERNEL_NODE_PARAMS_v2_st",
                    "gridDimX"),
        SAME_OFFSET("struct cu_kernel_node", "block", "struct CUDA_KERNEL_NODE_PARAMS_v2_st",
                    "blockDimX"),
        SAME_OFFSET("struct cu_kernel_node", "shared_bytes", "struct CUDA_KERNEL_NODE_PARAMS_v2_st",
                    "sharedMemBytes"),
        SAME_OFFSET("struct cu_kernel_node", "params", "struct CUDA_KERNEL_NODE_PARAMS_v2_st",
                    "kernelParams"),
        SAME_OFFSET("struct cu_kernel_node", "extra", "struct CUDA_KERNEL_NODE_PARAMS_v2_st",
                    "extra"),
        SAME_OFFSET("struct cu_kernel_node", "kernel", "struct CUDA_KERNEL_NODE_PARAMS_v2_st",
                    "kern"),
        SAME_OFFSET("struct cu_kernel_node", "context", "struct CUDA_KERNEL_NODE_PARAMS_v2_st",
                    "ctx"),
        {"sizeof(struct cu_memset_node)", "sizeof(struct CUDA_MEMSET_NODE_PARAMS_st)"},
        SAME_OFFSET("struct cu_memset_node", "address", "struct CUDA_MEMSET_NODE_PARAMS_st", "dst"),
        SAME_OFFSET("struct cu_memset_node", "pitch", "struct CUDA_MEMSET_NODE_PARAMS_st", "pitch"),
        SAME_OFFSET("struct cu_memset_node", "value", "struct CUDA_MEMSET_NODE_PARAMS_st", "value"),
        SAME_OFFSET("struct cu_memset_node", "element_size", "struct CUDA_MEMSET_NODE_PARAMS_st",
                    "elementSize"),
        SAME_OFFSET("struct cu_memset_node", "width", "struct CUDA_MEMSET_NODE_PARAMS_st", "width"),
        SAME_OFFSET("struct cu_memset_node", "height", "struct CUDA_MEMSET_NODE_PARAMS_st",
                    "height"),
        {"sizeof(struct cu_edge)", "sizeof(struct CUgraphEdgeData_st)"},
        SAME_OFFSET("struct cu_edge", "from_port", "struct CUgraphEdgeData_st", "from_port"),
        SAME_OFFSET("struct cu_edge", "to_port", "struct CUgraphEdgeData_st", "to_port"),
        SAME_OFFSET("struct cu_edge", "type", "struct CUgraphEdgeData_st", "type"),
        {"sizeof(struct cu_update_outcome)", "sizeof(struct CUgraphExecUpdateResultInfo_st)"},
        SAME_OFFSET("struct cu_update_outcome", "result", "struct CUgraphExecUpdateResultInfo_st",
                    "result"),
    };
    assert_toolkit_agrees(toolkit_headers(), static_assertions(equalities, COUNT_OF(equalities)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_has_the_type_of_its_pinned_version),
        cmocka_unit_test(each_constant_is_the_drivers),
        cmocka_unit_test(each_struct_is_laid_out_as_the_drivers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
