"""Attention over whole sequences, over packed ones of several lengths, and for one new token."""

import itertools

import tilelang.language as T
import torch

from cases import Case, given, roughly, scratch
from tilelang_kernels import Kernel, floats, symbol
from zoo.launches import ALLOCATES
from zoo.products import halves

HEADS, WIDTH, TILE, SPLITS = 2, 64, 64, 4
SCALE = WIDTH**-0.5


def attend(q, k, v, causal):
    """The reference, for tensors of [tokens, heads, width]."""
    scores = torch.einsum("qhw,khw->hqk", q.double(), k.double()) * SCALE
    if causal:
        scores = scores.masked_fill(torch.ones_like(scores).triu(1).bool(), -torch.inf)
    return torch.einsum("hqk,khw->qhw", scores.softmax(-1), v.double())


def random_halves(count, *shape):
    return [torch.randn(*shape).half() for _ in range(count)]


def result(expected):
    """Weights and results are rounded to f16, each by up to 2^-11 of their size."""
    return roughly(expected, torch.float16, absolute=1e-3, relative=1e-3)


@T.macro
def attend_causally(Q, K, V, Out, start, length, head, tile):
    """One tile of queries from the sequence at `start`, with a running softmax."""
    queries = T.alloc_shared((TILE, WIDTH), "float16")
    keys = T.alloc_shared((TILE, WIDTH), "float16")
    values = T.alloc_shared((TILE, WIDTH), "float16")
    scores = T.alloc_fragment((TILE, TILE), "float32")
    weights = T.alloc_fragment((TILE, TILE), "float16")
    total = T.alloc_fragment((TILE, WIDTH), "float32")
    peak = T.alloc_fragment((TILE,), "float32")
    decay = T.alloc_fragment((TILE,), "float32")
    mass = T.alloc_fragment((TILE,), "float32")
    new_mass = T.alloc_fragment((TILE,), "float32")

    first = start + tile * TILE
    T.copy(Q[first : first + TILE, head, :], queries)
    T.clear(total)
    T.clear(mass)
    T.fill(peak, -T.infinity("float32"))
    for step in T.Pipelined(tile + 1, num_stages=2):
        T.copy(K[start + step * TILE : start + (step + 1) * TILE, head, :], keys)
        for i, j in T.Parallel(TILE, TILE):
            is_visible = step * TILE + j <= tile * TILE + i
            scores[i, j] = T.if_then_else(is_visible, 0, -T.infinity("float32"))
        T.gemm(queries, keys, scores, transpose_B=True)
        T.copy(peak, decay)
        T.reduce_max(scores, peak, dim=1, clear=False)
        for i in T.Parallel(TILE):
            decay[i] = T.exp((decay[i] - peak[i]) * SCALE)
        for i, j in T.Parallel(TILE, TILE):
            scores[i, j] = T.exp((scores[i, j] - peak[i]) * SCALE)
        T.reduce_sum(scores, new_mass, dim=1)
        for i in T.Parallel(TILE):
            mass[i] = mass[i] * decay[i] + new_mass[i]
        for i, j in T.Parallel(TILE, WIDTH):
            total[i, j] *= decay[i]
        T.copy(scores, weights)
        T.copy(V[start + step * TILE : start + (step + 1) * TILE, head, :], values)
        T.gemm(weights, values, total)
    for i, j in T.Parallel(TILE, WIDTH):
        if tile * TILE + i < length:
            Out[first + i, head, j] = total[i, j] / mass[i]


def make_flash_attention():
    tokens = symbol("tokens")
    rows = (tokens, HEADS, WIDTH)

    @T.prim_func
    def flash_attention(Q: halves(*rows), K: halves(*rows), V: halves(*rows), Out: halves(*rows)):
        with T.Kernel(T.ceildiv(tokens, TILE), HEADS, threads=128) as (tile, head):
            attend_causally(Q, K, V, Out, 0, tokens, head, tile)

    return flash_attention


def flash_attention_cases():
    for tokens in (64, 300):
        inputs = random_halves(3, tokens, HEADS, WIDTH)
        yield Case([*map(given, inputs), result(attend(*inputs, causal=True))], "out Out")


def make_varlen_attention():
    bounds = symbol("bounds")  # the cython backend could not pass the batch of [batch + 1]
    batch = bounds - 1
    rows = (symbol("tokens"), HEADS, WIDTH)

    @T.prim_func
    def varlen_attention(
        Q: halves(*rows),
        K: halves(*rows),
        V: halves(*rows),
        cu_seqlens: T.Tensor((bounds,), "int32"),
        longest: T.int32,
        Out: halves(*rows),
    ):
        with T.Kernel(T.ceildiv(longest, TILE), HEADS, batch, threads=128) as (tile, head, item):
            start = cu_seqlens[item]
            attend_causally(Q, K, V, Out, start, cu_seqlens[item + 1] - start, head, tile)

    return varlen_attention


def varlen_attention_cases():
    lengths = [70, 1, 0, 150, 64]
    starts = torch.tensor([0, *itertools.accumulate(lengths)], dtype=torch.int32)
    inputs = random_halves(3, sum(lengths), HEADS, WIDTH)
    sequences = zip(*(tensor.split(lengths) for tensor in inputs), strict=True)
    out = torch.cat([attend(*sequence, causal=True) for sequence in sequences])
    yield Case([*map(given, inputs), given(starts), max(lengths), result(out)], "out Out")


@T.macro
def decode(Q, K, V, Sums, Masses, Out, batch, tokens):
    """One kernel attends to each share of the keys, and another puts the shares together."""
    with T.Kernel(SPLITS, HEADS, batch, threads=WIDTH) as (split, head, item):
        j = T.get_thread_binding()
        score = T.alloc_var("float32")
        total = T.alloc_var("float32", init=0)
        mass = T.alloc_var("float32", init=0)
        for token in T.serial(split, tokens, SPLITS):
            score = 0
            for i in T.serial(WIDTH):
                score += T.Cast("float32", Q[item, head, i]) * K[item, token, head, i]
            total += T.exp(score * SCALE) * V[item, token, head, j]
            mass += T.exp(score * SCALE)
        Sums[item, head, split, j] = total
        if j == 0:
            Masses[item, head, split] = mass
    with T.Kernel(HEADS, batch, threads=WIDTH) as (head, item):
        j = T.get_thread_binding()
        whole_total = T.alloc_var("float32", init=0)
        whole_mass = T.alloc_var("float32", init=0)
        for share in T.serial(SPLITS):
            whole_total += Sums[item, head, share, j]
            whole_mass += Masses[item, head, share]
        Out[item, head, j] = whole_total / whole_mass


def make_decode(allocates):
    """Its scratch is two parameters, or else the host code allocates it."""
    batch, tokens = symbol("batch"), symbol("tokens")
    row = (batch, HEADS, WIDTH)
    past = (batch, tokens, HEADS, WIDTH)
    sums_shape, masses_shape = (batch, HEADS, SPLITS, WIDTH), (batch, HEADS, SPLITS)

    @T.prim_func
    def with_parameters(
        Q: halves(*row),
        K: halves(*past),
        V: halves(*past),
        Sums: floats(*sums_shape),
        Masses: floats(*masses_shape),
        Out: halves(*row),
    ):
        decode(Q, K, V, Sums, Masses, Out, batch, tokens)

    @T.prim_func
    def allocating(Q: halves(*row), K: halves(*past), V: halves(*past), Out: halves(*row)):
        sums = T.alloc_global(sums_shape, "float32")
        masses = T.alloc_global(masses_shape, "float32")
        decode(Q, K, V, sums, masses, Out, batch, tokens)

    return allocating if allocates else with_parameters


def decode_problems():
    for batch, tokens in ((1, 3), (5, 130)):
        (q,) = random_halves(1, batch, HEADS, WIDTH)
        k, v = random_halves(2, batch, tokens, HEADS, WIDTH)
        out = torch.cat([attend(q[i, None], k[i], v[i], causal=False) for i in range(batch)])
        yield batch, [given(q), given(k), given(v)], result(out)


def decode_cases():
    for batch, inputs, out in decode_problems():
        sums = scratch(torch.float32, batch, HEADS, SPLITS, WIDTH)
        masses = scratch(torch.float32, batch, HEADS, SPLITS)
        yield Case([*inputs, sums, masses, out], "workspace Sums, workspace Masses, out Out")


def decode_allocating_cases():
    for _, inputs, out in decode_problems():
        yield Case([*inputs, out], "out Out")


KERNELS = [
    Kernel("flash_attention", make_flash_attention, cases=flash_attention_cases, outputs=(3,)),
    Kernel("varlen_attention", make_varlen_attention, cases=varlen_attention_cases),
    Kernel("decode", lambda: make_decode(False), cases=decode_cases),
    Kernel(
        "decode_allocating",
        lambda: make_decode(True),
        cases=decode_allocating_cases,
        outputs=(3,),
        impossible=ALLOCATES,
    ),
]
