"""Saves calls of a producer's kernels, with the results that they must give, for the GPU tests.

test/gpu/support/case.c describes the files.
"""

import json
from dataclasses import dataclass, field

import torch

# DLPack's code and bits.
DTYPES = {
    torch.int8: (0, 8),
    torch.int32: (0, 32),
    torch.int64: (0, 64),
    torch.uint8: (1, 8),
    torch.float16: (2, 16),
    torch.float32: (2, 32),
    torch.bfloat16: (4, 16),
    torch.float8_e4m3fn: (10, 8),
}
INT4 = (0, 4)
FLOAT4 = (17, 4)


@dataclass(frozen=True)
class Tensor:
    """An argument, made by one of the functions below."""

    role: str
    dtype: tuple
    shape: tuple
    data: torch.Tensor | None = None
    tolerance: tuple | None = None


@dataclass(frozen=True)
class Case:
    args: list  # a Tensor, an int, a float or None for each parameter
    refinement: str | None
    grid: str | None = None  # given on import, for a kernel that cannot run in place without it
    symbols: dict = field(default_factory=dict)  # passed if the signature leaves them open


def given(data):
    """An input, which may be a view."""
    return Tensor("in", DTYPES[data.dtype], data.shape, data)


def given_nibbles(packed, dtype):
    """An input of a 4-bit type, described by its logical shape."""
    return Tensor("in", dtype, (*packed.shape[:-1], packed.shape[-1] * 2), packed)


def exactly(expected, role="out"):
    """An output that must match bit for bit. Its role is "zeroed" if the kernel adds into it."""
    return Tensor(role, DTYPES[expected.dtype], expected.shape, expected.contiguous())


def roughly(expected, dtype, absolute, relative):
    """An output whose elements may each be off by absolute + relative * |expected|."""
    magnitudes = expected[expected != 0].abs()
    if (absolute + relative * magnitudes.median()) * 20 > magnitudes.median():
        raise ValueError("this tolerance would let a typical element be off by over 5%")
    data = expected.double().contiguous()
    return Tensor("out", DTYPES[dtype], expected.shape, data, (absolute, relative))


def scratch(dtype, *shape):
    """A parameter that the refinement turns into workspace."""
    return Tensor("workspace", DTYPES[dtype], shape)


def small_integers(dtype, *shape):
    """Their products and sums are exact in any order, so results need no tolerance."""
    return torch.randint(-3, 4, shape).to(dtype)


def save_tensor(tensor, path):
    record = {"role": tensor.role, "dtype": tensor.dtype, "shape": tensor.shape}
    data = tensor.data
    if data is None:
        return record
    if tensor.role != "in":
        data = data.clone()  # drops the rest of a larger storage
    storage = torch.empty(0, dtype=torch.uint8).set_(data.untyped_storage())
    path.write_bytes(storage.numpy().tobytes())
    record["file"] = path.name
    record["offset"] = data.storage_offset() * data.element_size()
    if not data.is_contiguous():
        record["strides"] = data.stride()
    if tensor.tolerance:
        record["tolerance"] = tensor.tolerance
    return record


def save_cases(directory, name, make_cases, kernel=None):
    """Saves what make_cases() yields. `kernel` is its name or @key in the cache, if not `name`."""
    directory.mkdir(exist_ok=True)
    torch.manual_seed(0)
    for number, case in enumerate(make_cases()):
        stem = f"{name}-{number}"
        args = [
            save_tensor(arg, directory / f"{stem}.{index}.bin") if isinstance(arg, Tensor) else arg
            for index, arg in enumerate(case.args)
        ]
        record = {
            "kernel": kernel or name,
            "args": args,
            "refinement": case.refinement,
            "grid": case.grid,
            "symbols": case.symbols,
        }
        (directory / f"{stem}.json").write_text(json.dumps(record))
