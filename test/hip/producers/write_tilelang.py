"""Has the installed TileLang compile our kernels for AMD GPUs, with no GPU."""

import argparse
from pathlib import Path
from unittest.mock import patch

import tilelang
import tilelang.language as T
from tilelang.jit.adapter.libgen import LibraryGenerator

IS_ROCM_WHEEL = not hasattr(T, "dynamic")
symbol = T.symbolic if IS_ROCM_WHEEL else T.dynamic


def scale():
    m = symbol("m")

    @T.prim_func
    def scale(X: T.Tensor((m, 64), "float16"), alpha: T.float32, Y: T.Tensor((m, 64), "float32")):
        with T.Kernel(m, threads=64) as row:
            for j in T.Parallel(64):
                Y[row, j] = alpha * T.Cast("float32", X[row, j])

    return scale


def matmul():
    m = symbol("m")

    @T.prim_func
    def matmul(
        A: T.Tensor((m, 64), "float16"),
        B: T.Tensor((64, 128), "float16"),
        C: T.Tensor((m, 128), "float32"),
    ):
        with T.Kernel(2, T.ceildiv(m, 64), threads=256) as (column, row):
            a = T.alloc_shared((64, 32), "float16")
            b = T.alloc_shared((32, 64), "float16")
            c = T.alloc_fragment((64, 64), "float32")
            T.clear(c)
            for k in T.serial(2):
                T.copy(A[row * 64, k * 32], a)
                T.copy(B[k * 32, column * 64], b)
                T.gemm(a, b, c)
            T.copy(c, C[row * 64, column * 64])

    return matmul


def compile_for(arch, kernel, backend):
    """The library is not loaded, since its init() may ask for a device."""
    with (
        patch.object(LibraryGenerator, "load_lib") as load_lib,
        patch("tilelang.jit.adapter.libgen.get_rocm_arch", return_value=arch),
    ):
        load_lib.return_value.init.return_value = 0
        target = "hip" if IS_ROCM_WHEEL else {"kind": "hip", "mcpu": arch}
        tilelang.compile(kernel, target=target, execution_backend=backend)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", required=True)
    parser.add_argument("names", type=Path, help="gets the name of each kernel, one to a line")
    options = parser.parse_args()

    kernels = {scale: "gfx90a"} if IS_ROCM_WHEEL else {scale: "gfx90a", matmul: "gfx942"}
    for kernel, arch in kernels.items():
        compile_for(arch, kernel(), options.backend)
    options.names.write_text("".join(f"{kernel.__name__}\n" for kernel in kernels))


if __name__ == "__main__":
    main()
