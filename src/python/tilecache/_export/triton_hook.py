"""Records Triton's launches, below its autotuners and heuristics.

Triton compiles a kernel for the values of its constants, and for whether each integer is 1, is a
multiple of 16, or needs 64 bits. We ask it for the kernel that the present sizes give, and note
each of those facts as a guard.
"""

from __future__ import annotations

import contextlib
import copy
import inspect
import math
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn
from unittest import mock

import sympy
import torch
import triton
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

from tilecache._export import formulas, library
from tilecache._export.program import (
    Address,
    Buffer,
    Launch,
    Part,
    Step,
    TritonSource,
    axes_text,
    call_of,
)
from tilecache._export.recording import SYMBOLIC, Call, Number, Recording
from tilecache._export.refusals import user_line
from tilecache._export.triton_stores import makes_addresses, stored_arguments

_DIVISOR = 16
_UNREMARKABLE = 3  # an integer for which Triton makes no special kernel
_WARP_SIZE = 32
_SWIZZLE_BYTES = [0, 32, 64, 128]
_SCALAR_DTYPES = {"fp16": "f16", "fp32": "f32", "fp64": "f64", "i1": "bool", "u1": "bool"}
_OLDEST_RELEASE = (3, 4)


@dataclass
class AnySize:
    """An integer for a kernel of ours, which is right for any value and so needs fewer guards."""

    value: Any


@dataclass
class _Memory:
    """All that Triton asks of a tensor when it picks a kernel."""

    dtype: torch.dtype
    is_aligned: bool

    def data_ptr(self) -> int:
        return 0 if self.is_aligned else 1


@contextlib.contextmanager
def recording_launches(recording: Recording) -> Iterator[None]:
    plain_run = JITFunction.run

    def run(function: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
        if tuple(map(int, triton.__version__.split(".")[:2])) < _OLDEST_RELEASE:
            recording.refuse(f"export needs Triton 3.4 or later, not {triton.__version__}")
        for hook in function.pre_run_hooks:
            hook(*args, **kwargs)
        launch = _JitCall(recording, function, args, kwargs)
        with mock.patch.object(function, "pre_run_hooks", []):
            kernel = plain_run(function, grid=None, warmup=True, **launch.concrete_arguments())
        if not warmup:
            extents = grid(launch.arguments) if callable(grid) else grid
            source = TritonSource(kernel, is_inductors=False)
            record_launch(recording, source, extents, launch.arguments, launch.place)
            keywords = kwargs | {"grid": tuple(extents), "warmup": False}
            recording.calls.append(Call(_run_again, (function, *args), keywords, None, True))
        return kernel

    def refuse_tuning(*_: Any, **__: Any) -> NoReturn:
        recording.refuse(
            "an autotuner starts again for sizes that it has tuned; keep the kernel between "
            "calls, and give it a key that depends only on shapes"
        )

    with (
        mock.patch.object(JITFunction, "run", run),
        mock.patch.object(Autotuner, "_bench", refuse_tuning),
    ):
        yield


def _run_again(function: Any, *args: Any, **kwargs: Any) -> None:
    """The work of its hooks is among the calls already."""
    with mock.patch.object(function, "pre_run_hooks", []):
        function.run(*args, **kwargs)


def _cut_to_bf16(number: float) -> float:
    """Triton's launcher passes the upper half of a float, where the library would round."""
    return float(struct.unpack("<f", bytes(2) + struct.pack("<f", number)[2:])[0])


def _is_descriptor(value: Any) -> bool:
    return type(value).__name__ == "TensorDescriptor"


class _JitCall:
    def __init__(self, recording: Recording, function: Any, args: Any, kwargs: Any) -> None:
        self._recording = recording
        self._params = {param.name: param for param in function.params}
        self._options = {key: value for key, value in kwargs.items() if key not in self._params}
        named = {key: value for key, value in kwargs.items() if key in self._params}
        bound = inspect.signature(function.fn).bind(*args, **named)
        bound.apply_defaults()
        self.arguments = dict(bound.arguments)
        self.place = f"of {function.fn.__name__} at {user_line()}"

    def concrete_arguments(self) -> dict[str, Any]:
        """Values for which Triton picks the same kernel as it would in a real call."""
        concrete = {
            name: self._recording.constant(value, f"the option {name} {self.place}")
            for name, value in self._options.items()
        }
        for name, value in self.arguments.items():
            concrete[name] = self._concrete(value, self._params[name])
        return concrete

    def _concrete(self, value: Any, param: Any, is_in_tuple: bool = False) -> Any:
        recording = self._recording
        reason = f"the {'constant' if param.is_constexpr else 'argument'} {param.name} {self.place}"
        if isinstance(value, tuple):
            items = [self._concrete(item, param, is_in_tuple=True) for item in value]
            return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
        if isinstance(value, triton.language.constexpr):
            return triton.language.constexpr(recording.constant(value.value, reason))
        if param.is_constexpr:
            return recording.constant(value, reason)
        # Triton ignores a parameter's own settings for the items of a tuple.
        specialises = is_in_tuple or not param.do_not_specialize
        aligns = specialises and (is_in_tuple or not param.do_not_specialize_on_alignment)
        if isinstance(value, torch.Tensor):
            offset = recording.address(value).offset
            is_aligned = aligns and recording.assume(sympy.Eq(offset % _DIVISOR, 0), reason)
            return _Memory(value.dtype, is_aligned)
        if _is_descriptor(value):
            descriptor = copy.copy(value)
            descriptor.base = _Memory(value.base.dtype, is_aligned=True)
            descriptor.block_shape = [recording.constant(x, reason) for x in value.block_shape]
            return descriptor
        if isinstance(value, Number):
            example = value.spec.example
            return _UNREMARKABLE + (abs(example) >> 31 << 31) if type(example) is int else example
        if isinstance(value, AnySize):
            return self._any_size(recording.formula(value.value, reason), reason)
        if isinstance(value, torch.SymInt):
            size = recording.formula(value, reason)
            recording.assume(sympy.And(size >= -(1 << 31), size < 1 << 31), reason)
            if specialises:
                recording.assume(sympy.Eq(size, 1), reason)
            if aligns:
                recording.assume(sympy.Eq(size % _DIVISOR, 0), reason)
            return int(formulas.substitute(size, recording.point))
        return recording.constant(value, reason) if isinstance(value, SYMBOLIC) else value

    def _any_size(self, size: formulas.Formula, reason: str) -> int:
        if size.is_Integer:
            return int(size)
        is_narrow = self._recording.assume(sympy.And(size >= -(1 << 31), size < 1 << 31), reason)
        is_multiple = size % _DIVISOR == 0
        return (_DIVISOR if is_multiple else _UNREMARKABLE) + (0 if is_narrow else 1 << 32)


def record_launch(
    recording: Recording, source: TritonSource, grid: Any, values: Mapping[str, Any], place: str
) -> None:
    """Adds the step for a compiled kernel. `values` has each of its parameters, by name."""
    kernel, metadata = source.kernel, source.kernel.metadata
    if metadata.target.backend != "cuda" or getattr(metadata, "profile_scratch_size", 0):
        recording.refuse("its kernel is for another GPU than NVIDIA's, or for a profiler")
    reason = f"the grid {place}"
    axes = [recording.formula(_plain(each), reason) for each in (*grid, 1, 1)[:3]]
    cluster = [metadata.num_ctas, 1, 1]
    if metadata.num_ctas > 1 and getattr(metadata, "cluster_dims", None):
        cluster = list(metadata.cluster_dims)
    blocks = [cells * each for cells, each in zip(axes, cluster, strict=True)]

    maps = iter(getattr(metadata, "tensordesc_meta", None) or [])
    arguments: list[Step] = []
    for name, dtype in kernel.src.signature.items():
        arguments += _pass(recording, values[name], dtype, maps, f"{name} {place}")
    ir = kernel.asm.get("ttir") or kernel.asm["ttgir"]  # Gluon starts at the second stage.
    for index in stored_arguments(ir):
        arguments[index] = [_as_written(piece, source) for piece in arguments[index]]
    arguments += _hidden_pointers(metadata, math.prod(blocks))

    part = recording.add_part(
        metadata.name, Part(kernel.asm["cubin"], kernel=metadata.name, source=source)
    )
    geometry = f"{axes_text(blocks)}, {_WARP_SIZE * metadata.num_warps}, {metadata.shared}"
    tail = f" cluster {cluster}" if metadata.num_ctas > 1 else ""
    tail += " cooperative" if metadata.launch_cooperative_grid else ""
    tail += " programmatic" if getattr(metadata, "launch_pdl", False) else ""
    launch = Launch(part, geometry, math.prod(blocks), not makes_addresses(ir))
    recording.steps.append(call_of(launch, arguments, tail))


def _as_written(piece: str | Address | Launch, source: TritonSource) -> str | Address | Launch:
    if not isinstance(piece, Address):
        return piece
    # What Inductor's kernels write was seen in the operations that they were made of.
    piece.buffer.is_written |= not source.is_inductors
    return piece._replace(is_written=True)


def _plain(value: Any) -> Any:
    if isinstance(value, Number):
        value.refuse()
    return value.value if isinstance(value, triton.language.constexpr | AnySize) else value


def _pass(
    recording: Recording, value: Any, dtype: Any, maps: Iterator[Any], reason: str
) -> list[Step]:
    if isinstance(dtype, tuple):
        pairs = zip(value, dtype, strict=True)
        return [each for item, kind in pairs for each in _pass(recording, item, kind, maps, reason)]
    if dtype == "constexpr":
        return []
    if _is_descriptor(value):
        return _pass_descriptor(recording, value, next(maps, None), reason)
    if dtype.startswith("*"):
        if not isinstance(value, torch.Tensor):
            recording.refuse(f"{reason} is a pointer but no tensor; pass a tensor")
        return [[recording.address(value)]]
    scalar = value.value if isinstance(value, AnySize) else value
    if dtype == "bf16":
        scalar = _cut_to_bf16(recording.constant(scalar, reason))
    return [[recording.scalar(scalar, _SCALAR_DTYPES.get(dtype, dtype), reason)]]


def _pass_descriptor(recording: Recording, descriptor: Any, facts: Any, reason: str) -> list[Step]:
    is_plain = facts and not facts["fp4_padded"] and not facts.get("is_im2col")
    has_options = getattr(descriptor, "round_f32_to_tf32", False)
    if not is_plain or has_options or getattr(descriptor, "padding", "zero") != "zero":
        recording.refuse(
            f"the tensor descriptor {reason} is of a kind that the library cannot make; make "
            "it in the kernel, with tl.make_tensor_descriptor"
        )
    shape = [recording.formula(each, reason) for each in descriptor.shape]
    strides = [recording.formula(each, reason) for each in descriptor.strides]
    view = f"{library.dtype_name(descriptor.base.dtype)}{axes_text(shape)}"
    box = f"{list(facts['block_size'])}, {_SWIZZLE_BYTES[facts['swizzle']]}"
    address = recording.address(descriptor.base)._replace(is_spelled_out=True)
    sizes = [f"i32({formulas.to_text(each)})" for each in shape]
    sizes += [f"i64({formulas.to_text(each)})" for each in strides]
    tensor_map: Step = ["tensormap(", address, f": {view} strides {axes_text(strides)}, {box})"]
    return [tensor_map] + [[size] for size in sizes]


def _hidden_pointers(metadata: Any, block_count: formulas.Formula) -> list[Step]:
    """Each kernel takes a pointer to global scratch, and in later releases one for a profiler."""
    scratch: Step = ["null"]
    if metadata.global_scratch_size > 0:
        size = block_count * metadata.global_scratch_size
        buffer = Buffer(size, alignment=metadata.global_scratch_align)
        scratch = [Address(buffer, 0, is_written=True)]
    return [scratch, ["null"]] if hasattr(metadata, "profile_scratch_size") else [scratch]
