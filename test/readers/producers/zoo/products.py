"""Matrix products, a convolution, and inputs that are strided or packed."""

import tilelang.language as T
import torch

from cases import INT4, Case, exactly, given, given_nibbles, small_integers
from tilelang_kernels import Kernel, floats, make_split_k, make_strided_copy, symbol

TILE = 64
SUB_BYTE = {"cython": "its wrapper has no C type for a 4-bit tensor"}


def halves(*shape):
    return T.Tensor(shape, "float16")


def pack_nibbles(values):
    """Two to a byte, the first in the low half."""
    nibbles = (values & 15).to(torch.uint8)
    return nibbles[..., 0::2] | nibbles[..., 1::2] << 4


def make_dequantising_gemm():
    """C = A @ ((W - 8) * Scales).T, with 4-bit weights and a scale for every 64 of them."""
    m, n, k = symbol("m"), 128, 256

    @T.prim_func
    def dequantising_gemm(
        A: halves(m, k),
        W: T.Tensor((n, k // 2), "uint8"),
        Scales: halves(n, k // TILE),
        C: floats(m, n),
    ):
        with T.Kernel(n // TILE, T.ceildiv(m, TILE), threads=128) as (column, row):
            left = T.alloc_shared((TILE, TILE), "float16")
            packed = T.alloc_shared((TILE, TILE // 2), "uint8")
            right = T.alloc_shared((TILE, TILE), "float16")
            total = T.alloc_fragment((TILE, TILE), "float32")
            T.clear(total)
            for step in T.serial(k // TILE):
                T.copy(A[row * TILE, step * TILE], left)
                T.copy(W[column * TILE, step * TILE // 2], packed)
                for i, j in T.Parallel(TILE, TILE):
                    nibble = (T.Cast("int32", packed[i, j // 2]) >> (j % 2 * 4)) & 15
                    right[i, j] = T.Cast("float16", nibble - 8) * Scales[column * TILE + i, step]
                T.gemm(left, right, total, transpose_B=True)
            T.copy(total, C[row * TILE, column * TILE])

    return dequantising_gemm


def dequantising_gemm_cases():
    weights = torch.randint(0, 16, (128, 256))
    scales = (torch.randint(1, 9, (128, 4)) / 8).half()
    right = (weights - 8) * scales.double().repeat_interleave(TILE, dim=1)
    for m in (1, 100):
        a = small_integers(torch.float16, m, 256)
        c = (a.double() @ right.T).float()
        yield Case([given(a), given(pack_nibbles(weights)), given(scales), exactly(c)], "out C")


def make_fp8_gemm():
    m, n, k, depth = 192, 128, 256, 128

    @T.prim_func
    def fp8_gemm(
        A: T.Tensor((m, k), "float8_e4m3fn"),
        B: T.Tensor((n, k), "float8_e4m3fn"),
        scale: T.float32,
        C: floats(m, n),
    ):
        with T.Kernel(n // TILE, m // TILE, threads=128) as (column, row):
            left = T.alloc_shared((TILE, depth), "float8_e4m3fn")
            right = T.alloc_shared((TILE, depth), "float8_e4m3fn")
            total = T.alloc_fragment((TILE, TILE), "float32")
            T.clear(total)
            for step in T.Pipelined(k // depth, num_stages=2):
                T.copy(A[row * TILE, step * depth], left)
                T.copy(B[column * TILE, step * depth], right)
                T.gemm(left, right, total, transpose_B=True)
            for i, j in T.Parallel(TILE, TILE):
                C[row * TILE + i, column * TILE + j] = total[i, j] * scale

    return fp8_gemm


def fp8_gemm_cases():
    a = small_integers(torch.float8_e4m3fn, 192, 256)
    b = small_integers(torch.float8_e4m3fn, 128, 256)
    c = (a.double() @ b.double().T * 0.375).float()
    yield Case([given(a), given(b), 0.375, exactly(c)], "out C")


def split_k_cases():
    a = small_integers(torch.float16, 64, 1024)
    b = small_integers(torch.float16, 1024, 64)
    c = (a.double() @ b.double()).float()
    yield Case([given(a), given(b), exactly(c, role="zeroed")], "zeroed out C")


def make_convolution():
    """3 x 3 with padding, channels last. A tile's pixels and channels differ in number."""
    images, height, width, channels, filters, pixels = 2, 8, 16, 64, 64, 128

    @T.prim_func
    def convolution(
        Images: halves(images, height, width, channels),
        Filters: halves(9 * channels, filters),
        Out: halves(images * height * width, filters),
    ):
        with T.Kernel(images * height * width // pixels, threads=128) as tile:
            patches = T.alloc_shared((pixels, channels), "float16")
            weights = T.alloc_shared((channels, filters), "float16")
            total = T.alloc_fragment((pixels, filters), "float32")
            T.clear(total)
            for tap in T.Pipelined(9, num_stages=2):
                T.im2col(Images, patches, tile, tap, kernel=3, stride=1, dilation=1, pad=1)
                T.copy(Filters[tap * channels, 0], weights)
                T.gemm(patches, weights, total)
            T.copy(total, Out[tile * pixels, 0])

    return convolution


def convolution_cases():
    images = small_integers(torch.float16, 2, 8, 16, 64)
    filters = small_integers(torch.float16, 3, 3, 64, 64)
    out = torch.nn.functional.conv2d(
        images.double().permute(0, 3, 1, 2), filters.double().permute(3, 2, 0, 1), padding=1
    )
    rows = out.permute(0, 2, 3, 1).reshape(-1, 64).half()
    yield Case([given(images), given(filters.view(-1, 64)), exactly(rows)], "out Out")


def strided_copy_cases():
    x = torch.randn(33, 96)[:, 16:80]
    yield Case([given(x), exactly(x)], "X: strides [pitch, 1], out Y", symbols={"pitch": 96})


def make_widen_int4():
    m = symbol("m")

    @T.prim_func
    def widen_int4(X: T.Tensor((m, 64), "int4"), Y: T.Tensor((m, 64), "int32")):
        with T.Kernel(m, threads=64) as row:
            for j in T.Parallel(64):
                Y[row, j] = T.Cast("int32", X[row, j])

    return widen_int4


def widen_int4_cases():
    values = torch.randint(-8, 8, (21, 64), dtype=torch.int32)
    packed = pack_nibbles(values)
    for x in (given_nibbles(packed, INT4), given(packed)):
        yield Case([x, exactly(values)], "out Y")


KERNELS = [
    Kernel("dequantising_gemm", make_dequantising_gemm, cases=dequantising_gemm_cases),
    Kernel("fp8_gemm", make_fp8_gemm, cases=fp8_gemm_cases, outputs=(3,)),
    Kernel("split_k", make_split_k, cases=split_k_cases),
    Kernel("convolution", make_convolution, cases=convolution_cases),
    Kernel("strided_copy", make_strided_copy, cases=strided_copy_cases),
    Kernel("widen_int4", make_widen_int4, cases=widen_int4_cases, impossible=SUB_BYTE),
]
