"""What a producer's kernel object knows, and its cache does not record."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


class Error(Exception):
    """A kernel or an operator could not be stored. The message gives the cause and the remedy."""


@dataclass
class Compiled:
    directory: Path
    outputs: list[int] = field(default_factory=list)
    constants: dict[str, int] = field(default_factory=dict)
    unsigned: dict[str, str] = field(default_factory=dict)  # such types, as u8* or u32, by name

    def with_constants(self, text: str) -> str:
        return re.sub(r"\w+", lambda word: str(self.constants.get(word[0], word[0])), text)


def examine(kernel: Any) -> Compiled:
    classes = {(cls.__module__.partition(".")[0], cls.__name__) for cls in type(kernel).__mro__}
    if ("tilelang", "JITKernel") in classes:
        compiled = Compiled(_tilelang_directory(kernel), outputs=list(kernel.out_idx or []))
    elif ("triton", "CompiledKernel") in classes:
        compiled = _examine_triton(kernel)
    else:
        raise TypeError(
            f"expected a compiled kernel, not a {type(kernel).__name__}; pass what "
            "tilelang.compile() returns, or what launching a Triton kernel or its warmup() does"
        )
    compiled.directory = compiled.directory.resolve()
    if not compiled.directory.is_dir():
        raise Error(
            f"the kernel's files are not in {compiled.directory}; compile it in a new process, "
            "with a cache that its producer can write"
        )
    return compiled


def _tilelang_directory(kernel: Any) -> Path:
    tagged = getattr(kernel, "_tilelang_cache_path", None)
    if tagged:
        return Path(tagged)

    # Older releases know the key only in the tables of their caches, one for each backend.
    module = sys.modules["tilelang.cache"]
    caches = getattr(module, "_dispatch_map", None) or {"": module._kernel_cache_instance}
    for cache in caches.values():
        for key, candidate in list(cache._memory_cache.items()):
            if candidate is kernel:
                return Path(cache._get_cache_path(key))

    # One that the autotuner read back from disk is in neither, but its library is in the entry.
    library = getattr(kernel.adapter, "libpath", None)
    if library and any(Path(library).parent.glob("params.*")):
        return Path(library).parent
    raise Error("TileLang has not cached this kernel; compile it with its cache enabled")


def _examine_triton(kernel: Any) -> Compiled:
    if hasattr(kernel, "metadata_group"):
        directory = Path(next(iter(kernel.metadata_group.values()))).parent
    else:
        manager = sys.modules["triton.runtime.cache"].get_cache_manager(kernel.hash)
        directory = Path(manager.cache_dir)

    compiled = Compiled(directory)
    for place, value in getattr(kernel.src, "constants", {}).items():
        name = _triton_name(kernel, place)
        number = getattr(value, "value", value)  # it may be wrapped in a tl.constexpr
        if name and isinstance(number, int):
            compiled.constants[name] = int(number)
    for name, spelling in kernel.src.signature.items():
        unsigned = re.fullmatch(r"(\*?)k?(u(?:8|16|32|64))", str(spelling))
        if unsigned:
            compiled.unsigned[name] = unsigned[2] + unsigned[1]
    return compiled


def _triton_name(kernel: Any, place: str | tuple[int, ...]) -> str | None:
    """A place is a name, or an argument's position and then any within its tuples."""
    if isinstance(place, str):
        return place
    return str(kernel.src.fn.arg_names[place[0]]) if len(place) == 1 else None
