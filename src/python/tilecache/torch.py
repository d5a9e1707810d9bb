"""Cached kernels as PyTorch operators.

scale = tilecache.torch.kernel("scale")  # x: f32[n], out y: f32[n], alpha: f32
y = scale(x, 2.0)
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable
from typing import Any

import torch

from tilecache import _adapters
from tilecache.operators import Array, Operator, evaluate

__all__ = ["kernel"]

if _missing := _adapters.library().adapter_find_torch():
    raise ImportError(f"this PyTorch lacks {_missing.decode()}; install release 2.11 or later")


def kernel(name: str, cache: str | os.PathLike[str] | None = None) -> Callable[..., Any]:
    """The operator that runs `name`. Get it once, outside the function that torch.compile traces.

    It takes the parameters that are not `out`, and returns those that are: None, a tensor or a
    tuple. Symbols that the inputs leave open go in the keyword `symbols`, as a list.

    `cache` is by default the one that the tool uses. Each call of `kernel` reads the name again.
    """
    with _adapters.lock:
        key, operator = _adapters.declare(name, cache, RuntimeError)
        # torch.compile keeps graphs on disk by the operator's name, so that has the key too.
        op = f"op_{re.sub('[^A-Za-z0-9]', '_', name)}_{key:x}"
        if not hasattr(torch.ops.tilecache, op):
            torch.library.define(f"tilecache::{op}", _schema(operator, key))
            if not _adapters.library().adapter_implement(op.encode()):
                raise RuntimeError(f"PyTorch refused the operator for {name!r}")
            torch.library.register_fake(f"tilecache::{op}", functools.partial(_trace, operator))
    overload: Callable[..., Any] = getattr(torch.ops.tilecache, op).default
    return overload


def _schema(operator: Operator, key: int) -> str:
    """Any tensor may be None here, since variants can differ in what is optional."""
    inputs = []
    for index, param in enumerate(operator.inputs):
        tensor = f"Tensor(a{index}!)?" if param.role == "inout" else "Tensor?"
        kind = {"tensor": tensor, "int": "SymInt", "float": "float"}[param.kind]
        inputs.append(f"{kind} input{index}")
    inputs += ["*", "int[] symbols=[]", f"int key={key}"]
    outputs = ["Tensor" for param in operator.params if param.role == "out"]
    return f"({', '.join(inputs)}) -> ({', '.join(outputs)})"


def _trace(operator: Operator, *inputs: Any, symbols: Any = (), key: int = 0) -> Any:
    """Plans for the sizes at hand, then states the result for all sizes that it holds for."""
    plan = operator.plan([_example(value) for value in (*inputs, *symbols)])
    remaining_inputs, remaining_outputs = iter(inputs), iter(plan.outputs)
    tensors = [value for value in inputs if isinstance(value, torch.Tensor)]
    outputs = []
    for param, formula in zip(operator.params, plan.formulas, strict=True):
        if param.role != "out":
            _guard_shape(next(remaining_inputs), formula, inputs)
            continue
        output = next(remaining_outputs)
        if formula is None:
            _specialize(inputs)
        shape = output.shape if formula is None else _evaluate(formula, inputs)
        outputs.append(tensors[0].new_empty(shape, dtype=getattr(torch, output.dtype)))
    return outputs[0] if len(outputs) == 1 else tuple(outputs) or None


def _evaluate(formula: str, inputs: tuple[Any, ...]) -> list[Any]:
    return evaluate(formula, inputs, torch.sym_min, torch.sym_max)


def _example(value: Any) -> Any:
    """The value that is being traced, without tying the graph to it."""
    if isinstance(value, torch.Tensor):
        shape, strides = tuple(map(_example, value.shape)), tuple(map(_example, value.stride()))
        gpu = value.device.index if value.is_cuda else None
        return Array(str(value.dtype), shape, strides, gpu)
    if isinstance(value, torch.SymInt):
        return int(value if value.node.hint is None else value.node.hint)
    return float(value) if isinstance(value, torch.SymFloat) else value


def _guard_shape(value: Any, formula: str | None, inputs: tuple[Any, ...]) -> None:
    """A comparison becomes a guard, so sizes that this variant does not take are traced anew."""
    if formula is not None and value is not None:
        for size, expected in zip(value.shape, _evaluate(formula, inputs), strict=True):
            bool(size == expected)


def _specialize(inputs: tuple[Any, ...]) -> None:
    for value in inputs:
        is_tensor = isinstance(value, torch.Tensor)
        for size in (*value.shape, *value.stride()) if is_tensor else (value,):
            if isinstance(size, torch.SymInt):
                int(size)
