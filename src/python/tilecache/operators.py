"""<tilecache/operator.h> for a framework's tracer, which needs shapes before there is any data."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Kind = Literal["tensor", "int", "float"]
Role = Literal["in", "out", "inout"]

_KINDS: dict[int, Kind] = {1: "tensor", 2: "tensor", 3: "int", 4: "float"}
_ROLES: dict[int, Role] = {0: "in", 1: "in", 2: "out", 3: "inout"}
_NO_MATCH = 1
_HOST, _CUDA = 1, 2
_NONE, _TENSOR, _INT, _FLOAT = 0, 1, 3, 4
_MAX_RANK, _MAX_OUTPUTS, _DTYPE_NAME_SIZE = 8, 16, 32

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
    cache that the adapter runs from. Failures raise `error` with the library's message.
    """

    def __init__(self, adapter: ctypes.CDLL, name: str, error: type[Exception]) -> None:
        if "\0" in name:
            raise error(f"the name {name!r} has a null character; remove it")
        self._library = adapter
        self._name = name.encode()
        self._error = error
        self._cache = c_void_p()
        adapter.tc_last_error.restype = c_char_p
        adapter.tc_entry_describe.restype = POINTER(_EntryInfo)
        adapter.tc_entry_param.restype = POINTER(_ParamInfo)

        entry = c_void_p()
        self._check(adapter.adapter_cache(byref(self._cache)))
        self._check(adapter.tc_operator_entry(self._cache, self._name, byref(entry)))
        self.signature: str = adapter.tc_entry_describe(entry).contents.signature.decode()
        self.params: list[Param] = []
        while info := adapter.tc_entry_param(entry, c_size_t(len(self.params))):
            self.params.append(Param(_KINDS[info.contents.kind], _ROLES[info.contents.role]))
        self.inputs = [param for param in self.params if param.role != "out"]

    def plan(self, inputs: Sequence[Array | int | float | None]) -> Plan:
        args = (_Arg * len(inputs))(*map(self._arg, inputs))
        plan = _Plan()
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

    def _arg(self, value: Array | int | float | None) -> _Arg:
        if value is None:
            return _Arg(_NONE)
        if isinstance(value, Array):
            return _Arg(_TENSOR, _Value(tensor=ctypes.pointer(self._tensor(value))))
        if isinstance(value, float):
            return _Arg(_FLOAT, _Value(real=value))
        if c_int64(value).value != value:
            raise self._error(f"{value} is out of range for 64 bits")
        return _Arg(_INT, _Value(integer=value))

    def _tensor(self, array: Array) -> _Tensor:
        dtype = c_uint32()
        self._check(self._library.tc_dtype_from_name(array.dtype.encode(), byref(dtype)))
        axes = c_int64 * len(array.shape)
        return _Tensor(
            device=(_HOST, 0) if array.gpu is None else (_CUDA, array.gpu),
            ndim=len(array.shape),
            dtype=dtype,
            shape=axes(*array.shape),
            strides=None if array.strides is None else axes(*array.strides),
        )

    def _dtype_name(self, dtype: int) -> str:
        buffer = ctypes.create_string_buffer(_DTYPE_NAME_SIZE)
        self._library.tc_dtype_name(c_uint32(dtype), buffer)
        name = buffer.value.decode()
        if name not in _LONG_NAMES:
            raise self._error(f"cannot allocate an output of {name}; mark it inout and pass it")
        return _LONG_NAMES[name]

    def _formula(self, entry: int, index: int) -> str | None:
        text = c_char_p()
        status = self._library.tc_operator_formula(c_void_p(entry), c_size_t(index), byref(text))
        if status == _NO_MATCH:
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


# The structs of the C headers. A tc_dtype is four bytes, and travels as an integer does.


class _Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("dtype", c_uint32),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_int64),
    ]


class _Value(ctypes.Union):
    _fields_ = [("tensor", POINTER(_Tensor)), ("integer", c_int64), ("real", ctypes.c_double)]


class _Arg(ctypes.Structure):
    _fields_ = [("kind", c_int64), ("value", _Value), ("size", c_size_t)]


class _Shape(ctypes.Structure):
    _fields_ = [
        ("dtype", c_uint32),
        ("ndim", c_int32),
        ("shape", c_int64 * _MAX_RANK),
        ("strides", c_int64 * _MAX_RANK),
        ("bytes", c_size_t),
    ]


class _Plan(ctypes.Structure):
    _fields_ = [
        ("entry", c_void_p),
        ("device", c_int32 * 2),
        ("workspace_size", c_size_t),
        ("noutputs", c_size_t),
        ("outputs", _Shape * _MAX_OUTPUTS),
    ]


class _EntryInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("id", c_char_p), ("signature", c_char_p)]


class _ParamInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("kind", c_int32), ("role", c_int32)]
