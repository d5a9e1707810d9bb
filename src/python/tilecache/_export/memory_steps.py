"""Fills, copies and index arithmetic, as steps of a program.

On the host, the library fills and copies views by itself. On a GPU it only sets bytes, and the rest
goes to small Triton kernels of ours, which a sequence can patch like any other launch.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.utils._python_dispatch import _disable_current_modes

from tilecache._export.program import Launch, Step, call_of
from tilecache._export.recording import Recording

_INDEX_DTYPES = {torch.int32, torch.int64}
# Triton converts among these exactly as torch does.
_CONVERTIBLE = {torch.float16, torch.bfloat16, torch.float32, *_INDEX_DTYPES}
_SAME_SIZE = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_REASON = "the shape of a tensor that is filled or copied"


class Unsupported(Exception):
    """The operation cannot be recorded with these operands."""


class Loop(NamedTuple):
    length: Any
    strides: list[Any]  # for each tensor, in elements


def loops_over(*tensors: torch.Tensor) -> list[Loop]:
    """As few loops as visit the elements of equally shaped tensors together, innermost first."""
    loops: list[Loop] = []
    for axis in reversed(range(tensors[0].ndim)):
        loop = Loop(tensors[0].shape[axis], [tensor.stride(axis) for tensor in tensors])
        if statically_known_true(loop.length == 1):
            continue
        if loops and all(
            statically_known_true(outer == inner * loops[-1].length)
            for outer, inner in zip(loop.strides, loops[-1].strides, strict=True)
        ):
            loops[-1] = Loop(loops[-1].length * loop.length, loops[-1].strides)
        else:
            loops.append(loop)
    return loops or [Loop(1, [1] * len(tensors))]


def _is_dense(loop: Loop) -> bool:
    return all(statically_known_true(stride == 1) for stride in loop.strides)


class MemorySteps:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._on_gpu = recording.device.type == "cuda"

    def fill(self, target: torch.Tensor, value: int | float) -> None:
        size = target.element_size()
        if size not in _SAME_SIZE:
            raise Unsupported
        with _disable_current_modes():
            element = torch.full((1,), value, dtype=target.dtype, device="cpu")
            bits, each_byte = (
                int(element.view(_SAME_SIZE[size])),
                element.view(torch.uint8).tolist(),
            )
        loops = loops_over(target)
        is_bytes = len(set(each_byte)) == 1 and len(loops) == 1 and _is_dense(loops[0])
        # Among Triton's kernels it is one too, since only a kernel can start early.
        steps = self._recording.steps
        if is_bytes and not (steps and isinstance(steps[-1][0], Launch)):
            byte_count = self._integer(loops[0].length * size)
            self._add("fill", [target], [f"u8({each_byte[0]})"], byte_count)
        elif self._on_gpu:
            _kernels().elementwise(target.view(_SAME_SIZE[size]), "=", bits)
        else:
            count = loops.pop(0).length if _is_dense(loops[0]) else 1
            rest = self._loop_arguments(loops, size)
            self._add("fill", [target], [f"i{8 * size}({bits})"], self._integer(count), *rest)

    def copy(self, target: torch.Tensor, source: torch.Tensor) -> None:
        size, converts = target.element_size(), target.dtype != source.dtype
        can_convert = self._on_gpu and {target.dtype, source.dtype} <= _CONVERTIBLE
        if source.device != target.device or size not in _SAME_SIZE or converts > can_convert:
            raise Unsupported
        source = source.expand(target.shape)
        if self._on_gpu:
            views = [each if converts else each.view(_SAME_SIZE[size]) for each in (target, source)]
            _kernels().elementwise(views[0], "=", views[1])
            return
        loops = loops_over(target, source)
        count = loops.pop(0).length if _is_dense(loops[0]) else 1
        rest = self._loop_arguments(loops, size)
        self._add("copy", [target, source], self._integer(count * size), *rest)

    def index_arithmetic(self, target: torch.Tensor, operator: str, a: Any, b: Any) -> None:
        """Operators work out tables of offsets so. Integers leave no doubt about rounding."""
        self._check_indices(target, a, b)
        operands = [x.expand(target.shape) if isinstance(x, torch.Tensor) else x for x in (a, b)]
        _kernels().elementwise(target, operator, *operands)

    def running_sum(self, target: torch.Tensor, source: torch.Tensor) -> None:
        self._check_indices(target, source)
        if source.ndim != 1:
            raise Unsupported
        _kernels().running_sum(target, source)

    def _check_indices(self, *operands: Any) -> None:
        dtypes = {each.dtype for each in operands if isinstance(each, torch.Tensor)}
        if not self._on_gpu or not dtypes <= _INDEX_DTYPES:
            raise Unsupported

    def _integer(self, value: Any) -> Step:
        return [self._recording.scalar(value, "i64", _REASON)]

    def _loop_arguments(self, loops: list[Loop], element_size: int) -> list[Step]:
        return [
            self._integer(value)
            for loop in reversed(loops)
            for value in (loop.length, *(stride * element_size for stride in loop.strides))
        ]

    def _add(self, name: str, tensors: list[torch.Tensor], *rest: Step) -> None:
        addresses: list[Step] = [[self._recording.address(tensor)] for tensor in tensors]
        self._recording.steps.append(call_of(name, [*addresses, *rest]))


def _kernels() -> Any:
    """Imported late, since work on the host does not need Triton to be installed."""
    from tilecache._export import memory_kernels

    return memory_kernels
