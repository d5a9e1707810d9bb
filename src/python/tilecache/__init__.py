"""Stores Python's GPU operators and kernels under a name, for programs that use libtilecache.

    tilecache.export(rms_norm, "rms_norm", example, sizes={"t": range(1, 8193)})
    tilecache.add(tilelang.compile(program, out_idx=[2]), "matmul")
    y = tilecache.torch.kernel("rms_norm")(x, weight)

Importing it needs no other package. `export` and `torch` need PyTorch, and `jax` needs JAX.
"""

from __future__ import annotations

import importlib
import json
import os
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tilecache import _files
from tilecache._producers import Compiled, Error, examine

__all__ = ["Error", "add", "export"]


def __getattr__(name: str) -> Any:
    """Imports a framework only when its module is first used."""
    if name not in ("torch", "jax"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")


def export(
    function: Callable[..., Any],
    name: str,
    example: Callable[..., Any],
    sizes: Mapping[str, Iterable[int]] | None = None,
    cache: str | os.PathLike[str] | None = None,
    append: bool = False,
    replace: bool = False,
    weights: str | os.PathLike[str] | None = None,
) -> list[str]:
    """Turns a function of Triton, TileLang and PyTorch operations into one call for C.

    function  takes tensors and numbers, and returns tensors
    example   takes each size by name, and returns valid arguments for the function
    sizes     a range or a list for each size; with none, the entry is for the example's shapes only
    cache     by default the one that the program uses
    append    keep what the name holds, as interchangeable variants
    replace   drop what the name holds
    weights   a safetensors file to write, for tensors that the function uses besides its arguments

    It adds variants until every size is covered, compares each with Python, prints a report, and
    returns their ids. Raises Error if it cannot, and then the name stays as it was.
    """
    if append and replace:
        raise Error("pass either append or replace, not both")
    try:
        from tilecache._export import exporter, library
    except ModuleNotFoundError as error:
        raise Error(f"export needs PyTorch 2.11 or later: {error}") from error
    mode = library.APPEND if append else library.REPLACE if replace else library.NEW
    destination = library.Destination(cache, name, mode)
    return exporter.export(function, example, sizes or {}, destination, weights)


def add(
    kernel: object,
    name: str,
    *,
    outputs: Sequence[str | int] | None = None,
    grid: str | None = None,
    refine: str | None = None,
    append: bool = False,
    replace: bool = False,
    cache: str | os.PathLike[str] | None = None,
) -> str:
    """Copies a kernel from its producer's cache to ours, as `tilecache import`, and returns its id.

    kernel   what tilelang.compile or a @tilelang.jit function returned, or a Triton launch did
    outputs  the parameters that it writes, by name or position; by default TileLang's out_idx
    grid     Triton's grid, as one to three expressions
    refine   more for the signature, such as "x: f32[n] where n <= 4096"
    append   keep what the name holds, as interchangeable variants
    replace  drop what the name holds
    cache    by default the one that the program uses

    In `grid` and `refine`, the integers that Triton built in may be written by name.
    Raises Error if the kernel cannot be filed, and then the name stays as it was.
    """
    if isinstance(outputs, str):
        raise TypeError(f"outputs is a list, such as [{outputs!r}]")
    compiled = examine(kernel)
    roles = _read_roles(compiled)
    refinement = [f"{p}: {dtype}" for p, dtype in compiled.unsigned.items() if p in roles]
    # Where the library has found the outputs itself, its order may not be the declared one.
    found = [place for place, role in enumerate(roles.values()) if role == "out"]
    is_reordered = bool(found) and found != sorted(each % len(roles) for each in compiled.outputs)
    if is_reordered and any(isinstance(output, int) for output in outputs or []):
        raise Error(f"the entry orders its parameters as {', '.join(roles)}; name the outputs")
    if outputs is None:
        # out_idx lists what TileLang allocates. The kernel may write to its other tensors too.
        outputs = [] if found else compiled.outputs
        refinement += [f"unknown {p}" for p, role in roles.items() if role == "unknown"]
    refinement += [f"out {_name_of(output, list(roles))}" for output in outputs]
    if refine:
        refinement.append(compiled.with_constants(refine))

    arguments = ["import", str(compiled.directory), f"--name={name}"]
    if refinement:
        arguments.append(f"--refine={', '.join(refinement)}")
    if grid is not None:
        arguments.append(f"--grid={compiled.with_constants(grid)}")
    if append:
        arguments.append("--append")
    if replace:
        arguments.append("--replace")
    if cache is not None:
        arguments.append(f"--cache={os.fspath(cache)}")
    return str(_run(arguments)[0]["id"])


def _read_roles(compiled: Compiled) -> dict[str, str | None]:
    """By the names that the library reads, which for old releases are not Python's."""
    cache = f"--cache={compiled.directory}"
    entry = _run([cache, "show", f"@{compiled.directory.name}"])[0]
    if entry["refusal"]:
        raise Error(f"{entry['name']} cannot be loaded: {entry['refusal']}")
    return {param["name"]: param["role"] for param in entry["params"]}


def _name_of(output: str | int, params: list[str]) -> str:
    if isinstance(output, int) and -len(params) <= output < len(params):
        return params[output]
    if isinstance(output, str) and output in params:
        return output
    raise Error(f"the output {output!r} is none of the parameters, which are {', '.join(params)}")


def _run(arguments: list[str]) -> Any:
    outcome = subprocess.run(
        [_files.program(), "--json", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if outcome.returncode != 0:
        raise Error(outcome.stderr.strip() or f"tilecache ended with status {outcome.returncode}")
    return json.loads(outcome.stdout)
