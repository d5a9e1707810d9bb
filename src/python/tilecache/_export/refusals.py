"""Errors that point at the user's code."""

from __future__ import annotations

import contextlib
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from types import FrameType

from tilecache._producers import Error

_NOT_THE_USERS = {"tilecache", "torch", "triton", "tilelang", "tvm", "tvm_ffi", "sympy", "einops"}
_NOT_THE_USERS |= sys.stdlib_module_names


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def is_users(frame: FrameType) -> bool:
    """An operator's package counts as the user's."""
    package, file = package_of(frame), frame.f_code.co_filename
    is_generated = (file == "<string>" and package != "__main__") or file.endswith(".pyx")
    return package not in _NOT_THE_USERS and not is_generated


def _first_user_line(frames: Iterable[tuple[FrameType, int]]) -> str | None:
    places = (f"{frame.f_code.co_filename}:{line}" for frame, line in frames if is_users(frame))
    return next(places, None)


def user_line() -> str:
    """The innermost line of the user's that is running."""
    return _first_user_line(traceback.walk_stack(sys._getframe())) or "an unknown line"


def refusal(problem: str) -> Error:
    return Error(f"{user_line()}: {problem}")


def describe(point: Mapping[str, int]) -> str:
    """Such as " at t=16, b=2", or nothing if there are no sizes."""
    return " at " + ", ".join(f"{name}={value}" for name, value in point.items()) if point else ""


@contextlib.contextmanager
def blamed_on_user(problem: str, remedy: str = "") -> Iterator[None]:
    """Turns any other exception into an Error that gives the user's line."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        line = _first_user_line(reversed(list(traceback.walk_tb(error.__traceback__))))
        place = f"{line}: " if line else ""
        raise Error(f"{place}{problem}: {type(error).__name__}: {error}{remedy}") from error
