"""What one trace has seen so far. The hooks for torch and for each producer add to it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

import sympy
import torch
from torch._subclasses.fake_tensor import FakeTensor

from tilecache._export import formulas
from tilecache._export.constraints import Guard
from tilecache._export.formulas import Formula, Point
from tilecache._export.interface import NumberInput
from tilecache._export.program import Address, Buffer, Part, Step
from tilecache._export.refusals import refusal
from tilecache._export.weights import Weights
from tilecache._producers import Error

PLAIN_TYPES: dict[type, type] = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}
SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


class Call(NamedTuple):
    """A torch operation or a launch, as the function made it."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    result: Any
    is_launch: bool = False


class Recording:
    def __init__(self, device: torch.device, point: Point, weights: Weights | None) -> None:
        self.device = device
        self.point = point
        self.weights = weights
        self.symbols: dict[Formula, Formula] = {}  # ours, for each of torch's
        self.guards: list[Guard] = []
        self.steps: list[Step] = []
        self.parts: dict[str, Part] = {}
        self.refusal: Error | None = None  # kept, since the function may catch it
        self.calls: list[Call] = []
        # The user's line for each torch operation that is no step, and so needs Inductor.
        self.unrecorded: dict[str, str] = {}
        self.captured: dict[int, torch.Tensor] = {}  # the real tensor, by its stand-in's identity
        self._buffers: dict[int, tuple[Buffer, torch.Tensor]] = {}

    def refuse(self, problem: str) -> NoReturn:
        self.refusal = refusal(problem)
        raise self.refusal

    # Sizes

    def exact_formula(self, value: Any) -> Formula:
        formula = value.node.expr if isinstance(value, SYMBOLIC) else sympy.sympify(value)
        return formula.xreplace(self.symbols)

    def formula(self, value: Any, reason: str) -> Formula:
        """One that the library can evaluate. Any other part of it is held at its present value."""
        formula = self.exact_formula(value)
        while True:
            try:
                formulas.to_text(formula)
                return formula
            except formulas.Inexpressible as error:
                formula = formula.xreplace({error.part: self._hold(error.part, reason)})

    def text(self, value: Any, reason: str) -> str:
        return formulas.to_text(self.formula(value, reason))

    def _hold(self, formula: Formula, reason: str) -> Formula:
        present = formulas.substitute(formula, self.point)
        if formula.is_Boolean or formula.is_Relational:
            self.assume(formula, reason)
        else:
            self.guards.append(Guard(sympy.Eq(formula, present, evaluate=False), reason))
        return present

    def constant(self, value: Any, reason: str) -> Any:
        """The present value. The variant is only for sizes that give the same."""
        if isinstance(value, Number):
            value.refuse()
        if not isinstance(value, SYMBOLIC):
            return value
        return PLAIN_TYPES[type(value)](self._hold(self.exact_formula(value), reason))

    def assume(self, condition: Formula, reason: str) -> bool:
        """Whether it holds at present. The variant is only for sizes that give the same answer."""
        holds = bool(formulas.substitute(condition, self.point))
        self.guards.append(Guard(condition if holds else sympy.Not(condition), reason))
        return holds

    def scalar(self, value: Any, dtype: str, reason: str) -> str:
        """A kernel's argument, as the launch description spells it."""
        if isinstance(value, Number):
            return value.pass_as(dtype)
        if dtype.startswith(("f", "bf")):
            return f"{dtype}({float(self.constant(value, reason))!r})"
        if isinstance(value, bool | torch.SymBool):
            value = int(self.constant(value, reason))
        if isinstance(value, int) and value >= 1 << 63:
            value -= 1 << 64
        return f"{dtype}({self.text(value, reason)})"

    # Memory

    def add_buffer(self, tensor: torch.Tensor, name: str | None = None) -> Buffer:
        storage = tensor.untyped_storage()
        buffer = Buffer(self.formula(storage.nbytes(), "the size of a tensor"), name)
        # Holding the tensor keeps its storage's address from being used for another.
        self._buffers[storage._cdata] = (buffer, tensor)
        return buffer

    def find_buffer(self, tensor: torch.Tensor) -> Buffer | None:
        known = self._buffers.get(tensor.untyped_storage()._cdata)
        return known[0] if known else None

    def address(self, tensor: torch.Tensor, alignment: int = 1) -> Address:
        """`alignment` is what the tensor's buffer must have."""
        if tensor.device != self.device:
            self.refuse(f"it uses a tensor on {tensor.device}; keep them all on {self.device}")
        buffer = self.find_buffer(tensor) or self._capture(tensor)
        buffer.alignment = max(buffer.alignment, alignment, tensor.element_size())
        offset = tensor.storage_offset() * tensor.element_size()
        return Address(buffer, self.formula(offset, "the offset of a view"))

    def _capture(self, tensor: torch.Tensor) -> Buffer:
        if self.weights is None or isinstance(tensor, FakeTensor):
            self.refuse(
                f"it uses a tensor of shape {list(tensor.shape)} that is neither an argument nor "
                "made by this call; pass that tensor as an argument, or name a file for such "
                "tensors with weights="
            )
        return self.weights.buffer_of(tensor)

    def stand_in_for(self, tensor: torch.Tensor) -> torch.Tensor:
        """A tensor with no data, for one that the function has captured."""
        buffer = self.address(tensor).buffer
        count = int(buffer.size) // tensor.element_size()
        memory = torch.empty(count, dtype=tensor.dtype, device=tensor.device)
        stand_in = memory.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        self._buffers[stand_in.untyped_storage()._cdata] = (buffer, stand_in)
        self.captured[stand_in._cdata] = tensor
        return stand_in

    # Code

    def add_part(self, wanted: str, part: Part) -> str:
        """Returns the name by which steps call it."""
        for name, known in self.parts.items():
            if known == part:
                return name
        base = re.sub(r"\W|^(?=\d)", "_", wanted, flags=re.ASCII)
        name, count = base, 1
        while name in self.parts or name in ("fill", "copy"):
            count += 1
            name = f"{base}_{count}"
        self.parts[name] = part
        return name


def evaluate_symbolically(formula: Formula, sizes: Mapping[str, Any]) -> Any:
    """Evaluates a formula, or a signature's text for one, on torch's symbolic integers."""
    text = formula if isinstance(formula, str) else formulas.to_text(formula)
    functions = {"min": torch.sym_min, "max": torch.sym_max, "ceildiv": lambda a, b: -(-a // b)}
    # Names get a prefix, as a size may be called `lambda`. The text has only those and arithmetic.
    code = re.sub(r"\b([A-Za-z_]\w*)\b(?!\()", r"size_\1", text)
    values = {f"size_{name}": value for name, value in sizes.items()}
    return eval(code, {"__builtins__": {}}, functions | values)


def compact_strides(shape: list[Any]) -> list[Any]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


class Number:
    """Stands for a number that C will pass. It allows nothing but handing it to a kernel."""

    def __init__(self, spec: NumberInput, recording: Recording) -> None:
        self.spec = spec
        self._recording = recording

    def refuse(self, *_: Any) -> NoReturn:
        self._recording.refuse(
            f"it computes with the number {self.spec.name}, tests it or builds it into a kernel, "
            "and C can only pass it on unchanged; make it a constant of the function"
        )

    def pass_as(self, dtype: str) -> str:
        spec = self.spec
        if not dtype.startswith(("f", "bf")) and not isinstance(spec.example, float):
            # The parameter gets the narrowest type, so that every kernel can take any value.
            widths = [int(each.strip("iubol") or 1) for each in (dtype, spec.dtype or dtype)]
            spec.dtype = dtype if widths[0] <= widths[1] else spec.dtype
            return f"{dtype}({spec.name})"
        if not dtype.startswith(("f", "bf")):
            self.refuse()
        if spec.dtype not in (None, dtype):
            self._recording.refuse(
                f"kernels take the number {spec.name} both as {spec.dtype} and as {dtype}; give "
                "the function a parameter for each"
            )
        spec.dtype = dtype
        return spec.name


_UNARY = ["bool", "float", "int", "index", "hash", "neg", "abs", "round"]
_COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
_BINARY = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
_BINARY += ["lshift", "rshift", "and", "or", "xor"]

for _operation in _UNARY + _COMPARISONS + _BINARY + [f"r{name}" for name in _BINARY]:
    setattr(Number, f"__{_operation}__", Number.refuse)
