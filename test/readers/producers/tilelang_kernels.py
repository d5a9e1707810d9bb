"""The kernels that the tests have TileLang compile.

To add one, define it here, list it in KERNELS, and give its signature in support/expected.c.
Those of zoo/ are listed there, with the cases that the GPU tests run.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import tilelang
import tilelang.language as T

RELEASE = tuple(int(part) for part in tilelang.__version__.split("+")[0].split(".")[:3])

symbol = T.dynamic if hasattr(T, "dynamic") else T.symbolic
if RELEASE < (0, 1, 4):
    T.Tensor = T.Buffer


def floats(*shape):
    return T.Tensor(shape, "float32")


def on_host():
    """The launch frame of a CPU kernel, which older releases must be told is one."""
    return T.Kernel(1) if RELEASE >= (0, 1, 13) else T.Kernel(1, is_cpu=True)


def make_saxpy():
    n = symbol("n")

    @T.prim_func
    def saxpy(x: floats(n), y: floats(n), alpha: T.float32, z: floats(n)):
        with on_host():
            for i in T.serial(n):
                z[i] = alpha * x[i] + y[i]

    return saxpy


def make_main(factor):
    """Bears the name that most kernels do. Only a constant tells two of these apart."""

    @T.prim_func
    def main(x: floats(4), y: floats(4)):
        with on_host():
            for i in T.serial(4):
                y[i] = x[i] * factor

    return main


def make_affine():
    """Static and dynamic shapes, several dtypes, and scalars between the buffers."""
    m = symbol("m")

    @T.prim_func
    def affine(
        X: T.Tensor((m, 64), "float16"),
        alpha: T.float32,
        Bias: T.Tensor((64,), "bfloat16"),
        offset: T.int32,
        Y: floats(m, 64),
    ):
        with T.Kernel(m, threads=64) as row:
            for j in T.Parallel(64):
                bias = T.Cast("float32", Bias[j])
                Y[row, j] = alpha * T.Cast("float32", X[row, j]) + bias + offset

    return affine


def make_ragged():
    """Dimensions that are expressions, and a dtype that the prototype misspells."""
    b = symbol("b")
    m = symbol("m")

    @T.prim_func
    def ragged(
        Starts: T.Tensor((b + 1,), "int32"),
        Values: floats(m * 2),
        Keep: T.Tensor((m, 100000), "bool"),
        First: floats(b),
    ):
        with T.Kernel(b, threads=1) as i:
            First[i] = T.if_then_else(Keep[0, 0], Values[Starts[i]], 0.0)

    return ragged


def make_strided_copy():
    """A stride symbol, which only the prototype records."""
    m = symbol("m")
    pitch = symbol("pitch")

    @T.prim_func
    def strided_copy(
        X: T.StridedTensor((m, 64), (pitch, 1), "float32"),
        Y: floats(m, 64),
    ):
        with T.Kernel(m, threads=64) as row:
            for j in T.Parallel(64):
                Y[row, j] = X[row, j]

    return strided_copy


def make_increment():
    """As little work as a launch can do."""

    @T.prim_func
    def increment(X: floats(1, 32), Y: floats(1, 32)):
        with T.Kernel(1, threads=32):
            for j in T.Parallel(32):
                Y[0, j] = X[0, j] + 1

    return increment


def make_row_sums():
    """Has something to write even when its input is empty."""
    m = symbol("m")
    k = symbol("k")

    @T.prim_func
    def row_sums(X: floats(m, k), Sums: floats(m)):
        with T.Kernel(m, threads=1) as row:
            Sums[row] = 0
            for j in T.serial(k):
                Sums[row] += X[row, j]

    return row_sums


def make_gemm(m):
    """On sm_90a, TileLang loads the tiles with TMA into 96 KiB of shared memory."""
    size, tile, depth = 1024, 128, 64

    @T.prim_func
    def gemm(
        A: T.Tensor((m, size), "float16"),
        B: T.Tensor((size, size), "float16"),
        C: T.Tensor((m, size), "float16"),
    ):
        with T.Kernel(size // tile, T.ceildiv(m, tile), threads=128) as (column, row):
            left = T.alloc_shared((tile, depth), "float16")
            right = T.alloc_shared((depth, tile), "float16")
            total = T.alloc_fragment((tile, tile), "float32")
            T.clear(total)
            for step in T.Pipelined(size // depth, num_stages=3):
                T.copy(A[row * tile, step * depth], left)
                T.copy(B[step * depth, column * tile], right)
                T.gemm(left, right, total)
            T.copy(total, C[row * tile, column * tile])

    return gemm


def make_split_k():
    """Adds into its output, so it is right only if that starts as zeros."""
    tile, splits = 64, 16

    @T.prim_func
    def split_k(
        A: T.Tensor((tile, splits * tile), "float16"),
        B: T.Tensor((splits * tile, tile), "float16"),
        C: floats(tile, tile),
    ):
        with T.Kernel(splits, threads=128) as split:
            left = T.alloc_shared((tile, tile), "float16")
            right = T.alloc_shared((tile, tile), "float16")
            part = T.alloc_fragment((tile, tile), "float32")
            T.clear(part)
            T.copy(A[0, split * tile], left)
            T.copy(B[split * tile, 0], right)
            T.gemm(left, right, part)
            for i, j in T.Parallel(tile, tile):
                T.atomic_add(C[i, j], part[i, j])

    return split_k


def make_reverse(length):
    """Passes the whole vector through dynamic shared memory."""

    @T.prim_func
    def reverse(X: floats(length), Y: floats(length)):
        with T.Kernel(1, threads=256):
            staged = T.alloc_shared((length,), "float32")
            for i in T.Parallel(length):
                staged[i] = X[i]
            for i in T.Parallel(length):
                Y[i] = staged[length - 1 - i]

    return reverse


def make_three_stages():
    """Three launches in one call, with 13 buffers of which three are unused, and a float."""
    rows, columns = 128, 64

    @T.prim_func
    def three_stages(
        Query: floats(rows, columns),
        Key: floats(rows, columns),
        UnusedMask: floats(rows, columns),
        Bias: floats(rows, columns),
        Value: floats(rows, columns),
        scale: T.float32,
        Gate: floats(rows, columns),
        UnusedTable: floats(rows, columns),
        Residual: floats(rows, columns),
        Weight: floats(rows, columns),
        Scores: floats(rows, columns),
        Mixed: floats(rows, columns),
        UnusedLengths: floats(rows, columns),
        Out: floats(rows, columns),
    ):
        with T.Kernel(rows, threads=columns) as i:
            for j in T.Parallel(columns):
                Scores[i, j] = scale * Query[i, j] * Key[i, j] + Bias[i, j]
        # Reads rows that other blocks wrote, so the stages must run in order.
        with T.Kernel(rows, threads=columns) as i:
            for j in T.Parallel(columns):
                Mixed[i, j] = Scores[rows - 1 - i, j] * Value[i, j] - Gate[i, j]
        with T.Kernel(rows, threads=columns) as i:
            for j in T.Parallel(columns):
                Out[i, j] = Mixed[i, j] * Weight[i, j] + Residual[i, j]

    return three_stages


@dataclass(frozen=True)
class Kernel:
    name: str
    make: Callable
    on_host: bool = False
    since: tuple = (0,)  # the first release that can express it
    basic: bool = False  # compiled by every release, not only the newest
    outputs: tuple = ()  # out_idx
    pass_configs: dict | None = None
    cases: Callable | None = None  # yields what cases.py saves
    impossible: dict = field(default_factory=dict)  # why a backend cannot compile it, by backend


KERNELS = [
    Kernel("saxpy", make_saxpy, on_host=True, basic=True),
    Kernel("main", lambda: make_main(2), on_host=True),
    Kernel("main", lambda: make_main(3), on_host=True),
    Kernel("affine", make_affine, basic=True),
    Kernel("ragged", make_ragged, since=(0, 1, 6), basic=True),
    Kernel("strided_copy", make_strided_copy, since=(0, 1, 6), basic=True),
    Kernel("increment", make_increment),
    Kernel("row_sums", make_row_sums),
    Kernel("gemm", lambda: make_gemm(1024)),
    Kernel("gemm_dynamic", lambda: make_gemm(symbol("m"))),
    Kernel("split_k", make_split_k),
    Kernel("reverse_4k", lambda: make_reverse(1024)),
    Kernel("reverse_64k", lambda: make_reverse(16384)),
    Kernel("three_stages", make_three_stages),
]
