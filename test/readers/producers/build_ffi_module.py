"""Usage: build_ffi_module.py SOURCE OUTPUT

Has tvm-ffi's own builder compile a module, with the metadata that it can export.
"""

import shutil
import sys
import tempfile

import tvm_ffi.cpp

source, output = sys.argv[1:]
with tempfile.TemporaryDirectory() as directory:
    library = tvm_ffi.cpp.build(
        "module",
        cpp_files=[source],
        extra_cflags=["-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1"],
        build_directory=directory,
    )
    shutil.copy(library, output)
