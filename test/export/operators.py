"""Published operators, unedited, each with an example and its sizes. They need a GPU to run."""

import importlib
import os
import random
import sys
from collections.abc import Callable
from typing import NamedTuple

import torch

# The delta rule is meant in FLA's own kernels. It would take FlashQLA's, since that is installed.
os.environ["FLA_FLASH_QLA"] = "0"

OPERATORS = {}
LENGTHS = {"t": range(1, 8193)}


class Operator(NamedTuple):
    function: Callable
    example: Callable
    sizes: dict = LENGTHS


def operator(make):
    """Each imports its own package, and only when it is asked for."""
    OPERATORS[make.__name__] = make
    return make


def normal(*shape, dtype=torch.bfloat16):
    return torch.randn(shape, dtype=dtype, device="cuda")


def uniform(*shape, dtype=torch.bfloat16):
    return torch.rand(shape, dtype=dtype, device="cuda")


def delta_rule_inputs(b, t, heads):
    q, k, v = (uniform(b, t, heads, 128) for _ in range(3))
    return q, k, v, -uniform(b, t, heads, dtype=torch.float32), uniform(b, t, heads)


def delta_rule(q, k, v, g, beta):
    from fla.ops.gated_delta_rule import chunk_gated_delta_rule

    options = {"output_final_state": True, "use_qk_l2norm_in_kernel": True}
    return chunk_gated_delta_rule(q, k, v, g, beta, **options)


@operator
def gated_delta_rule():
    return Operator(delta_rule, lambda t: delta_rule_inputs(1, t, 16), {"t": range(1, 65537)})


@operator
def gated_delta_rule_batched():
    sizes = {"b": range(1, 9), "t": range(1, 65537)}
    return Operator(delta_rule, lambda b, t: delta_rule_inputs(b, t, 2), sizes)


@operator
def gated_delta_rule_packed():
    from fla.ops.gated_delta_rule import chunk_gated_delta_rule
    from fla.ops.utils import prepare_chunk_indices

    def example(n, t):
        # With fewer tokens than sequences, some of those are empty.
        ends = sorted(random.sample(range(1, t), min(n, t) - 1))
        cu_seqlens = torch.tensor([0, *ends] + [t] * (n - len(ends)), device="cuda")
        return *delta_rule_inputs(1, t, 4), cu_seqlens, prepare_chunk_indices(cu_seqlens, 64)

    def packed(q, k, v, g, beta, cu_seqlens, chunk_indices):
        options = {"output_final_state": True, "use_qk_l2norm_in_kernel": True}
        tables = {"cu_seqlens": cu_seqlens, "chunk_indices": chunk_indices}
        return chunk_gated_delta_rule(q, k, v, g, beta, **options, **tables)

    return Operator(packed, example, {"n": range(1, 33), "t": range(1, 65537)})


@operator
def rms_norm():
    from liger_kernel.ops.rms_norm import LigerRMSNormFunction

    def function(x, weight, eps):
        return LigerRMSNormFunction.apply(x, weight, eps)

    return Operator(function, lambda t: (normal(t, 4096), normal(4096), 1e-6))


@operator
def fused_add_rms_norm():
    from liger_kernel.ops.fused_add_rms_norm import LigerFusedAddRMSNormFunction

    def function(x, residual, weight):
        return LigerFusedAddRMSNormFunction.apply(x, residual, weight, 1e-6)

    return Operator(function, lambda t: (normal(2, t, 2048), normal(2, t, 2048), normal(2048)))


@operator
def layer_norm():
    from liger_kernel.ops.layer_norm import LigerLayerNormFunction

    def function(x, weight, bias):
        return LigerLayerNormFunction.apply(x, weight, bias, 1e-5)

    return Operator(function, lambda t: (normal(t, 1000), normal(1000), normal(1000)))


@operator
def swiglu():
    from liger_kernel.ops.swiglu import LigerSiLUMulFunction

    def function(a, b):
        return LigerSiLUMulFunction.apply(a, b)

    return Operator(function, lambda t: (normal(t, 2816), normal(t, 2816)))


@operator
def geglu():
    from liger_kernel.ops.geglu import LigerGELUMulFunction

    def function(a, b):
        return LigerGELUMulFunction.apply(a, b)

    return Operator(function, lambda t: (normal(t, 2816), normal(t, 2816)))


@operator
def rope():
    from liger_kernel.ops.rope import LigerRopeFunction

    def example(t):
        q, k = (normal(1, t, heads, 64).transpose(1, 2) for heads in (8, 2))
        return q, k, normal(1, t, 64), normal(1, t, 64)

    def function(q, k, cos, sin):
        return LigerRopeFunction.apply(q, k, cos, sin)

    return Operator(function, example)


@operator
def softmax():
    from liger_kernel.ops.softmax import LigerSoftmaxFunction

    def function(x):
        return LigerSoftmaxFunction.apply(x)

    return Operator(function, lambda t: normal(32, t, dtype=torch.float32))


def cross_entropy():
    """It reads a value on the host, and so must be refused."""
    from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction

    def function(logits, target):
        return LigerCrossEntropyFunction.apply(logits, target, None)[0]

    return Operator(function, lambda t: (normal(t, 512), torch.randint(512, (t,), device="cuda")))


@operator
def fused_recurrent_gated_delta_rule():
    from fla.ops.gated_delta_rule import fused_recurrent_gated_delta_rule as recurrent

    def example(t):
        return *delta_rule_inputs(2, t, 4), normal(2, 4, 128, 128, dtype=torch.float32)

    def function(q, k, v, g, beta, state):
        options = {"output_final_state": True, "use_qk_l2norm_in_kernel": True}
        return recurrent(q, k, v, g, beta=beta, initial_state=state, **options)

    return Operator(function, example)


@operator
def chunk_kda():
    from fla.ops.kda import chunk_kda

    def example(t):
        q, k, v, _, beta = delta_rule_inputs(1, t, 4)
        return q, k, v, -uniform(1, t, 4, 128, dtype=torch.float32), beta

    def function(q, k, v, g, beta):
        return chunk_kda(q, k, v, g, beta, output_final_state=True, use_qk_l2norm_in_kernel=True)

    return Operator(function, example)


@operator
def chunk_gla():
    from fla.ops.gla import chunk_gla

    def function(q, k, v, g):
        return chunk_gla(q, k, v, g, output_final_state=True)

    return Operator(function, lambda t: (*delta_rule_inputs(1, t, 4)[:3], -uniform(1, t, 4, 128)))


@operator
def parallel_attn():
    from fla.ops.attn import parallel_attn

    def function(q, k, v):
        return parallel_attn(q, k, v)

    return Operator(function, lambda t: [normal(1, t, heads, 64) for heads in (8, 2, 2)])


@operator
def parallel_attn_in_triton():
    """With TileLang installed, the package would choose a kernel of that producer's."""
    os.environ["FLA_TILELANG"] = "0"
    return parallel_attn()


@operator
def causal_conv1d():
    from fla.modules.causal_conv1d import causal_conv1d

    def function(x, weight, bias):
        return causal_conv1d(x, weight, bias, activation="silu", output_final_state=True)

    return Operator(function, lambda t: (normal(2, t, 1024), normal(1024, 4), normal(1024)))


def import_tile_kernels():
    """Its release 1.0.0 imports a module of TileLang's from where that used to be."""
    sys.modules["tilelang.utils.target"] = importlib.import_module("tilelang.backend.target")
    return importlib.import_module("tile_kernels")


@operator
def per_token_cast():
    per_token_cast = import_tile_kernels().quant.per_token_cast

    def function(x):
        return per_token_cast(x, "e4m3", 128)

    return Operator(function, lambda t: normal(t, 2048))


@operator
def topk_gate():
    topk_gate = import_tile_kernels().moe.topk_gate

    def function(scores):
        return topk_gate(scores, 8)

    return Operator(function, lambda t: normal(t, 256, dtype=torch.float32))


@operator
def decode_attention():
    from gpu_kernels import decode_attention

    def example(t):
        return [normal(8, *rest, dtype=torch.float16) for rest in ([64], [t, 64], [t, 64])]

    return Operator(decode_attention, example)


@operator
def mixed_producers():
    from gpu_kernels import mixed_producers

    return Operator(mixed_producers, lambda t: (normal(t, 256, dtype=torch.float32), 0.5))


@operator
def views_and_descriptors():
    from gpu_kernels import views_and_descriptors

    return Operator(views_and_descriptors, lambda t: normal(t, 128), {"t": range(1, 1025)})
