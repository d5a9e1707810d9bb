"""Records the torch operations between launches: allocations, views, fills and copies.

Of any other it only takes note, so that Inductor can compile it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from tilecache._export.memory_steps import MemorySteps, Unsupported
from tilecache._export.program import Buffer
from tilecache._export.recording import Call, Number, Recording
from tilecache._export.refusals import user_line

ALLOCATIONS = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"}
_CONSTANT_FILLS = {"zeros": 0, "zeros_like": 0, "new_zeros": 0, "zero_": 0}
_CONSTANT_FILLS |= {"ones": 1, "ones_like": 1, "new_ones": 1}
_GIVEN_FILLS = {"full", "full_like", "new_full", "fill_", "scalar_tensor"}
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "floor_divide": "//", "div": "//"}
_TAKES_ONLY_THE_TYPE = ALLOCATIONS | set(_CONSTANT_FILLS) - {"zero_"} | {"lift_fresh"}
_READS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class RecordingMode(TorchDispatchMode):
    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self._recording = recording
        self._steps = MemorySteps(recording)
        # Torch wraps the number of `x[0] = 1` in a tensor. These are by that tensor's storage.
        self._wrapped_numbers: dict[int, tuple[Any, torch.Tensor]] = {}
        self._stand_ins: dict[int, torch.Tensor] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.overloadpacket.__name__ if func.namespace == "aten" else str(func)
        kwargs = kwargs or {}
        if name not in _TAKES_ONLY_THE_TYPE:
            args, kwargs = pytree.tree_map_only(torch.Tensor, self._without_data, (args, kwargs))
        calls = self._recording.calls
        count = len(calls)
        result = self._run(func, name, args, kwargs)
        # The launches that carry the operation out are no calls of the function's.
        del calls[count:]
        if func is not torch.ops.prim.device.default:
            calls.append(Call(func, args, kwargs, result))
        return result

    def _without_data(self, tensor: torch.Tensor) -> torch.Tensor:
        is_number = tensor.is_cpu and tensor.ndim == 0 and tensor.device != self._recording.device
        if isinstance(tensor, FakeTensor) or is_number:
            return tensor
        if tensor._cdata not in self._stand_ins:
            self._stand_ins[tensor._cdata] = self._recording.stand_in_for(tensor)
        return self._stand_ins[tensor._cdata]

    def _run(self, func: Any, name: str, args: Any, kwargs: Any) -> Any:
        operands = pytree.tree_leaves((args, kwargs))
        tensors = [each for each in operands if isinstance(each, torch.Tensor)]
        if name == "lift_fresh" and args[0].ndim == 0 and not isinstance(args[0], FakeTensor):
            return self._wrap_number(args[0], func(*args))
        self._check_operands(func, name, operands)
        result = func(*args, **kwargs)

        results = [each for each in pytree.tree_leaves(result) if isinstance(each, torch.Tensor)]
        storages = {tensor.untyped_storage()._cdata for tensor in tensors}
        new = [each for each in results if each.untyped_storage()._cdata not in storages]
        if any(each.device != tensor.device and each.is_cpu for each in new for tensor in tensors):
            self._refuse_reading("copies a tensor to the host")
        changes_shape_only = torch.Tag.inplace_view in func.tags and "resize" not in name
        if not new and (changes_shape_only or not func._schema.is_mutable):
            return result
        if name == "scalar_tensor" and result.device != self._recording.device:
            return self._wrap_number(args[0], result)
        written = map(self._recording.find_buffer, _written_operands(func, args, kwargs))
        for buffer in filter(None, written):
            self._note_write(buffer)
        for tensor in new:
            self._recording.add_buffer(tensor)
        try:
            is_elsewhere = any(each.device != self._recording.device for each in results)
            if "out" in kwargs or is_elsewhere or self._recording.unrecorded:
                raise Unsupported
            self._record(name, result, args, kwargs)
        except Unsupported:
            self._recording.unrecorded.setdefault(str(func), user_line())
        return result

    def _note_write(self, buffer: Buffer) -> None:
        weights = self._recording.weights
        if weights and weights.holds(buffer):
            self._recording.refuse(
                "it changes a tensor that is not an argument, and so keeps state between calls; "
                "pass that tensor as an argument"
            )
        buffer.is_written = True

    def _wrap_number(self, number: Any, tensor: torch.Tensor) -> torch.Tensor:
        if isinstance(number, torch.Tensor):
            with torch._C._DisableTorchDispatch():
                number = number.item()
        self._wrapped_numbers[tensor.untyped_storage()._cdata] = (number, tensor)
        return tensor

    def _check_operands(self, func: Any, name: str, operands: list[Any]) -> None:
        if _READS_VALUES & set(func.tags) and name != "index":
            self._refuse_reading("reads a tensor's value on the host")
        for operand in operands:
            if isinstance(operand, Number):
                operand.refuse()

    def _refuse_reading(self, action: str) -> None:
        self._recording.refuse(
            f"it {action}, and a program cannot wait for one; use the value inside a kernel, or "
            "work it out before the call and pass it as an argument"
        )

    def _record(self, name: str, result: Any, args: Any, kwargs: Any) -> None:
        steps = self._steps
        if name in ALLOCATIONS:
            return
        if name in _CONSTANT_FILLS:
            steps.fill(result, _CONSTANT_FILLS[name])
        elif name in _GIVEN_FILLS or name == "copy_":
            self._assign(result, args[1] if name == "copy_" else args[-1])
        elif name in ("clone", "_to_copy"):
            self._assign(result, args[0])
        elif name in _ARITHMETIC and kwargs in ({}, {"rounding_mode": "floor"}):
            steps.index_arithmetic(result, _ARITHMETIC[name], *args)
        elif name == "cumsum":
            steps.running_sum(result, args[0])
        elif name in _ASSEMBLERS:
            _ASSEMBLERS[name](steps, result, *args)
        else:
            raise Unsupported

    def _assign(self, target: torch.Tensor, source: Any) -> None:
        if isinstance(source, torch.Tensor):
            source = self._wrapped_numbers.get(source.untyped_storage()._cdata, (source,))[0]
        if isinstance(source, torch.Tensor):
            self._steps.copy(target, source)
        else:
            self._steps.fill(
                target, self._recording.constant(source, "a value that fills a tensor")
            )


def _written_operands(func: Any, args: Any, kwargs: Any) -> list[torch.Tensor]:
    params = func._schema.arguments
    values = dict(zip((param.name for param in params), args, strict=False)) | kwargs
    written = [values.get(x.name) for x in params if x.alias_info and x.alias_info.is_write]
    return [each for each in pytree.tree_leaves(written) if isinstance(each, torch.Tensor)]


def _cat(steps: MemorySteps, result: torch.Tensor, pieces: Any, axis: int = 0) -> None:
    start = 0
    for piece in pieces:
        if piece.ndim == result.ndim:
            steps.copy(result.narrow(axis, start, piece.shape[axis]), piece)
            start += piece.shape[axis]


def _stack(steps: MemorySteps, result: torch.Tensor, pieces: Any, axis: int = 0) -> None:
    for index, piece in enumerate(pieces):
        steps.copy(result.select(axis, index), piece)


def _pad(steps: MemorySteps, result: torch.Tensor, source: Any, pad: Any, value: Any = 0) -> None:
    if any(width < 0 for width in pad) or not isinstance(value, int | float):
        raise Unsupported
    inner = result
    for inward, before in enumerate(pad[::2]):
        inner = inner.narrow(-1 - inward, before, source.shape[-1 - inward])
    steps.fill(result, value)
    steps.copy(inner, source)


_ASSEMBLERS: dict[str, Callable[..., None]] = {
    "cat": _cat,
    "stack": _stack,
    "constant_pad_nd": _pad,
}
