"""Runs the function in Python and its program in the library, and requires the same bits."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from tilecache._export import library
from tilecache._export.formulas import Point
from tilecache._export.interface import Interface, TensorInput
from tilecache._export.refusals import blamed_on_user, describe
from tilecache._export.torch_hook import ALLOCATIONS
from tilecache._producers import Error

POISON = 0xFF  # NaN in every real type
_MARGIN = 4096  # bytes of poison around each output and the workspace
_REPETITIONS = 8  # of Python, to see whether it differs from itself
_SPREAD_FACTOR = 4
_MOST_DRIFT = 0.1  # of a compiled result from the eager one, as a share of its norm


class Result(NamedTuple):
    arguments: list[Any]  # as the call left them
    outputs: list[torch.Tensor]

    def tensors(self) -> list[torch.Tensor]:
        return [each for each in self.arguments if isinstance(each, torch.Tensor)] + self.outputs


class _PoisonedAllocations(TorchDispatchMode):
    """What a kernel leaves unwritten is then the same in Python as in our run."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func.overloadpacket.__name__ in ALLOCATIONS:
            result.untyped_storage().fill_(POISON)
        return result


def copy_of(argument: Any) -> Any:
    """With the same strides, even if those skip or repeat elements."""
    if not isinstance(argument, torch.Tensor):
        return argument
    axes = zip(argument.shape, argument.stride(), strict=True)
    span = 1 + sum((size - 1) * stride for size, stride in axes) if argument.numel() else 0
    memory = argument.detach().as_strided([span], [1]).clone()
    return memory.as_strided(argument.shape, argument.stride())


def _bits(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.unsqueeze(-1).view(torch.uint8) if tensor.numel() else tensor


def same_bits(a: torch.Tensor, b: torch.Tensor) -> bool:
    return bool(a.dtype == b.dtype and _bits(a).equal(_bits(b)))


def _distance(a: torch.Tensor, b: torch.Tensor) -> float:
    """The largest difference. It is infinite if only one of the two has a NaN somewhere."""
    if a.shape != b.shape:
        return float("inf")
    a, b = a.double(), b.double()
    differences = (a - b).abs().nan_to_num(nan=float("inf"), posinf=float("inf"))
    return float(differences.masked_fill((a == b) | (a.isnan() & b.isnan()), 0).max())


def _drift(a: torch.Tensor, b: torch.Tensor) -> float:
    """Integers are not judged, since the least rounding may change an index or a token."""
    if a.shape != b.shape or a.dtype != b.dtype:
        return math.inf
    if not a.is_floating_point() or same_bits(a, b):
        return 0.0
    a, b = a.double(), b.double()
    differences = (a - b).masked_fill((a == b) | (a.isnan() & b.isnan()), 0)
    drift = differences.norm() / b.nan_to_num(0, 0, 0).norm().clamp(min=sys.float_info.min)
    return float(drift.nan_to_num(math.inf, math.inf))


def run_python(function: Callable[..., Any], arguments: Sequence[Any], point: Point) -> Result:
    """On copies of the arguments."""
    copies = [copy_of(argument) for argument in arguments]
    with torch.no_grad(), blamed_on_user(f"the function fails in Python{describe(point)}"):
        outputs = pytree.tree_leaves(function(*copies))
        if any(isinstance(each, torch.Tensor) and each.is_cuda for each in copies):
            torch.cuda.synchronize()
    return Result(copies, [each for each in outputs if isinstance(each, torch.Tensor)])


def note_writes(interface: Interface, arguments: Sequence[Any], result: Result) -> bool:
    """Marks the inputs that the call changed. Returns whether any had not been marked before."""
    is_news = False
    for spec, before, after in zip(interface.inputs, arguments, result.arguments, strict=True):
        if isinstance(spec, TensorInput) and not spec.is_written and not same_bits(before, after):
            spec.is_written = is_news = True
    return is_news


class Comparison:
    """Of one call. Making it runs Python."""

    def __init__(
        self, function: Callable[..., Any], interface: Interface, arguments: list[Any], point: Point
    ) -> None:
        self._function = function
        self._interface = interface
        self._arguments = arguments
        self._point = point
        self.expected = self._run_python()

    def _run_python(self, function: Callable[..., Any] | None = None) -> Result:
        with _PoisonedAllocations():
            return run_python(function or self._function, self._arguments, self._point)

    def _names(self) -> list[str]:
        inputs = [spec.name for spec in self._interface.inputs if isinstance(spec, TensorInput)]
        return inputs + [f"output {index}" for index in range(len(self.expected.outputs))]

    def require_close_to(self, eager: Callable[..., Any]) -> float:
        """Inductor sums in another order than eager PyTorch. Returns the largest drift."""
        largest = 0.0
        tensors = (self.expected.tensors(), self._run_python(eager).tensors())
        for name, compiled, original in zip(self._names(), *tensors, strict=True):
            drift = _drift(compiled, original)
            if drift > _MOST_DRIFT:
                raise Error(
                    f"with Inductor's kernels, {name} differs from eager PyTorch's"
                    f"{describe(self._point)}, by {drift:.0%} of its norm; check that the "
                    "function does the same for every call of one shape, or compute in float32"
                )
            largest = max(largest, drift)
        return largest

    def require_match(self, call: library.Call, copies: list[Any]) -> bool:
        """Returns whether the bits are equal, and not just as close as Python is to itself."""
        actual = self._run_library(call, copies)
        pairs = list(zip(actual.tensors(), self.expected.tensors(), strict=True))
        differing = [index for index, pair in enumerate(pairs) if not same_bits(*pair)]
        spreads = self._spreads(differing)
        for index in differing:
            distance = _distance(*pairs[index])
            if not 0 < spreads[index] < float("inf") or distance > _SPREAD_FACTOR * spreads[index]:
                raise Error(
                    f"{self._names()[index]} differs from Python's{describe(self._point)}, by up "
                    f"to {distance:g}; check that the function does the same for every call of one "
                    "shape, and that no kernel reads memory before it is written"
                )
        return not differing

    def _spreads(self, indices: list[int]) -> dict[int, float]:
        """How far Python is from itself, as it is when a kernel adds with atomics."""
        spreads = dict.fromkeys(indices, 0.0)
        expected = self.expected.tensors()
        for _ in range(_REPETITIONS if indices else 0):
            again = self._run_python().tensors()
            for index in indices:
                spreads[index] = max(spreads[index], _distance(again[index], expected[index]))
        return spreads

    def _run_library(self, call: library.Call, copies: list[Any]) -> Result:
        expected = self.expected.outputs
        if call.output_shapes != [list(each.shape) for each in expected]:
            raise Error(
                f"Python returns the shapes {[list(each.shape) for each in expected]}"
                f"{describe(self._point)}, but its trace gave {call.output_shapes}; let them "
                "depend only on the shapes of the arguments"
            )
        sizes = [each.numel() * each.element_size() for each in expected] + [call.workspace_size]
        device = self._interface.device
        blocks = [
            torch.full([size + 2 * _MARGIN], POISON, dtype=torch.uint8, device=device)
            for size in sizes
        ]
        *memories, workspace = (block[_MARGIN:-_MARGIN] for block in blocks)
        outputs = [
            memory.view(each.dtype).view(each.shape)
            for memory, each in zip(memories, expected, strict=True)
        ]
        with blamed_on_user(f"the program fails{describe(self._point)}"):
            call.run(outputs, workspace)
            margins = torch.cat(
                [end for each in blocks for end in (each[:_MARGIN], each[-_MARGIN:])]
            )
            if not bool((margins == POISON).all()):
                raise Error(
                    f"a kernel writes outside a tensor{describe(self._point)}; mask its stores, or "
                    "leave that size out"
                )
        return Result(copies, outputs)

    def proves_nothing(self) -> bool:
        """Any two wrong results that are all NaN would agree."""
        results = [each for each in self.expected.outputs if each.numel() > 0]
        return bool(results) and all(
            each.is_floating_point() and bool((each != each).all()) for each in results
        )


def library_inputs(arguments: Sequence[Any], weights: torch.Tensor | None) -> list[Any]:
    return [each for each in (*arguments, weights) if each is not None]
