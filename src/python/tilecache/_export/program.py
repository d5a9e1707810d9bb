"""A traced program, and the signature, steps and file in which the library takes it."""

from __future__ import annotations

import functools
import json
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch

from tilecache._export import formulas, library
from tilecache._export.constraints import Region
from tilecache._export.formulas import Formula, Point
from tilecache._export.interface import Interface, SizeInput, TensorInput, fit_formula

GPU_ALIGNMENT = 16  # of a parameter, unless its signature says more
_MAGIC = b"\x89TCPROG\n"


@dataclass(eq=False)
class Buffer:
    """One allocation, which tensors are views of."""

    size: Formula  # in bytes
    name: str | None = None  # of the parameter that holds it; None for scratch, until planned
    alignment: int = 1  # that its kernels need
    start: int = 0  # within that parameter, which for weights holds many
    is_written: bool = False  # or could be, as far as a kernel's code shows


class WeightsLayout(NamedTuple):
    parameter: Buffer
    tensors: dict[str, dict[str, Any]]  # as in the header of a safetensors file


class Address(NamedTuple):
    buffer: Buffer
    offset: Formula  # in bytes
    is_spelled_out: bool = False  # even if the offset is 0
    is_written: bool = False  # by this step, if that is a Triton kernel

    def __str__(self) -> str:
        name = self.buffer.name or "scratch"
        offset = self.buffer.start + self.offset
        if offset == 0 and not self.is_spelled_out:
            return name
        return f"at({name}, {formulas.to_text(offset)})"


class Launch(NamedTuple):
    """How a step that launches a cubin begins."""

    part: str
    geometry: str
    block_count: Formula
    uses_only_arguments: bool  # and no memory whose address it loads or computes

    def __str__(self) -> str:
        return f"{self.part}<<<{self.geometry}>>>"


# The pieces of a step's text. An address can be printed only once memory has been planned.
Step = list[str | Address | Launch]


def call_of(head: str | Launch, arguments: Iterable[Step], tail: str = "") -> Step:
    pieces: Step = []
    for argument in arguments:
        pieces += [", ", *argument] if pieces else argument
    return [head, "(", *pieces, f"){tail}"]


class TritonSource(NamedTuple):
    """What it takes to assemble a cubin again."""

    kernel: Any  # as Triton compiled it
    is_inductors: bool


@dataclass(frozen=True)
class Part:
    """A kernel's binary. A cubin has a `kernel`, and a library a `signature` and a `launch`."""

    code: bytes = field(repr=False)
    kernel: str | None = None
    signature: str | None = None
    launch: str | None = None
    source: TritonSource | None = field(default=None, repr=False, compare=False)


@dataclass
class Output:
    name: str
    dtype: torch.dtype
    shape: list[Formula]


@dataclass(eq=False)
class Program:
    function: Callable[..., Any]  # that was traced: the user's, or what Inductor made of it
    point: Point  # at which it was traced
    region: Region
    steps: list[Step]
    parts: dict[str, Part]
    outputs: list[Output]
    buffers: list[Buffer]  # of the inputs and the outputs
    workspaces: list[Buffer]
    early_start_speedup: float | None = None  # 1 if it has none; None until that has been measured

    def outline(self) -> list[str]:
        return ["".join(map(str, step)) for step in self.steps]

    def signature(self, interface: Interface, weights: WeightsLayout | None) -> str:
        buffers = self.buffers + self.workspaces + ([weights.parameter] if weights else [])
        needs = {buffer.name: buffer.alignment for buffer in buffers}

        def align(name: str | None, dtype: torch.dtype) -> str:
            usual = GPU_ALIGNMENT if interface.device.type == "cuda" else dtype.itemsize
            return f" align {needs[name]}" if needs[name] > usual else ""

        params, clauses = [], self.region.clauses()
        for spec in filter(None, interface.inputs):
            if isinstance(spec, TensorInput):
                strides = f" strides {axes_text(spec.strides)}" if spec.strides else ""
                role = "inout" if spec.is_written else "in"
                params.append(f"{role} {_declare(spec)}{strides}{align(spec.name, spec.dtype)}")
            elif isinstance(spec, SizeInput):
                params.append(f"{spec.name}: i64")
                if spec.name != str(spec.formula):
                    clauses.append(f"{spec.name} == {formulas.to_text(spec.formula)}")
            else:
                params.append(f"{spec.name}: {spec.dtype}")
        if weights:
            name, size = weights.parameter.name, weights.parameter.size
            role = "inout" if weights.parameter.is_written else "in"
            params.append(f"{role} {name}: u8[{size}]{align(name, torch.uint8)}")
        params += [f"out {_declare(each)}{align(each.name, each.dtype)}" for each in self.outputs]
        params += [
            f"workspace {each.name}: u8{axes_text([each.size])}{align(each.name, torch.uint8)}"
            for each in self.workspaces
        ]
        # With 64-bit sizes the library sets no limit of its own on a tensor's span.
        integers = {spec.name for spec in interface.inputs if isinstance(spec, SizeInput)}
        clauses[:0] = [f"{name}: i64" for name in self.region.ranges if name not in integers]
        return ", ".join(params) + (" where " + ", ".join(clauses) if clauses else "")

    def file(self, weights: WeightsLayout | None) -> bytes:
        """docs/format.md, "Programs", gives the layout."""
        rows = []
        for name, part in self.parts.items():
            facts = {"kernel": part.kernel, "signature": part.signature, "launch": part.launch}
            rows.append(
                {"name": name, "size": len(part.code)} | {k: v for k, v in facts.items() if v}
            )
        contents: dict[str, Any] = {"parts": rows}
        if weights:
            contents["weights"] = [
                {"name": name, "dtype": each["dtype"], "shape": each["shape"]}
                | {"offset": each["data_offsets"][0]}
                for name, each in weights.tensors.items()
            ]
        table = json.dumps(contents, sort_keys=True).encode()
        codes = b"".join(part.code for part in self.parts.values())
        return _MAGIC + struct.pack("<Q", len(table)) + table + codes


def as_kernel(
    program: Program, interface: Interface, weights: WeightsLayout | None
) -> library.Kernel:
    return library.Kernel(
        program.file(weights), program.signature(interface, weights), "; ".join(program.outline())
    )


def axes_text(axes: Sequence[Formula]) -> str:
    return f"[{', '.join(map(formulas.to_text, axes))}]"


def _declare(tensor: TensorInput | Output) -> str:
    return f"{tensor.name}: {library.dtype_name(tensor.dtype)}{axes_text(tensor.shape)}"


def share_output_shapes(programs: Sequence[Program]) -> None:
    """Where a variant has a number for a size that it pins, it takes a formula that all can share.

    Then `check` and the frameworks see one shape for each output.
    """
    points = [program.point for program in programs]
    candidates = [
        [_formulas_for(axis, points) for axis in zip(*(x.shape for x in outputs), strict=True)]
        for outputs in zip(*(program.outputs for program in programs), strict=True)
    ]
    for program in programs:
        first_equal = functools.partial(_first_equal, program.region.pinned())
        program.outputs = [
            Output(output.name, output.dtype, list(map(first_equal, output.shape, axes)))
            for output, axes in zip(program.outputs, candidates, strict=True)
        ]


def _formulas_for(axis: Sequence[Formula], points: list[Point]) -> list[Formula]:
    """The most general come first. If every variant pins the size, only a guess has its formula."""
    guess = fit_formula(points, list(map(int, map(formulas.substitute, axis, points))))
    return sorted([*axis, *filter(None, [guess])], key=lambda each: -len(each.free_symbols))


def _first_equal(pinned: Point, own: Formula, candidates: Iterable[Formula]) -> Formula:
    value = formulas.substitute(own, pinned)
    return next(each for each in candidates if formulas.substitute(each, pinned) == value)
