"""Cached kernels as JAX functions. The cache is $TILECACHE_DIR.

scale = tilecache_jax.kernel("scale")  # x: f32[n], out y: f32[n], alpha: f32
y = scale(x, 2.0)
"""

import ctypes
import functools
from collections.abc import Callable, Sequence
from operator import index
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy

from tilecache.operators import Array, Operator

_NONE, _TENSOR, _INT, _FLOAT = 0, 1, 3, 4

_adapter = ctypes.CDLL(str(Path(__file__).with_name("libtilecache_jax.so")))
jax.ffi.register_ffi_target("tilecache", jax.ffi.pycapsule(_adapter.adapter_run_on_host), "cpu")
jax.ffi.register_ffi_target("tilecache", jax.ffi.pycapsule(_adapter.adapter_run_on_gpu), "CUDA")


@functools.cache
def kernel(name: str) -> Callable[..., Any]:
    """The function that runs `name` on the default device's platform.

    It takes the parameters that are not `out`, then any symbols that they leave open. Numbers must
    be static. It returns the `out` parameters, then the new values of the `inout` ones.
    """
    return functools.partial(_call, name, Operator(_adapter, name, TypeError))


def _call(name: str, operator: Operator, *inputs: Any) -> Any:
    kinds = [param.kind for param in operator.inputs] + ["int"] * len(inputs)
    values = [_convert(value, kind) for value, kind in zip(inputs, kinds, strict=False)]
    plan = operator.plan([_describe(value) for value in values])

    results = [jax.ShapeDtypeStruct(output.shape, output.dtype) for output in plan.outputs]
    if any(result.dtype != jax.dtypes.canonicalize_dtype(result.dtype) for result in results):
        raise TypeError(f"{name!r} has a 64-bit output; set jax_enable_x64")
    operands: list[jax.Array] = []
    aliases = {}
    for param, value in zip(operator.inputs, values, strict=False):
        if not isinstance(value, jax.Array):
            continue
        if param.role == "inout":
            aliases[len(operands)] = len(results)
            results.append(jax.ShapeDtypeStruct(value.shape, value.dtype))
        operands.append(value)
    workspace = jax.ShapeDtypeStruct((plan.workspace_size,), jnp.uint8)

    call = jax.ffi.ffi_call(
        "tilecache", [*results, workspace], input_output_aliases=aliases, vmap_method="sequential"
    )
    count = numpy.uint8(len(plan.outputs))
    *written, _ = call(*operands, inputs=_encode(values), name=name, output_count=count)
    return written[0] if len(written) == 1 else tuple(written)


def _convert(value: Any, kind: str) -> jax.Array | int | float | None:
    if kind == "tensor":
        return None if value is None else jnp.asarray(value)
    return float(value) if kind == "float" else index(value)


def _describe(value: Any) -> Any:
    if not isinstance(value, jax.Array):
        return value
    # A tracer has no device. The handler chooses again for the one that it runs on.
    device = jax.config.jax_default_device or jax.default_backend()
    on_host = getattr(device, "platform", device) == "cpu"
    return Array(value.dtype.name, value.shape, gpu=None if on_host else 0)


def _encode(values: Sequence[jax.Array | int | float | None]) -> Any:
    words: list[int] = []
    for value in values:
        if isinstance(value, float):
            words += [_FLOAT, int(numpy.float64(value).view(numpy.int64))]
        elif isinstance(value, int):
            words += [_INT, value]
        else:
            words += [_NONE if value is None else _TENSOR, 0]
    return numpy.array(words, numpy.int64)
