"""Operators of our own, for what the published ones leave out."""

import functools

import tilelang
import tilelang.language as T
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

HEADS, WIDTH, KEYS_IN_A_SPLIT = 8, 64, 256


@tilelang.jit(out_idx=[4])
def attend_to_splits():
    t, splits = T.dynamic("t"), T.dynamic("splits")

    @T.prim_func
    def attend(
        q: T.Tensor((HEADS, WIDTH), "float16"),
        k: T.Tensor((HEADS, t, WIDTH), "float16"),
        v: T.Tensor((HEADS, t, WIDTH), "float16"),
        log_sums: T.Tensor((HEADS, splits), "float32"),
        partial: T.Tensor((HEADS, splits, WIDTH), "float32"),
    ):
        with T.Kernel(splits, HEADS, threads=WIDTH) as (split, head):
            lane = T.get_thread_binding()
            scores = T.alloc_shared((KEYS_IN_A_SPLIT,), "float32")
            state = T.alloc_local((3,), "float32")
            first = split * KEYS_IN_A_SPLIT
            count = T.min(KEYS_IN_A_SPLIT, t - first)
            for row in T.serial(KEYS_IN_A_SPLIT // WIDTH):
                key = row * WIDTH + lane
                state[0] = 0.0
                if key < count:
                    for i in T.serial(WIDTH):
                        state[0] += T.float32(q[head, i]) * T.float32(k[head, first + key, i])
                scores[key] = state[0] * WIDTH**-0.5
            T.sync_threads()
            state[0] = -T.infinity("float32")
            state[1] = 0.0
            state[2] = 0.0
            for key in T.serial(count):
                state[0] = T.max(state[0], scores[key])
            for key in T.serial(count):
                weight = T.exp(scores[key] - state[0])
                state[1] += weight
                state[2] += weight * T.float32(v[head, first + key, lane])
            partial[head, split, lane] = state[2] / state[1]
            if lane == 0:
                log_sums[head, split] = state[0] + T.log(state[1])

    return attend


@tilelang.jit(out_idx=[2])
def combine_splits():
    splits = T.dynamic("splits")

    @T.prim_func
    def combine(
        log_sums: T.Tensor((HEADS, splits), "float32"),
        partial: T.Tensor((HEADS, splits, WIDTH), "float32"),
        result: T.Tensor((HEADS, WIDTH), "float16"),
    ):
        with T.Kernel(HEADS, threads=WIDTH) as head:
            lane = T.get_thread_binding()
            state = T.alloc_local((3,), "float32")
            state[0] = -T.infinity("float32")
            state[1] = 0.0
            state[2] = 0.0
            for split in T.serial(splits):
                state[0] = T.max(state[0], log_sums[head, split])
            for split in T.serial(splits):
                weight = T.exp(log_sums[head, split] - state[0])
                state[1] += weight
                state[2] += weight * partial[head, split, lane]
            result[head, lane] = state[2] / state[1]

    return combine


def decode_attention(q, k, v):
    splits = (k.shape[1] + KEYS_IN_A_SPLIT - 1) // KEYS_IN_A_SPLIT
    log_sums = torch.empty(HEADS, splits, device=q.device)
    return combine_splits()(log_sums, attend_to_splits()(q, k, v, log_sums))


@functools.cache
def scale_rows():
    """On the backend whose library launches for itself."""
    rows = T.dynamic("rows")

    @T.prim_func
    def scale(
        x: T.Tensor((rows, 256), "float32"), factor: T.float32, y: T.Tensor((rows, 256), "float32")
    ):
        with T.Kernel(rows, threads=128) as row:
            for i in T.Parallel(256):
                y[row, i] = x[row, i] * factor

    return tilelang.compile(scale, out_idx=[2], execution_backend="cython")


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2, 4)], key=["WIDTH"])
@triton.heuristics({"BLOCK": lambda args: triton.next_power_of_2(args["WIDTH"])})
@triton.jit
def sum_rows(x, sums, factor, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * WIDTH + columns, columns < WIDTH, 0)
    tl.store(sums + tl.program_id(0), tl.sum(row) * factor)


def mixed_producers(x, factor):
    scaled = scale_rows()(x, factor)
    sums = x.new_empty(len(x))
    sum_rows[(len(x),)](scaled, sums, factor, x.shape[1])
    return sums


@triton.jit
def double_tiles(source, target):
    row = tl.program_id(0) * 32
    target.store([row, 0], source.load([row, 0]) * 2)


def views_and_descriptors(x):
    rows = x.shape[0]
    wide = x.new_full((rows + 1, 192), 1.5)
    views = (x[:, 64:], wide[1:, 128:])
    double_tiles[(triton.cdiv(rows, 32),)](
        *(TensorDescriptor.from_tensor(v, [32, 64]) for v in views)
    )
    wide[:, 3] = -2.0
    wide[1:, 8:72].copy_(x[:, ::2])
    return torch.cat([wide.t(), wide.t()[:5]]), x.float()
