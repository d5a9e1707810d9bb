"""The tensors that a function uses without being given them, and the file that takes them to C.

The file is in the safetensors format. Its data section is the program's `weights` parameter.
"""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import json
import os
import struct
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from tilecache._export.program import Buffer, WeightsLayout
from tilecache._producers import Error

_ALIGNMENT = 256
_METADATA = {"format": "pt", "written_by": "tilecache.export"}
_MAX_HEADER = 100_000_000  # as the format sets it
_DTYPES = {torch.float64: "F64", torch.float32: "F32", torch.float16: "F16", torch.bfloat16: "BF16"}
_DTYPES |= {torch.int64: "I64", torch.int32: "I32", torch.int16: "I16", torch.int8: "I8"}
_DTYPES |= {torch.float8_e4m3fn: "F8_E4M3", torch.float8_e5m2: "F8_E5M2", torch.bool: "BOOL"}


@dataclass
class _Weight:
    """One allocation, of which the function may use any view."""

    tensor: torch.Tensor
    buffer: Buffer

    def as_bytes(self) -> torch.Tensor:
        empty = torch.empty(0, dtype=torch.uint8, device=self.tensor.device)
        return empty.set_(self.tensor.untyped_storage())

    def describe(self) -> dict[str, Any]:
        tensor, start, size = self.tensor, self.buffer.start, int(self.buffer.size)
        if tensor.dtype not in _DTYPES or size % tensor.element_size() != 0:
            return _bytes_entry(start, size)
        is_whole = tensor.is_contiguous() and tensor.numel() * tensor.element_size() == size
        shape = list(tensor.shape) if is_whole else [size // tensor.element_size()]
        return _bytes_entry(start, size) | {"dtype": _DTYPES[tensor.dtype], "shape": shape}


def _bytes_entry(start: int, size: int) -> dict[str, Any]:
    return {"dtype": "U8", "shape": [size], "data_offsets": [start, start + size]}


def _key_of(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


class Weights:
    def __init__(self, path: str | os.PathLike[str], parameter: str) -> None:
        self.path = Path(path)
        self._parameter = parameter
        self._size = 0
        self._weights: dict[int, _Weight] = {}
        self._named: dict[int, tuple[str, torch.Tensor]] = {}
        self._former_header = _read_own_header(self.path)

    def learn_names(self, module: torch.nn.Module, _: Any) -> None:
        """Is called for each module that runs. The outermost comes first, and its names stand."""
        for name, tensor in itertools.chain(module.named_parameters(), module.named_buffers()):
            self._named.setdefault(_key_of(tensor), (name, tensor))

    def buffer_of(self, tensor: torch.Tensor) -> Buffer:
        key = _key_of(tensor)
        if key not in self._weights:
            size = tensor.untyped_storage().nbytes()
            buffer = Buffer(size, self._parameter, start=self._size)
            self._weights[key] = _Weight(self._named.get(key, ("", tensor))[1], buffer)
            self._size += size + -size % _ALIGNMENT
        return self._weights[key].buffer

    def holds(self, buffer: Buffer) -> bool:
        return buffer.name == self._parameter

    def layout(self) -> WeightsLayout | None:
        """None if the function has used no such tensor."""
        if not self._weights:
            return None
        tensors: dict[str, dict[str, Any]] = {}
        for index, (key, weight) in enumerate(self._weights.items()):
            name = self._named[key][0] if key in self._named else f"tensor{index}"
            tensors[f"{name}.{index}" if name in tensors else name] = weight.describe()
        buffers = [weight.buffer for weight in self._weights.values()]
        parameter = Buffer(self._size, self._parameter, max(each.alignment for each in buffers))
        parameter.is_written = any(each.is_written for each in buffers)
        return WeightsLayout(parameter, tensors)

    def gather(self, device: torch.device) -> torch.Tensor:
        """The parameter's value."""
        data = torch.zeros(self._size, dtype=torch.uint8, device=device)
        for weight in self._weights.values():
            data[weight.buffer.start :][: weight.buffer.size] = weight.as_bytes()
        return data

    def _header(self, layout: WeightsLayout) -> dict[str, Any]:
        """The format allows no holes, so each gap becomes a tensor."""
        header: dict[str, Any] = {"__metadata__": _METADATA, **layout.tensors}
        for index, entry in enumerate(layout.tensors.values()):
            end = entry["data_offsets"][1]
            if end % _ALIGNMENT != 0:
                header[f"_padding.{index}"] = _bytes_entry(end, -end % _ALIGNMENT)
        return header

    @contextlib.contextmanager
    def saving(self, may_change_layout: bool) -> Iterator[None]:
        """The file gets its name only if the block succeeds."""
        layout = self.layout()
        if layout is None:
            raise Error("the function uses no tensor besides its arguments; leave out weights=")
        header = self._header(layout)
        if self._former_header not in (None, header) and not may_change_layout:
            raise Error(
                f"{self.path} holds other tensors, which an earlier export may need; name "
                "another file, or pass replace=True"
            )
        text = json.dumps(header).encode()
        text += b" " * (-(len(text) + 8) % _ALIGNMENT)
        try:
            with tempfile.TemporaryDirectory(dir=self.path.parent) as directory:
                draft = Path(directory, self.path.name)
                with draft.open("wb") as file:
                    file.write(struct.pack("<Q", len(text)) + text)
                    for weight in self._weights.values():
                        data = weight.as_bytes().cpu()
                        file.write((ctypes.c_char * len(data)).from_address(data.data_ptr()))
                        file.write(bytes(-len(data) % _ALIGNMENT))
                    file.flush()
                    os.fsync(file.fileno())
                yield
                draft.replace(self.path)
        except OSError as error:
            raise Error(f"cannot write {self.path}: {error.strerror}") from None


def _read_own_header(path: Path) -> Any:
    """None if there is no file. Any but one of ours is refused, as it may be a checkpoint."""
    if not path.parent.is_dir():
        raise Error(f"there is no directory {path.parent} for the weights; create it")
    if not path.exists():
        return None
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as file:
        size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(min(size, _MAX_HEADER)))
        if header["__metadata__"] == _METADATA:
            return header
    raise Error(f"{path} exists, and export did not write it; name another file for the weights")
