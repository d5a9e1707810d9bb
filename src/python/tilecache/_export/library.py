"""The calls of libtilecache that export makes."""

from __future__ import annotations

import contextlib
import ctypes
import os
import tempfile
from collections.abc import Iterator, Sequence
from ctypes import POINTER, byref, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import torch

from tilecache import _files
from tilecache import _structs as c
from tilecache._producers import Error

NEW, APPEND, REPLACE = range(3)
_NAME_IN_USE = 14
# Both caches that export reads hold code that this very process has compiled.
_TRUST_WORLD_WRITABLE_AND_COPY_IF_NOEXEC = 2 | 4


class Miss(Error):
    """No variant takes the call."""


class Destination(NamedTuple):
    cache: str | os.PathLike[str] | None
    name: str
    mode: int


class Kernel(NamedTuple):
    """An entry, as it is read from a cache or is to be stored in one."""

    code: bytes
    signature: str
    launch: str


def _check(status: int) -> None:
    if status == 0:
        return
    message = _files.library().tc_last_error().decode(errors="replace")
    if status == _NAME_IN_USE:
        message += "; in Python, pass replace=True or append=True"
    raise (Miss if status == c.NO_MATCH else Error)(message)


def dtype_code(name: str | torch.dtype) -> c_uint32:
    code = c_uint32()
    _check(_files.library().tc_dtype_from_name(str(name).encode(), byref(code)))
    return code


def dtype_bits(name: str) -> int:
    code = dtype_code(name).value
    return (code >> 8 & 0xFF) * (code >> 16)


def dtype_name(dtype: torch.dtype) -> str:
    return _name_of(dtype_code(dtype).value)


def _name_of(code: int) -> str:
    name = ctypes.create_string_buffer(c.DTYPE_NAME_SIZE)
    _files.library().tc_dtype_name(c_uint32(code), name)
    return name.value.decode()


def store(destination: Destination, kernels: Sequence[Kernel], target: str | None) -> list[str]:
    """Commits them as one revision, and returns their ids."""
    library, ids = _files.library(), []
    with _changing(destination) as change, tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "program")
        for kernel in kernels:
            path.write_bytes(kernel.code)
            texts = (_files.c_text(path), kernel.signature.encode(), kernel.launch.encode())
            file = c.KernelFile(ctypes.sizeof(c.KernelFile), 0, *texts, target and target.encode())
            added = ctypes.create_string_buffer(c.ID_SIZE)
            _check(library.tc_change_add_file(change, byref(file), added))
            ids.append(added.value.decode())
        _check(library.tc_commit_change(change, None))
    return ids


def check_writable(destination: Destination) -> None:
    with _changing(destination):
        pass


@contextlib.contextmanager
def _changing(destination: Destination) -> Iterator[c_void_p]:
    cache, name, mode = destination
    path, change = None if cache is None else _files.c_text(cache), c_void_p()
    _check(_files.library().tc_begin_change(path, _files.c_text(name), mode, byref(change)))
    try:
        yield change
    finally:
        _files.library().tc_free_change(change)


@contextlib.contextmanager
def open_cache(path: str | os.PathLike[str]) -> Iterator[c_void_p]:
    options = c.Options(ctypes.sizeof(c.Options), _TRUST_WORLD_WRITABLE_AND_COPY_IF_NOEXEC)
    cache = c_void_p()
    _check(_files.library().tc_open_cache(_files.c_text(path), byref(options), byref(cache)))
    try:
        yield cache
    finally:
        _files.library().tc_close_cache(cache)


class ProducerEntry(NamedTuple):
    name: str
    abi: str
    target: str
    kernel: Kernel
    symbols: list[tuple[str, str]]  # the name and dtype of each that is no parameter, in order


def read_producer_entry(directory: Path) -> ProducerEntry:
    library = _files.library()
    library.tc_entry_symbol.restype = POINTER(c.SymbolInfo)
    found: list[c_void_p] = []

    @ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, c_void_p)
    def visit(entry: int, _: int) -> int:
        found.append(c_void_p(entry))
        return 0

    with open_cache(directory) as cache:
        _check(library.tc_list(cache, _files.c_text(f"@{directory.name}"), visit, None))
        info = library.tc_entry_describe(found[0]).contents
        if info.refusal:
            raise Error(f"{info.name.decode()} cannot be loaded: {info.refusal.decode()}")
        symbols, index = [], 0
        while symbol := library.tc_entry_symbol(found[0], c_size_t(index)):
            index += 1
            if not symbol.contents.is_param:
                symbols.append((symbol.contents.name.decode(), _name_of(symbol.contents.dtype)))
        code = Path(os.fsdecode(info.binary_path)).read_bytes()
        kernel = Kernel(code, info.signature.decode(), info.launch.decode())
        name, abi, target = (text.decode() for text in (info.name, info.abi, info.target))
        return ProducerEntry(name, abi, target, kernel, symbols)


class Call:
    """A call of an operator, made as a framework makes it."""

    def __init__(self, cache: c_void_p, name: str, inputs: Sequence[Any]) -> None:
        self._arguments = (
            cache,
            _files.c_text(name),
            (c.Arg * len(inputs))(*map(_argument, inputs)),
            c_size_t(len(inputs)),
        )
        self._plan = plan = c.Plan()
        _check(_files.library().tc_operator_plan(*self._arguments, byref(plan)))
        self.entry_id: str = (
            _files.library().tc_entry_describe(c_void_p(plan.entry)).contents.id.decode()
        )
        self.workspace_size: int = plan.workspace_size
        self.output_shapes = [each.shape[: each.ndim] for each in plan.outputs[: plan.noutputs]]
        self.output_sizes = [each.bytes for each in plan.outputs[: plan.noutputs]]

    def run(self, outputs: Sequence[torch.Tensor], workspace: torch.Tensor) -> None:
        """Each output is memory of the planned size, whatever its dtype and shape."""
        tensors = (c.Tensor * len(outputs))(*map(_tensor, outputs))
        for tensor, planned in zip(tensors, self._plan.outputs, strict=False):
            tensor.ndim, tensor.dtype = planned.ndim, planned.dtype
            tensor.shape, tensor.strides = planned.shape, planned.strides
        scratch = c.Arg(c.ARG_WORKSPACE, c.Value(integer=workspace.data_ptr()), workspace.numel())
        stream = torch.cuda.current_stream(workspace.device).cuda_stream if workspace.is_cuda else 0
        rest = (tensors, c_size_t(len(outputs)), scratch, c_void_p(stream))
        _check(_files.library().tc_operator_run(*self._arguments, *rest))


def _argument(value: Any) -> c.Arg:
    if isinstance(value, torch.Tensor):
        return c.Arg(c.ARG_TENSOR, c.Value(tensor=ctypes.pointer(_tensor(value))))
    if isinstance(value, float):
        return c.Arg(c.ARG_FLOAT, c.Value(real=value))
    return c.Arg(c.ARG_INT, c.Value(integer=value))


def _tensor(tensor: torch.Tensor) -> c.Tensor:
    axes = c_int64 * tensor.ndim
    return c.Tensor(
        data=tensor.data_ptr(),
        device=(c.CUDA, tensor.device.index) if tensor.is_cuda else (c.HOST, 0),
        ndim=tensor.ndim,
        dtype=dtype_code(tensor.dtype),
        shape=axes(*tensor.shape),
        strides=axes(*tensor.stride()),
    )
