"""The Triton kernels of a decode step. `python kernels.py CACHE` compiles and files them."""

# Triton reads a kernel's annotations as types of its own, so most parameters can have none.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-decorators, allow-untyped-calls

import sys

import torch
import triton
import triton.language as tl

import tilecache

# As in decoder.hpp. The signatures make any disagreement an error.
WIDTH = 512
HEADS = 8
HEAD = WIDTH // HEADS
MLP_WIDTH = 2048

ROWS = 4  # of a weight matrix, for each block of threads
SPAN = 256  # positions that attention takes at a time


@triton.jit
def rms_norm(x, gain, y, WIDTH: tl.constexpr):
    columns = tl.arange(0, WIDTH)
    row = tl.program_id(0) * WIDTH + columns
    values = tl.load(x + row).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values) / WIDTH + 1e-5)
    tl.store(y + row, values * scale * tl.load(gain + columns))


@triton.jit
def products(x, weight, rows, K: tl.constexpr):
    """These rows of `weight`, times this block's row of `x`. It suits small batches."""
    columns = tl.arange(0, K)
    values = tl.load(x + tl.program_id(1) * K + columns).to(tl.float32)
    weights = tl.load(weight + rows[:, None] * K + columns[None, :]).to(tl.float32)
    return tl.sum(weights * values[None, :], axis=1)


@triton.jit
def project(x, weight, y, N: tl.constexpr, K: tl.constexpr, ROWS: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    tl.store(y + tl.program_id(1) * N + rows, products(x, weight, rows, K))


@triton.jit
def project_add(x, weight, y, N: tl.constexpr, K: tl.constexpr, ROWS: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    sums = y + tl.program_id(1) * N + rows
    tl.store(sums, tl.load(sums) + products(x, weight, rows, K))


@triton.jit
def project_gated(x, gate, up, y, N: tl.constexpr, K: tl.constexpr, ROWS: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    gates = products(x, gate, rows, K)
    ups = products(x, up, rows, K)
    tl.store(y + tl.program_id(1) * N + rows, gates * tl.sigmoid(gates) * ups)


@triton.jit
def rotated(head, position, HEAD: tl.constexpr):
    """Turns each pair of elements that are half a head apart."""
    columns = tl.arange(0, HEAD)
    angles = position * tl.exp(columns % (HEAD // 2) * (-2 / HEAD) * tl.log(10000.0))
    partners = tl.load(head + (columns + HEAD // 2) % HEAD).to(tl.float32)
    partners = tl.where(columns < HEAD // 2, -partners, partners)
    return tl.load(head + columns) * tl.cos(angles) + partners * tl.sin(angles)


# Triton would otherwise compile apart for a position of 1, and for multiples of 16.
@triton.jit(do_not_specialize=["position"])
def rotary(qkv, q, keys, values, position, context, HEADS: tl.constexpr, HEAD: tl.constexpr):
    """Rotates the query and the key, and puts the key and the value in the KV cache."""
    columns = tl.arange(0, HEAD)
    head = tl.program_id(1) * HEADS + tl.program_id(0)
    source = qkv + (tl.program_id(1) * 3 * HEADS + tl.program_id(0)) * HEAD
    slot = (head * context + position) * HEAD + columns
    query = rotated(source, position, HEAD)
    key = rotated(source + HEADS * HEAD, position, HEAD)
    value = tl.load(source + 2 * HEADS * HEAD + columns)
    tl.store(q + head * HEAD + columns, query)
    tl.store(keys + slot, key)
    tl.store(values + slot, value)


@triton.jit(do_not_specialize=["position"])
def attention(q, keys, values, y, position, context, HEAD: tl.constexpr, SPAN: tl.constexpr):
    columns = tl.arange(0, HEAD)
    head = tl.program_id(1) * tl.num_programs(0) + tl.program_id(0)
    query = tl.load(q + head * HEAD + columns).to(tl.float32) * HEAD**-0.5
    peak = float("-inf")
    total = 0.0
    result = tl.zeros([HEAD], tl.float32)
    for start in range(0, position + 1, SPAN):
        times = start + tl.arange(0, SPAN)
        is_past = times <= position
        slots = (head * context + times[:, None]) * HEAD + columns[None, :]
        some_keys = tl.load(keys + slots, mask=is_past[:, None], other=0)
        some_values = tl.load(values + slots, mask=is_past[:, None], other=0)
        scores = tl.where(is_past, tl.sum(some_keys * query[None, :], axis=1), float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores))
        shares = tl.exp(scores - new_peak)
        decay = tl.exp(peak - new_peak)
        total = total * decay + tl.sum(shares)
        result = result * decay + tl.sum(shares[:, None] * some_values, axis=0)
        peak = new_peak
    tl.store(y + head * HEAD + columns, result / total)


def file_kernels(cache: str) -> None:
    """Triton records no shapes and no grid, so each kernel is given them here."""
    half = torch.float16  # to warmup(), a dtype stands for an aligned tensor

    def file(compiled: object, name: str, signature: str, grid: str, append: bool = False) -> None:
        tilecache.add(
            compiled,
            name,
            refine=signature,
            grid=grid,
            cache=cache,
            append=append,
            replace=not append,
        )

    compiled = rms_norm.warmup(half, half, half, WIDTH, grid=(1,))
    signature = "in x: f16[batch, WIDTH], in gain: f16[WIDTH], out y: f16[batch, WIDTH]"
    file(compiled, "rms_norm", signature, "batch")

    compiled = project.warmup(half, half, half, 3 * WIDTH, WIDTH, ROWS, grid=(1,))
    signature = "in x: f16[batch, K], in weight: f16[N, K], out y: f16[batch, N]"
    file(compiled, "project", signature, "N // ROWS, batch")

    # Two variants of one name: the shapes of a call choose between them.
    signature = "in x: f16[batch, K], in weight: f16[N, K], inout y: f16[batch, N]"
    for k in (WIDTH, MLP_WIDTH):
        compiled = project_add.warmup(half, half, half, WIDTH, k, ROWS, grid=(1,))
        file(compiled, "project_add", signature, "N // ROWS, batch", append=k != WIDTH)

    compiled = project_gated.warmup(half, half, half, half, MLP_WIDTH, WIDTH, ROWS, grid=(1,))
    signature = "in x: f16[batch, K], in gate: f16[N, K], in up: f16[N, K], out y: f16[batch, N]"
    file(compiled, "project_gated", signature, "N // ROWS, batch")

    # A context of 16 makes Triton assume a multiple of 16, which becomes a constraint.
    row = f"f16[batch, {WIDTH}]"
    past = f"f16[batch, {HEADS}, context, {HEAD}]"
    bounds = "where position >= 0, position < context"
    compiled = rotary.warmup(half, half, half, half, 0, 16, HEADS, HEAD, grid=(1,))
    signature = f"in qkv: f16[batch, {3 * WIDTH}], out q: {row}, inout keys: {past}, "
    file(compiled, "rotary", f"{signature} inout values: {past} {bounds}", f"{HEADS}, batch")

    compiled = attention.warmup(half, half, half, half, 0, 16, HEAD, SPAN, num_warps=8, grid=(1,))
    signature = f"in q: {row}, in keys: {past}, in values: {past}, out y: {row} {bounds}"
    file(compiled, "attention", signature, f"{HEADS}, batch")


if __name__ == "__main__":
    file_kernels(sys.argv[1])
