"""Has symbolic sizes, numbers and tensors answer the user's code as real ones would.

An answer that holds only for some sizes becomes a guard.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import linecache
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any
from unittest import mock

import torch
from torch._subclasses.fake_tensor import FakeTensor

from tilecache._export.program import GPU_ALIGNMENT
from tilecache._export.recording import PLAIN_TYPES, Number, Recording
from tilecache._export.refusals import is_users, package_of, user_line

_STAND_INS = (Number, *PLAIN_TYPES)
_REPORTERS = {"print", "log", "debug", "info", "warn", "warning", "warning_once", "error"}
_REPORTERS |= {"_assert", "_check", "range_push"}
_plain_len = len


@contextlib.contextmanager
def acting_as_plain_values(recording: Recording) -> Iterator[None]:
    def hash_of(size: torch.SymInt) -> int:
        return hash(recording.constant(size, f"a key of an autotuner or a cache at {user_line()}"))

    def data_ptr(tensor: torch.Tensor) -> _Pointer:
        return _Pointer(tensor, recording)

    replacements = [
        (builtins, "len", _len),
        (torch.SymInt, "__hash__", hash_of),
        (torch.SymInt, "bit_length", _bit_length),
        (FakeTensor, "data_ptr", data_ptr),
    ]
    replacements += [(kind, "__getattribute__", _attribute) for kind in _STAND_INS]
    replacements += [
        (kind, method, _spelling(kind, method, recording))
        for kind in _STAND_INS
        for method in ("__repr__", "__str__", "__format__")
    ]
    with contextlib.ExitStack() as patches:
        for owner, name, replacement in replacements:
            patches.enter_context(mock.patch.object(owner, name, replacement, create=True))
        yield


# Triton finds the builtins that a kernel may call by their names.
@functools.wraps(len)
def _len(value: Any) -> Any:
    is_tensor = isinstance(value, FakeTensor) and value.ndim > 0
    return value.shape[0] if is_tensor else _plain_len(value)


def _asking_user() -> FrameType | None:
    """The user's code, if it has called our caller, directly or through the standard library."""
    frame = sys._getframe(2)
    while package_of(frame) in sys.stdlib_module_names and frame.f_back:
        frame = frame.f_back
    return frame if is_users(frame) else None


def _attribute(value: Any, name: str) -> Any:
    """`isinstance`, `match` and `singledispatch` ask for the class. Torch must get the true one."""
    if name == "__class__" and _asking_user():
        return type(value.spec.example) if type(value) is Number else PLAIN_TYPES[type(value)]
    return object.__getattribute__(value, name)


def _spelling(kind: type, method: str, recording: Recording) -> Callable[..., Any]:
    """The user's text may be a key, as in a table of configs, so it must show the real value."""
    symbolic = getattr(kind, method)

    def spell(value: Any, *options: Any) -> Any:
        user = _asking_user()
        if not user or user.f_lineno in _message_lines(user.f_code.co_filename):
            return symbolic(value, *options)
        plain = recording.constant(value, f"a text made at {user_line()}")
        return getattr(plain, method)(*options)

    return spell


def _message_lines(file: str) -> set[int]:
    """The lines that only report something, so that their text cannot choose what is launched."""
    return _find_message_lines("".join(linecache.getlines(file)))


@functools.lru_cache(maxsize=64)
def _find_message_lines(source: str) -> set[int]:
    lines: set[int] = set()
    with contextlib.suppress(SyntaxError):
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
                    if name in _REPORTERS:
                        lines.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
    return lines


def _bit_length(size: torch.SymInt) -> int:
    bits = 0
    while abs(size) >= 1 << bits:
        bits += 1
    return bits


class _Pointer:
    """Stands for an address, of which only the alignment is known."""

    def __init__(self, tensor: torch.Tensor, recording: Recording) -> None:
        self._tensor = tensor
        self._recording = recording

    def __mod__(self, modulus: int) -> Any:
        if GPU_ALIGNMENT % modulus != 0:
            self.__index__()
        self._recording.address(self._tensor, modulus)
        return self._tensor.storage_offset() * self._tensor.element_size() % modulus

    def __index__(self, *_: Any) -> Any:
        self._recording.refuse(
            "it takes a tensor's address, for work that the trace cannot see; launch only through "
            "@triton.jit functions and TileLang kernels"
        )

    __int__ = __eq__ = __hash__ = __add__ = __sub__ = __index__
