"""TileLang kernels for the CPU, which the tests of export make operators of."""

import functools
import os
import tempfile
import unittest
from pathlib import Path

import tilelang
import tilelang.language as T

import tilecache


def use_scratch_directory():
    """For setUpModule."""
    directory = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    os.umask(0o022)
    os.environ["TILELANG_CACHE_DIR"] = str(directory / "tilelang")
    os.environ["TILELANG_TMP_DIR"] = str(directory / "tilelang/tmp")
    os.environ["TRITON_CACHE_DIR"] = str(directory / "triton")


def compile_for_host(program, **options):
    return tilelang.compile(
        program, target="c", target_host="c", execution_backend="cython", **options
    )


@functools.cache
def affine():
    """y = alpha * x + 1, with y allocated by the kernel."""
    n = T.dynamic("n")

    @T.prim_func
    def affine(x: T.Tensor((n,), "float32"), alpha: T.float32, y: T.Tensor((n,), "float32")):
        with T.Kernel(1):
            for i in T.serial(n):
                y[i] = alpha * x[i] + 1

    return compile_for_host(affine, out_idx=[2])


@functools.cache
def accumulate():
    """total += x"""
    m, n = T.dynamic("m"), T.dynamic("n")

    @T.prim_func
    def accumulate(x: T.Tensor((m, n), "float32"), total: T.Tensor((m, n), "float32")):
        with T.Kernel(1):
            for i, j in T.grid(m, n):
                total[i, j] += x[i, j]

    return compile_for_host(accumulate)


@functools.cache
def rectify():
    """x = max(x, 0), which changes nothing in most examples."""
    n = T.dynamic("n")

    @T.prim_func
    def rectify(x: T.Tensor((n,), "float32")):
        with T.Kernel(1):
            for i in T.serial(n):
                x[i] = T.max(x[i], 0.0)

    return compile_for_host(rectify)


@functools.cache
def sum_blocks(block):
    """Sums each `block` elements, of which the last may be fewer."""
    n, blocks = T.dynamic("n"), T.dynamic("blocks")

    @T.prim_func
    def sum_blocks(x: T.Tensor((n,), "float32"), sums: T.Tensor((blocks,), "float32")):
        with T.Kernel(1):
            for i in T.serial(blocks):
                sums[i] = 0.0
            for i in T.serial(n):
                sums[i // block] += x[i]

    return compile_for_host(sum_blocks)


@functools.cache
def rotate():
    """y[i] = x[(i + shift) % n]"""
    n = T.dynamic("n")

    @T.prim_func
    def rotate(x: T.Tensor((n,), "float32"), shift: T.int32, y: T.Tensor((n,), "float32")):
        with T.Kernel(1):
            for i in T.serial(n):
                y[i] = x[(i + shift) % n]

    return compile_for_host(rotate, out_idx=[2])


@functools.cache
def copy_with_trace():
    """y = x, and x[0] goes all over `trace`, which a caller that wants none leaves empty."""
    n, m = T.dynamic("n"), T.dynamic("m")

    @T.prim_func
    def copy_with_trace(
        x: T.Tensor((n,), "float32"),
        trace: T.Tensor((2, m, 4), "float32"),
        y: T.Tensor((n,), "float32"),
    ):
        with T.Kernel(1):
            for i in T.serial(n):
                y[i] = x[i]
            for i, j, k in T.grid(2, m, 4):
                trace[i, j, k] = x[0]

    return compile_for_host(copy_with_trace, out_idx=[2])


class ExportCase(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.directory / "a cache; $(of ours)"

    def export(self, function, example, sizes=None, name="op", **options):
        return tilecache.export(function, name, example, sizes, self.cache, **options)
