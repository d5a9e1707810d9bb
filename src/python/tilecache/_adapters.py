"""What tilecache.torch and tilecache.jax share: their library, and the operators declared to it."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import os
import threading
from ctypes import byref, c_bool, c_char_p, c_int64, c_void_p
from typing import NamedTuple

from tilecache import _files
from tilecache.operators import Operator


class Declared(NamedTuple):
    key: int  # the same in every process, for the same cache, name and signature
    operator: Operator


# Hold it while declaring, since a framework refuses to be told of an operator twice.
lock = threading.Lock()

_caches: dict[tuple[bytes | None, bytes], c_void_p] = {}
_keys: set[int] = set()


@functools.cache
def library() -> ctypes.CDLL:
    _files.library()  # The loader then knows it by its soname, wherever it lies.
    loaded = ctypes.CDLL(str(_files.PACKAGE / "libadapters.so"))
    loaded.adapter_declare.argtypes = [c_int64, c_void_p, c_char_p, c_char_p]
    loaded.adapter_declare.restype = loaded.adapter_implement.restype = c_bool
    loaded.adapter_find_torch.restype = c_char_p
    return loaded


def declare(name: str, cache: str | os.PathLike[str] | None, error: type[Exception]) -> Declared:
    """Reads the name anew, and tells the adapters of it."""
    layers, encoded_name = _absolute_layers(cache, error), _files.c_text(name, error)
    opened = _open_or_refresh(layers, encoded_name, error)
    operator = Operator(_files.library(), name, error, opened)
    identity = b"\0".join([layers or b"", encoded_name, operator.signature.encode()])
    key = int.from_bytes(hashlib.sha256(identity).digest()[:7], "little")
    if key not in _keys:
        kinds = "".join(param.kind[0] for param in operator.inputs)
        if not library().adapter_declare(key, opened, encoded_name, kinds.encode()):
            raise MemoryError
        _keys.add(key)
    return Declared(key, operator)


def _absolute_layers(cache: str | os.PathLike[str] | None, error: type[Exception]) -> bytes | None:
    path = cache if cache is not None else os.environ.get("TILECACHE_DIR") or None
    if path is None:
        return None
    layers = _files.c_text(path, error).split(b":")
    return b":".join(os.path.join(os.getcwdb(), layer) for layer in layers if layer)


def _open_or_refresh(layers: bytes | None, name: bytes, error: type[Exception]) -> c_void_p:
    """Each name has a cache of its own, so that refreshing one does not change the others."""
    api = _files.library()
    cache = _caches.get((layers, name), c_void_p())
    if cache:
        status = api.tc_refresh(cache, None, None)
    else:
        status = api.tc_open_cache(layers, None, byref(cache))
    if status != 0:
        raise error(api.tc_last_error().decode(errors="replace"))
    _caches[layers, name] = cache
    return cache
