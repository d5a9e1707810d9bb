"""Compiles seeded random kernels with TileLang, and lists calls of each, for random_launches.c.

    write_random_kernels.py LIST

A line of LIST is a kernel's name, a signature that restricts nothing, or a call. The host code is
real. An empty cubin stands in for the device code, which the fake driver never runs. A few fixed
kernels, which are not in LIST, have tests of their own.
"""

import random
import subprocess
import sys
from pathlib import Path

import tilelang
import tilelang.contrib.nvcc
import tilelang.language as T

KERNELS, GEMMS, CALLS = 30, 3, 120
SIZES = [0, 1, 2, 3, 5, 8, 16, 100, 101, 4096, 65535, 65536, 70000]
FAR_AWAY = 1 << 44  # from the other arguments, which lie close together

# Each gives the same for numbers as for TileLang's symbols.
STRIDES = [
    lambda n, m, s, lib: (m, 1),
    lambda n, m, s, lib: (s, 1),
    lambda n, m, s, lib: (m + 8, 1),
    lambda n, m, s, lib: (lib.max(m, 5), 1),
    lambda n, m, s, lib: ((m + 3) // 4 * 4, 1),
    lambda n, m, s, lib: (1, n),
    lambda n, m, s, lib: (s, 0),
]
GRIDS = [
    lambda n, m, k: (n, m),
    lambda n, m, k: (m, (n + 1) // 2),
    lambda n, m, k: (1, T.ceildiv(m, k)),
    lambda n, m, k: (2, T.min(n, 65535)),
]
SCRATCH = [
    None,
    lambda n, m, k: n + 1,
    lambda n, m, k: T.max(m, 3) + T.ceildiv(n, k),
    lambda n, m, k: T.if_then_else(n > 4, n, 2 * m + 1),
    lambda n, m, k: n % 3 + m // 7 + 1,
]
DTYPES = {"float32": "f32", "float16": "f16", T.tfloat32: "f32"}


class Numbers:
    max = max


def use_empty_cubin(arch):
    Path("empty.ptx").write_text(f".version 8.6\n.target {arch}\n.address_size 64\n")
    subprocess.run(["ptxas", f"-arch={arch}", "empty.ptx", "-o", "empty.cubin"], check=True)
    tilelang.contrib.nvcc.compile_cuda = lambda *_, **__: bytearray(
        Path("empty.cubin").read_bytes()
    )


def make_plain(strides, grid, scratch, dtype, has_twin, branch):
    n, m, s = T.dynamic("n"), T.dynamic("m"), T.dynamic("s")
    length = T.dynamic("n") if has_twin else n
    sizes = (n, m, s, T)

    @T.prim_func
    def main(
        A: T.StridedTensor((n, m), strides(*sizes), dtype),
        Unused: T.Tensor((m,), "float32"),
        B: T.Tensor((length,), "float32"),
        k: T.int32,
    ):
        if scratch is not None:
            spare = T.alloc_global((scratch(n, m, k),), "float32")
        if branch and n > 100:
            with T.Kernel(1, 1, m, threads=32):
                B[0] = 1
        with T.Kernel(*grid(n, m, k), threads=32) as (x, y):
            if scratch is not None:
                spare[0] = B[0]
            B[x] = T.float32(A[x, y])

    return main


def make_gemm(dtype):
    """It copies with TMA."""
    n, m, s = T.dynamic("n"), T.dynamic("m"), T.dynamic("s")

    @T.prim_func
    def main(
        A: T.StridedTensor((n, m), (s, 1), dtype),
        W: T.Tensor((128, m), dtype),
        C: T.Tensor((n, 128), "float32"),
    ):
        with T.Kernel(1, T.ceildiv(n, 128), threads=128) as (_, y):
            a, w = T.alloc_shared((128, 64), dtype), T.alloc_shared((128, 64), dtype)
            c = T.alloc_fragment((128, 128), "float32")
            T.clear(c)
            for i in T.Pipelined(T.ceildiv(m, 64), num_stages=2):
                T.copy(A[y * 128, i * 64], a)
                T.copy(W[0, i * 64], w)
                T.gemm(a, w, c, transpose_B=True)
            T.copy(c, C[y * 128, 0])

    return main


def tensor(dtype, shape, strides=None):
    layout = f" strides {list(strides)}" if strides else ""
    return f"{dtype}{list(shape)}{layout} cuda 0"


def any_tensor(name, dtype, rank, optional=False):
    shape, strides = (", ".join(f"{name}_{x}{axis}" for axis in range(rank)) for x in "ds")
    return f"{'optional ' * optional}{name}: {dtype}[{shape}] strides [{strides}] wide"


def plain_calls(generator, strides, dtype, has_twin):
    for _ in range(CALLS):
        n, m, s, other = generator.choices(SIZES, k=4)
        steps = list(strides(n, m, max(s, 1), Numbers))
        if generator.random() < 0.2:
            steps[generator.randrange(2)] += 1
        length = other if has_twin or generator.random() < 0.1 else n
        unused = generator.choice(["none", tensor("f32", [m])])
        tensors = f"{tensor(dtype, [n, m], steps)}, {unused}, {tensor('f32', [length])}"
        yield f"{tensors}, {generator.choice([1, 1, 2, 7])}, workspace {1 << 30} + {FAR_AWAY}"


def gemm_calls(generator, dtype):
    for _ in range(CALLS):
        n, m = generator.choice([*SIZES, 128 * 65535, 128 * 65535 + 1]), generator.choice(SIZES)
        stride = m + generator.choice([0, 0, 1, 4, 8])
        a = tensor(dtype, [n, m], [stride, 1])
        yield f"{a}, {tensor(dtype, [128, m])}, {tensor('f32', [n, 128])}"


def build(function, name, arch="sm_90a"):
    use_empty_cubin(arch)
    target = {"kind": "cuda", "arch": arch}
    tilelang.compile(function.with_attr("global_symbol", name), target=target)
    return name


def build_fixed_kernels():
    n = T.dynamic("n")

    @T.prim_func
    def report(X: T.Tensor((128,), "float32"), Host: T.Tensor((128,), "float32")):
        T.annotate_host_mapped_buffers(Host)
        with T.Kernel(1, threads=128):
            for i in T.Parallel(128):
                Host[i] = X[i] + 1

    @T.prim_func
    def copy(A: T.Tensor((n, 1024), "float32"), B: T.Tensor((n, 1024), "float32")):
        with T.Kernel(n, threads=128) as row:
            for i in T.Parallel(1024):
                B[row, i] = A[row, i]

    build(report, "report")
    build(copy, "copy")
    build(copy, "blackwell_copy", "sm_100a")


def main():
    build_fixed_kernels()
    generator, lines = random.Random(0), []
    for index in range(KERNELS):
        strides = STRIDES[index % len(STRIDES)]
        grid, scratch, dtype = map(generator.choice, (GRIDS, SCRATCH, list(DTYPES)))
        has_twin, branch = (generator.random() < 0.3 for _ in range(2))
        name = build(make_plain(strides, grid, scratch, dtype, has_twin, branch), f"plain{index}")
        params = [any_tensor("A", DTYPES[dtype], 2), any_tensor("Unused", "f32", 1, optional=True)]
        params += [any_tensor("B", "f32", 1), "k: i32"]
        params += [f"workspace spare: u8[{1 << 30}]"] * (scratch is not None)
        lines += [f"kernel {name}", f"signature {', '.join(params)}"]
        lines += plain_calls(generator, strides, DTYPES[dtype], has_twin)
    for index, (dtype, short) in zip(range(GEMMS), DTYPES.items(), strict=True):
        params = [any_tensor("A", short, 2), any_tensor("W", short, 2), any_tensor("C", "f32", 2)]
        lines += [f"kernel {build(make_gemm(dtype), f'gemm{index}')}"]
        lines += [f"signature {', '.join(params)}", *gemm_calls(generator, short)]
    Path(sys.argv[1]).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
