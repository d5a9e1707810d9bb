"""<tilecache/operator.h> for a framework's tracer, which needs shapes before there is any data."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from ctypes import POINTER, byref, c_char_p, c_int64, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tilecache import _structs as c

Kind = Literal["tensor", "int", "float"]
Role = Literal["in", "out", "inout"]

_KINDS: dict[int, Kind] = {1: "tensor", 2: "tensor", 3: "int", 4: "float"}
_ROLES: dict[int, Role] = {0: "in", 1: "in", 2: "out", 3: "inout"}

# Where the frameworks do not simply spell out a signature's name.
_LONG_NAMES = {
    "bf16": "bfloat16",
    "f4e2m1x2": "float4_e2m1fn_x2",
    "f8e4m3": "float8_e4m3fn",
    "f8e4m3fnuz": "float8_e4m3fnuz",
    "f8e5m2": "float8_e5m2",
    "f8e5m2fnuz": "float8_e5m2fnuz",
    "f8e8m0": "float8_e8m0fnu",
    "bool": "bool",
} | {
    f"{word[0]}{bits}": f"{word}{bits}"
    for word in ("float", "int", "uint")
    for bits in (8, 16, 32, 64)
}


class Param(NamedTuple):
    kind: Kind
    role: Role


@dataclass(frozen=True)
class Array:
    """A tensor without its data. `dtype` is a name such as "float16"; `gpu` is None on the host."""

    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None = None
    gpu: int | None = None


@dataclass(frozen=True)
class Plan:
    outputs: list[Array]
    workspace_size: int
    formulas: list[str | None]  # one for each parameter


class Operator:
    """A name in a cache. `adapter` is linked to libtilecache, and exports `adapter_cache`.

    That function takes a `tc_cache **` and returns a `tc_status`, so that the tracer sees the very
    cache that the adapter runs from. It is not needed if `cache` gives that. Failures raise `error`
    with the library's message.
    """

    def __init__(
        self, adapter: ctypes.CDLL, name: str, error: type[Exception], cache: c_void_p | None = None
    ) -> None:
        if "\0" in name:
            raise error(f"the name {name!r} has a null character; remove it")
        self._library = adapter
        self._name = name.encode()
        self._error = error
        self._cache = cache or c_void_p()
        adapter.tc_last_error.restype = c_char_p
        adapter.tc_entry_describe.restype = POINTER(c.EntryInfo)
        adapter.tc_entry_param.restype = POINTER(c.ParamInfo)

        entry = c_void_p()
        if cache is None:
            self._check(adapter.adapter_cache(byref(self._cache)))
        self._check(adapter.tc_operator_entry(self._cache, self._name, byref(entry)))
        self.signature: str = adapter.tc_entry_describe(entry).contents.signature.decode()
        self.params: list[Param] = []
        while info := adapter.tc_entry_param(entry, c_size_t(len(self.params))):
            self.params.append(Param(_KINDS[info.contents.kind], _ROLES[info.contents.role]))
        self.inputs = [param for param in self.params if param.role != "out"]

    def plan(self, inputs: Sequence[Array | int | float | None]) -> Plan:
        args = (c.Arg * len(inputs))(*map(self._arg, inputs))
        plan = c.Plan()
        count = c_size_t(len(inputs))
        status = self._library.tc_operator_plan(self._cache, self._name, args, count, byref(plan))
        self._check(status)
        outputs = [
            Array(self._dtype_name(output.dtype), tuple(output.shape[: output.ndim]))
            for output in plan.outputs[: plan.noutputs]
        ]
        formulas = [self._formula(plan.entry, index) for index in range(len(self.params))]
        return Plan(outputs, plan.workspace_size, formulas)

    def _check(self, status: int) -> None:
        if status != 0:
            raise self._error(self._library.tc_last_error().decode(errors="replace"))

    def _arg(self, value: Array | int | float | None) -> c.Arg:
        if value is None:
            return c.Arg(c.ARG_NONE)
        if isinstance(value, Array):
            return c.Arg(c.ARG_TENSOR, c.Value(tensor=ctypes.pointer(self._tensor(value))))
        if isinstance(value, float):
            return c.Arg(c.ARG_FLOAT, c.Value(real=value))
        if c_int64(value).value != value:
            raise self._error(f"{value} is out of range for 64 bits")
        return c.Arg(c.ARG_INT, c.Value(integer=value))

    def _tensor(self, array: Array) -> c.Tensor:
        dtype = c_uint32()
        self._check(self._library.tc_dtype_from_name(array.dtype.encode(), byref(dtype)))
        axes = c_int64 * len(array.shape)
        return c.Tensor(
            device=(c.HOST, 0) if array.gpu is None else (c.CUDA, array.gpu),
            ndim=len(array.shape),
            dtype=dtype,
            shape=axes(*array.shape),
            strides=None if array.strides is None else axes(*array.strides),
        )

    def _dtype_name(self, dtype: int) -> str:
        buffer = ctypes.create_string_buffer(c.DTYPE_NAME_SIZE)
        self._library.tc_dtype_name(c_uint32(dtype), buffer)
        name = buffer.value.decode()
        if name not in _LONG_NAMES:
            raise self._error(f"cannot allocate an output of {name}; mark it inout and pass it")
        return _LONG_NAMES[name]

    def _formula(self, entry: int, index: int) -> str | None:
        text = c_char_p()
        status = self._library.tc_operator_formula(c_void_p(entry), c_size_t(index), byref(text))
        if status == c.NO_MATCH:
            return None
        self._check(status)
        formula = ctypes.string_at(text).decode()
        ctypes.CDLL(None).free(text)
        return formula


def evaluate(
    formula: str,
    inputs: Sequence[Any],
    minimum: Callable[[Any, Any], Any] = min,
    maximum: Callable[[Any, Any], Any] = max,
) -> list[Any]:
    """The shape that a plan's formula gives for these inputs, whose sizes may be symbolic."""
    names = {"inputs": inputs, "min": minimum, "max": maximum, "ceildiv": _ceildiv}
    # The library writes a formula from numbers and operators: it holds no text from a cache.
    return list(eval(formula, {"__builtins__": {}}, names))


def _ceildiv(a: Any, b: Any) -> Any:
    return (a + b - 1) // b if b > 0 else (a + b + 1) // b
