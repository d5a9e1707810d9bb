"""Finds the library and the tool that came with this package.

A wheel holds them. `make install` links to those that it installed.
"""

from __future__ import annotations

import ctypes
import functools
import os
import shutil
from pathlib import Path

from tilecache import _structs as c
from tilecache._producers import Error

PACKAGE = Path(__file__).parent
_SONAME = "libtilecache.so.0"


def library_path() -> Path | None:
    candidates = (PACKAGE / "lib" / _SONAME, PACKAGE / "library")
    return next((path.resolve() for path in candidates if path.exists()), None)


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(library_path() or _SONAME))
    except OSError as error:
        raise Error(f"libtilecache cannot be loaded: {error}; install it again") from None
    loaded.tc_last_error.restype = ctypes.c_char_p
    loaded.tc_entry_describe.restype = ctypes.POINTER(c.EntryInfo)
    return loaded


def program() -> str:
    installed = PACKAGE / "program"
    found = str(installed.resolve()) if installed.exists() else shutil.which("tilecache")
    if found is None:
        raise Error("the tilecache program is not installed, or not on the PATH")
    return found


def c_text(text: str | os.PathLike[str], error: type[Exception] = Error) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise error(f"{text!r} has a null character; remove it")
    return encoded
