/* The names by which we know files that follow tvm-ffi. The tool uses them too. */
#ifndef TC_ABI_FFI_NAMES_H
#define TC_ABI_FFI_NAMES_H

/* The function NAME is exported as __tvm_ffi_NAME. */
#define FFI_EXPORT_PREFIX "__tvm_ffi_"

/* We stand in for this library. */
#define FFI_RUNTIME "libtvm_ffi.so"

/* CuTe DSL's kernels need this one, which the user installs. Each imports the function below. */
#define CUTE_RUNTIME "libcute_dsl_runtime.so"
#define CUTE_RUNTIME_IMPORT "_cudaLibraryLoadData"

#endif
