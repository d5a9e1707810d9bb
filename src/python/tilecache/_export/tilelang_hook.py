"""Records calls of TileLang's kernels, on either backend.

The library reads the kernel's signature from TileLang's cache. We match the call's symbolic shapes
against it, so that all which the kernel demands becomes a guard.
"""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from tilecache._export import library
from tilecache._export.program import GPU_ALIGNMENT, Part, Step, call_of
from tilecache._export.recording import (
    Call,
    Number,
    Recording,
    compact_strides,
    evaluate_symbolically,
)
from tilecache._export.refusals import describe, user_line
from tilecache._export.tilelang_stores import stored_parameters
from tilecache._producers import Error, examine

_PARAM = re.compile(
    r"(?P<words>(?:\w+ )*)(?P<name>\w+): (?P<dtype>\w+)(?P<pointer>\*)?(?:\[(?P<shape>.*?)\])?"
    r"(?: strides \[(?P<strides>.*?)\])?(?: align (?P<alignment>\d+))?(?P<wide> wide)?"
)


class _Param(NamedTuple):
    text: str
    name: str
    dtype: str
    is_memory: bool
    is_workspace: bool
    is_wide: bool
    shape: list[str] | None
    strides: list[str] | None
    alignment: int | None


class _Callee(NamedTuple):
    entry: library.ProducerEntry
    params: list[_Param]
    clauses: list[str]


@contextlib.contextmanager
def recording_calls(recording: Recording) -> Iterator[None]:
    def call(kernel: Any, *inputs: Any) -> Any:
        try:
            callee = _read_callee(examine(kernel).directory)
        except Error as error:
            recording.refuse(str(error))
        count = len(recording.calls)
        result = _Call(recording, callee, kernel).record(inputs)
        # The kernel allocates its outputs itself, whenever it is called again.
        recording.calls[count:] = [Call(kernel, inputs, {}, result, is_launch=True)]
        return result

    with mock.patch.object(sys.modules["tilelang.jit.kernel"].JITKernel, "__call__", call):
        yield


def _split(text: str) -> list[str]:
    """At the commas outside any brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item]


@functools.lru_cache(maxsize=256)
def _read_callee(directory: Path) -> _Callee:
    entry = library.read_producer_entry(directory)
    if entry.abi in ("cubin", "module"):
        raise Error(
            f"{entry.name} has no host code for a program to call; "
            'compile it with execution_backend="tvm_ffi" or "cython"'
        )
    params, _, clauses = entry.kernel.signature.partition(" where ")
    return _Callee(entry, list(map(_read_param, _split(params))), _split(clauses))


def _read_param(text: str) -> _Param:
    found = _PARAM.fullmatch(text)
    if not found:
        raise Error(f"the library describes a parameter as '{text}'; install a matching module")
    shape, strides = (None if found[x] is None else _split(found[x]) for x in ("shape", "strides"))
    return _Param(
        text,
        found["name"],
        found["dtype"],
        is_memory=shape is not None or bool(found["pointer"]),
        is_workspace="workspace" in found["words"].split(),
        is_wide=bool(found["wide"]),
        shape=shape,
        strides=strides,
        alignment=int(found["alignment"]) if found["alignment"] else None,
    )


def _usual_alignment(target: str, tensor: torch.Tensor) -> int:
    """From Blackwell on, a kernel may access 32 bytes at once."""
    arch = re.search(r"\d+", target)
    if not arch:
        return int(tensor.element_size())
    return 2 * GPU_ALIGNMENT if int(arch[0]) >= 100 else GPU_ALIGNMENT


def _names_in(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*\b(?!\()", text))


class _Call:
    def __init__(self, recording: Recording, callee: _Callee, kernel: Any) -> None:
        self._recording = recording
        self._callee = callee
        self._kernel = kernel
        self._place = f"of {callee.entry.name} at {user_line()}"
        self._symbols: dict[str, Any] = {}

    def record(self, inputs: tuple[Any, ...]) -> Any:
        entry, params, clauses = self._callee
        positional = [param for param in params if not param.is_workspace]
        results = [index % len(positional) for index in self._kernel.adapter.result_idx]
        given = [param for index, param in enumerate(positional) if index not in results]
        if len(inputs) != len(given):
            raise TypeError(f"{entry.name} takes {len(given)} arguments, not {len(inputs)}")
        values = dict(zip((param.name for param in given), inputs, strict=True))

        self._solve(given, values)
        for index in results:
            dtype = self._kernel.params[index].torch_dtype()
            values[positional[index].name] = self._allocate(positional[index], dtype)
        for param in params:
            if param.is_workspace:
                values[param.name] = self._allocate(param, torch.uint8)
        self._solve(params, values)
        self._symbols = {name: 0 for name, _ in entry.symbols} | self._symbols
        for clause in clauses:
            self._require(":" in clause or self._evaluate(clause), clause)

        arguments = [self._pass(param, values[param.name]) for param in params]
        arguments += [[self._integer(self._symbols[name], dtype)] for name, dtype in entry.symbols]
        for index in stored_parameters(self._kernel.prim_func):
            if (tensor := values[positional[index].name]) is not None:
                self._recording.address(tensor).buffer.is_written = True
        self._recording.steps.append(call_of(self._add_part(values), arguments))
        outputs = [values[positional[index].name] for index in results]
        return outputs[0] if len(outputs) == 1 else outputs

    def _add_part(self, values: dict[str, Any]) -> str:
        entry, params, clauses = self._callee
        is_left_out = {p.name: values[p.name] is None and "optional " not in p.text for p in params}
        signature = ", ".join("optional " * is_left_out[p.name] + p.text for p in params)
        signature += f" where {', '.join(clauses)}" if clauses else ""
        part = Part(entry.kernel.code, signature=signature, launch=entry.kernel.launch)
        return self._recording.add_part(entry.name, part)

    def _evaluate(self, text: str) -> Any:
        return evaluate_symbolically(text, self._symbols)

    def _require(self, condition: Any, what: str) -> None:
        formula = self._recording.exact_formula(condition)
        if not self._recording.assume(formula, f"the signature {self._place}"):
            name, point = self._callee.entry.name, describe(self._recording.point)
            self._recording.refuse(
                f"{name} needs {what}, and does not get that{point}; pass what it takes"
            )

    @staticmethod
    def _layout(param: _Param, tensor: torch.Tensor) -> tuple[list[Any], list[Any]]:
        """In the parameter's own elements, which may be smaller than a byte."""
        packing = max(1, 8 * tensor.element_size() // library.dtype_bits(param.dtype))
        shape, strides = list(tensor.shape), list(tensor.stride())
        if shape:
            shape[-1] *= packing
            strides[:-1] = [stride * packing for stride in strides[:-1]]
        return shape, strides

    def _solve(self, params: list[_Param], values: dict[str, Any]) -> None:
        """Finds each symbol from an integer, or from a dimension or stride that is linear in it."""
        equations: list[tuple[str, Any]] = []
        for param in params:
            value = values[param.name]
            if param.shape is not None and isinstance(value, torch.Tensor):
                shape, strides = self._layout(param, value)
                equations += zip(param.shape, shape, strict=False)
                equations += zip(param.strides or [], strides, strict=False)
            elif not param.is_memory:
                self._symbols[param.name] = value
        for text, value in sorted(equations, key=lambda each: not each[0].isidentifier()):
            unknown = _names_in(text) - set(self._symbols)
            if len(unknown) == 1:
                name = unknown.pop()
                offset, at_one = (
                    evaluate_symbolically(text, self._symbols | {name: x}) for x in (0, 1)
                )
                if at_one != offset:
                    self._symbols[name] = (value - offset) // (at_one - offset)

    def _allocate(self, param: _Param, dtype: torch.dtype) -> torch.Tensor:
        shape = [self._evaluate(each) for each in param.shape or []]
        if shape:
            shape[-1] = shape[-1] * library.dtype_bits(param.dtype) // (8 * dtype.itemsize)
        return torch.empty(shape, dtype=dtype, device=self._recording.device)

    def _integer(self, value: Any, dtype: str) -> str:
        if isinstance(value, torch.SymInt):
            self._require(value < 1 << (library.dtype_bits(dtype) - 1), f"sizes that fit {dtype}")
        return self._recording.scalar(value, dtype, f"a size {self._place}")

    def _pass(self, param: _Param, value: Any) -> Step:
        if not param.is_memory:
            return [self._integer(value, param.dtype)]
        if value is None:
            return ["null"]
        if isinstance(value, Number) or not isinstance(value, torch.Tensor):
            self._recording.refuse(f"{param.name} {self._place} is given no tensor; pass one")
        alignment = param.alignment or _usual_alignment(self._callee.entry.target, value)
        offset = value.storage_offset() * value.element_size()
        self._require(offset % alignment == 0, f"{param.name} aligned to {alignment} bytes")
        if param.shape is not None:
            self._check_layout(param, param.shape, value)
        return [self._recording.address(value, alignment)]

    def _check_layout(self, param: _Param, axes: list[str], tensor: torch.Tensor) -> None:
        shape, strides = self._layout(param, tensor)
        self._require(len(shape) == len(axes), param.text)
        wanted = [self._evaluate(each) for each in param.strides or []] or compact_strides(shape)
        is_empty = statically_known_true(tensor.numel() == 0)
        for axis, text in enumerate(axes):
            self._require(shape[axis] == self._evaluate(text), param.text)
            if not is_empty:
                self._require((shape[axis] <= 1) | (strides[axis] == wanted[axis]), param.text)
        # A kernel whose sizes all have 32 bits indexes with as many.
        names = _names_in(" ".join(axes + (param.strides or [])))
        widths = {dtype for name, dtype in self._callee.entry.symbols if name in names}
        if names and not param.is_wide and "i64" not in widths:
            span = 1 + sum((n - 1) * stride for n, stride in zip(shape, wanted, strict=True))
            self._require(span < 1 << 31, f"{param.name} to have fewer than 2**31 elements")
