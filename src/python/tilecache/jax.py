"""Cached kernels as JAX functions.

scale = tilecache.jax.kernel("scale")  # x: f32[n], out y: f32[n], alpha: f32
y = scale(x, 2.0)
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from operator import index
from typing import Any

import jax
import jax.numpy as jnp
import numpy

from tilecache import _adapters
from tilecache import _structs as c
from tilecache.operators import Array, Operator

__all__ = ["kernel"]

_TARGET = "tilecache_kernel"
_library = _adapters.library()
jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(_library.adapter_run_on_host), "cpu")
jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(_library.adapter_run_on_gpu), "CUDA")


def kernel(name: str, cache: str | os.PathLike[str] | None = None) -> Callable[..., Any]:
    """The function that runs `name` on the default device's platform.

    It takes the parameters that are not `out`, then any symbols that they leave open. Numbers must
    be static. It returns the `out` parameters, then the new values of the `inout` ones.

    `cache` is by default the one that the tool uses. Each call of `kernel` reads the name again.
    """
    with _adapters.lock:
        return functools.partial(_call, name, *_adapters.declare(name, cache, TypeError))


def _call(name: str, key: int, operator: Operator, *inputs: Any) -> Any:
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
        _TARGET, [*results, workspace], input_output_aliases=aliases, vmap_method="sequential"
    )
    words = numpy.array([key, len(plan.outputs), *_encode(values)], numpy.int64)
    *written, _ = call(*operands, words=words)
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


def _encode(values: Sequence[jax.Array | int | float | None]) -> list[int]:
    words: list[int] = []
    for value in values:
        if isinstance(value, float):
            words += [c.ARG_FLOAT, int(numpy.float64(value).view(numpy.int64))]
        elif isinstance(value, int):
            words += [c.ARG_INT, value]
        else:
            words += [c.ARG_NONE if value is None else c.ARG_TENSOR, 0]
    return words
