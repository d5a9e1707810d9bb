/* Holds what we declare of DLPack and tvm-ffi against the headers and sources in the wheels. */
#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "support/compile_checks.h"

/* After the harness, which has settled the clash over fail(). */
#include "abi/ffi/runtime.h"

#define FFI_HEADERS "tvm_ffi/include"

/* That directory in each installed TileLang that has tvm-ffi beside it. */
static const char **in_each_release(const char *directory)
{
    const char *newest = getenv("TILELANG_PACKAGES");
    if (!newest) {
        skip_because("TILELANG_PACKAGES is not set; run make test-producers");
    }
    const char **found = find_files(format("%s/../tilelang-*/tvm_ffi/../%s", newest, directory));
    assert_non_null(found[0]);
    return found;
}

static void assert_each_release_compiles(const char *assertions)
{
    for (const char **headers = in_each_release(FFI_HEADERS); *headers; headers++) {
        assert_compiles(*headers, format("#include <tvm/ffi/c_api.h>\n"
                                         "#include \"abi/ffi/runtime.h\"\n%s",
                                         assertions));
    }
}

static void a_tensor_is_laid_out_as_dlpacks(void **state)
{
    (void)state;
    static const struct equality equalities[] = {
        {"1", "DLPACK_MAJOR_VERSION"},
        {"sizeof(tc_tensor)", "sizeof(DLTensor)"},
        {"_Alignof(tc_tensor)", "_Alignof(DLTensor)"},
        SAME_OFFSET("tc_tensor", "data", "DLTensor", "data"),
        SAME_OFFSET("tc_tensor", "device.device_type", "DLTensor", "device.device_type"),
        SAME_OFFSET("tc_tensor", "device.device_id", "DLTensor", "device.device_id"),
        SAME_OFFSET("tc_tensor", "ndim", "DLTensor", "ndim"),
        SAME_OFFSET("tc_tensor", "dtype.code", "DLTensor", "dtype.code"),
        SAME_OFFSET("tc_tensor", "dtype.bits", "DLTensor", "dtype.bits"),
        SAME_OFFSET("tc_tensor", "dtype.lanes", "DLTensor", "dtype.lanes"),
        SAME_OFFSET("tc_tensor", "shape", "DLTensor", "shape"),
        SAME_OFFSET("tc_tensor", "strides", "DLTensor", "strides"),
        SAME_OFFSET("tc_tensor", "byte_offset", "DLTensor", "byte_offset"),
        {"TC_DEVICE_HOST", "kDLCPU"},
        {"TC_DEVICE_CUDA", "kDLCUDA"},
        {"TC_DEVICE_CUDA_PINNED", "kDLCUDAHost"},
        {"TC_DEVICE_ROCM", "kDLROCM"},
        {"TC_DEVICE_ROCM_PINNED", "kDLROCMHost"},
        {"TC_DEVICE_CUDA_MANAGED", "kDLCUDAManaged"},
    };
    assert_each_release_compiles(static_assertions(equalities, COUNT_OF(equalities)));
}

static void each_dtype_has_dlpacks_code(void **state)
{
    (void)state;
    const struct {
        const char *name;
        const char *code;
        int bits;
        const tc_dtype *constant;
    } dtypes[] = {
        {"i1", "kDLInt", 1, NULL},
        {"i2", "kDLInt", 2, NULL},
        {"i4", "kDLInt", 4, &TC_I4},
        {"i8", "kDLInt", 8, &TC_I8},
        {"i16", "kDLInt", 16, &TC_I16},
        {"i32", "kDLInt", 32, &TC_I32},
        {"i64", "kDLInt", 64, &TC_I64},
        {"u1", "kDLUInt", 1, NULL},
        {"u2", "kDLUInt", 2, NULL},
        {"u4", "kDLUInt", 4, &TC_U4},
        {"u8", "kDLUInt", 8, &TC_U8},
        {"u16", "kDLUInt", 16, &TC_U16},
        {"u32", "kDLUInt", 32, &TC_U32},
        {"u64", "kDLUInt", 64, &TC_U64},
        {"f16", "kDLFloat", 16, &TC_F16},
        {"f32", "kDLFloat", 32, &TC_F32},
        {"f64", "kDLFloat", 64, &TC_F64},
        {"bf16", "kDLBfloat", 16, &TC_BF16},
        {"bool", "kDLBool", 8, &TC_BOOL},
        {"f8e4m3", "kDLFloat8_e4m3fn", 8, &TC_F8E4M3},
        {"f8e4m3fnuz", "kDLFloat8_e4m3fnuz", 8, NULL},
        {"f8e5m2", "kDLFloat8_e5m2", 8, &TC_F8E5M2},
        {"f8e5m2fnuz", "kDLFloat8_e5m2fnuz", 8, NULL},
        {"f8e8m0", "kDLFloat8_e8m0fnu", 8, NULL},
        {"f4e2m1", "kDLFloat4_e2m1fn", 4, &TC_F4E2M1},
    };
    struct equality codes[COUNT_OF(dtypes)];
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        tc_dtype dtype;
        assert_ok(tc_dtype_from_name(dtypes[i].name, &dtype));
        assert_int_equal(dtype.bits, dtypes[i].bits);
        assert_int_equal(dtype.lanes, 1);
        if (dtypes[i].constant) {
            assert_memory_equal(dtypes[i].constant, &dtype, sizeof dtype);
        }
        codes[i] = (struct equality){format("%d", dtype.code), dtypes[i].code};
    }
    assert_each_release_compiles(static_assertions(codes, COUNT_OF(codes)));
}

static void values_objects_and_calls_are_tvm_ffis(void **state)
{
    (void)state;
    static const struct equality equalities[] = {
        {"FFI_NONE", "kTVMFFINone"},
        {"FFI_INT", "kTVMFFIInt"},
        {"FFI_FLOAT", "kTVMFFIFloat"},
        {"FFI_POINTER", "kTVMFFIOpaquePtr"},
        {"FFI_DLTENSOR", "kTVMFFIDLTensorPtr"},
        {"FFI_STRING", "kTVMFFIRawStr"},
        {"FFI_TENSOR", "kTVMFFITensor"},
        {"FFI_BOOL", "kTVMFFIBool"},
        {"FFI_OBJECT", "kTVMFFIStaticObjectBegin"},
        {"FFI_STRING_OBJECT", "kTVMFFIStr"},
        {"FFI_ERROR", "kTVMFFIError"},
        {"FFI_TUPLE", "kTVMFFIArray"},
        {"FFI_DESTROY", "kTVMFFIObjectDeleterFlagBitMaskStrong"},
        {"FFI_FREE", "kTVMFFIObjectDeleterFlagBitMaskWeak"},
        SAME_OFFSET("struct ffi_object", "type", "TVMFFIObject", "type_index"),
        SAME_OFFSET("struct ffi_object", "deleter", "TVMFFIObject", "deleter"),
        {"offsetof(struct ffi_error, update_backtrace)",
         "sizeof(TVMFFIObject) + offsetof(TVMFFIErrorCell, update_backtrace)"},
        SAME_OFFSET("struct ffi_type", "ancestors", "TVMFFITypeInfo", "type_ancestors"),
        {"sizeof(struct ffi_type)", "sizeof(TVMFFITypeInfo)"},
        {"sizeof(struct ffi_value)", "sizeof(TVMFFIAny)"},
        SAME_OFFSET("struct ffi_value", "type", "TVMFFIAny", "type_index"),
        SAME_OFFSET("struct ffi_value", "padding", "TVMFFIAny", "zero_padding"),
        SAME_OFFSET("struct ffi_value", "integer", "TVMFFIAny", "v_int64"),
        SAME_OFFSET("struct ffi_value", "real", "TVMFFIAny", "v_float64"),
        SAME_OFFSET("struct ffi_value", "pointer", "TVMFFIAny", "v_ptr"),
        {"offsetof(struct ffi_tensor, tensor)", "sizeof(TVMFFIObject)"},
        {"1", "_Generic((TVMFFISafeCallType)0, "
              "int (*)(void *, const TVMFFIAny *, int32_t, TVMFFIAny *): 1)"},
        {"1",
         "_Generic(TVMFFIFunctionCall, int (*)(void *, TVMFFIAny *, int32_t, TVMFFIAny *): 1)"},
        {"1", "_Generic(TVMFFIErrorSetRaisedFromCStr, void (*)(const char *, const char *): 1)"},
        {"1", "_Generic(TVMFFIObjectDecRef, int (*)(void *): 1)"},
    };
    assert_each_release_compiles(static_assertions(equalities, COUNT_OF(equalities)));
}

static bool is_supplied(const char *name)
{
    for (const struct ffi_function *builtin = ffi_builtins; builtin->name; builtin++) {
        if (strcmp(builtin->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void we_supply_each_function_that_tilelang_adds_to_the_runtime(void **state)
{
    (void)state;
    for (const char **sources = in_each_release("tilelang/src"); *sources; sources++) {
        char *names = format(
            "%s", shell_output(format("grep -rhoE --include='*.h' '\"__tvm_\\w+\"' '%s' | xargs",
                                      *sources)));
        assert_contains(names, "__tvm_tensormap_create_tiled");
        for (const char *name; (name = strsep(&names, " \n")) && name[0];) {
            if (!is_supplied(name)) {
                fail_test("%s can call %s", *sources, name);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tensor_is_laid_out_as_dlpacks),
        cmocka_unit_test(each_dtype_has_dlpacks_code),
        cmocka_unit_test(values_objects_and_calls_are_tvm_ffis),
        cmocka_unit_test(we_supply_each_function_that_tilelang_adds_to_the_runtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
