"""Kernels of tile-kernels and flash-qla, with their own options. The references are ours."""

import importlib
import importlib.util
import sys

import tilelang.backend.target
import tilelang.language as T
import torch

from cases import FLOAT4, Case, exactly, given, given_nibbles, roughly, small_integers
from tilelang_kernels import Kernel
from zoo.products import SUB_BYTE, pack_nibbles

# tile-kernels 1.0.0 imports this module from where it used to be.
sys.modules["tilelang.utils.target"] = tilelang.backend.target


def import_alone(name):
    """Skips the __init__ of the packages above a module, some of which look for a GPU."""
    parts = name.split(".")
    for depth in range(1, len(parts)):
        package = ".".join(parts[:depth])
        if package not in sys.modules:
            spec = importlib.util.find_spec(package)
            sys.modules[package] = importlib.util.module_from_spec(spec)
    return importlib.import_module(name)


def published(name, module, factory, arguments, cases, **options):
    jit = getattr(import_alone(module), factory)
    return Kernel(
        name, lambda: jit.get_tir(*arguments), cases=cases, pass_configs=jit.pass_configs, **options
    )


def transpose_cases():
    x = torch.randn(3, 128, 96).bfloat16()[:, :, :64]
    refinement = "x: strides [shape_x * stride_x, stride_x, 1], out out"
    yield Case([given(x), exactly(x.transpose(1, 2))], refinement, symbols={"stride_x": 96})


def topk_cases():
    scores = torch.randn(50, 72)
    yield Case([given(scores), exactly(scores.topk(6).indices)], "out topk_idx")


def normalize_cases():
    weights = torch.rand(200, 8)
    sums = weights.double().sum(1)
    results = [roughly(x, torch.float32, 0, 1e-6) for x in (sums, weights / sums[:, None])]
    yield Case([given(weights), *results], "out denominator, out normalized_weights")


def group_count_cases():
    groups = torch.randint(-1, 40, (3000, 4))
    counts = groups[groups >= 0].bincount(minlength=40).int()
    yield Case([given(groups), exactly(counts, role="zeroed")], "zeroed out out")


def sinkhorn_cases():
    logits = torch.randn(37, 4, 4)
    mix = logits.double().softmax(2) + 1e-6
    for axis in (1, 2, 1, 2, 1):
        mix = mix / (mix.sum(axis, keepdim=True) + 1e-6)
    yield Case([given(logits), roughly(mix, torch.float32, 0, 1e-5)], "out comb_res_mix_out")


def mhc_post_cases():
    mix, gate = small_integers(torch.float32, 9, 4, 4), small_integers(torch.float32, 9, 4)
    streams = small_integers(torch.bfloat16, 9, 4, 2048)
    update = small_integers(torch.bfloat16, 9, 2048)
    out = mix.transpose(1, 2) @ streams.float() + gate[:, :, None] * update[:, None, :]
    # Not bit for bit, since the sign of a zero depends on the order of the sum.
    result = roughly(out, torch.bfloat16, 0, 0)
    yield Case([*map(given, (mix, streams, gate, update)), result], "out x")


def fp4_config():
    config = import_alone("tile_kernels.quant.common").CastInputConfig
    return config(torch_dtype=torch.int8, sf_block=(1, 32))


def cast_back_cases():
    magnitudes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    codes = torch.randint(0, 16, (45, 256))
    scales = (torch.randint(1, 9, (45, 12)) / 8)[:, :8]
    out = torch.cat([magnitudes, -magnitudes])[codes] * scales.repeat_interleave(32, dim=1)
    packed = pack_nibbles(codes)
    for x in (given_nibbles(packed, FLOAT4), given(packed.view(torch.int8))):
        args = [x, given(scales), exactly(out.bfloat16())]
        yield Case(args, "x_sf: strides [sf_stride, 1], out out", symbols={"sf_stride": 12})


def chunk_cumsum_cases():
    gates = small_integers(torch.float32, 1, 200, 4)
    starts = torch.tensor([0, 130, 200], dtype=torch.int32)
    chunks = torch.tensor([[0, 0], [0, 1], [0, 2], [1, 0], [1, 1]], dtype=torch.int32)
    sums = torch.cat([chunk.cumsum(1) for chunk in gates.split([64, 64, 2, 64, 6], dim=1)], dim=1)
    yield Case([*map(given, (gates, starts, chunks)), exactly(sums)], "out g_cumsum")


KERNELS = [
    published(
        "batched_transpose",
        "tile_kernels.transpose.batched_transpose_kernel",
        "get_batched_transpose_kernel",
        (0, 64, T.bfloat16),
        transpose_cases,
    ),
    published(
        "topk_gate",
        "tile_kernels.moe.topk_gate_kernel",
        "get_topk_gate_kernel",
        (72, 6),
        topk_cases,
    ),
    published(
        "normalize_weight",
        "tile_kernels.moe.normalize_weight_kernel",
        "get_normalize_weight_kernel",
        (8,),
        normalize_cases,
    ),
    published(
        "group_count",
        "tile_kernels.moe.group_count_kernel",
        "get_group_count_kernel",
        (4, 40, 8),
        group_count_cases,
    ),
    published(
        "sinkhorn",
        "tile_kernels.mhc.sinkhorn_kernel",
        "_mhc_sinkhorn_fwd",
        (4, 1, 3, 1e-6),
        sinkhorn_cases,
    ),
    published(
        "mhc_post",
        "tile_kernels.mhc.post_kernel",
        "_mhc_post_fwd",
        (4, 2048),
        mhc_post_cases,
    ),
    published(
        "cast_back_fp4",
        "tile_kernels.quant.cast_back_kernel",
        "get_cast_back_kernel",
        (256, fp4_config()),
        cast_back_cases,
        impossible=SUB_BYTE,
    ),
    published(
        "chunk_cumsum",
        "flash_qla.ops.utils.cumsum",
        "tilelang_chunk_local_cumsum",
        (4, 64, "float32", "float32", "int32", True, False, False),
        chunk_cumsum_cases,
        impossible={"cython": "its wrapper cannot pass a symbol that no dimension holds bare"},
    ),
]
