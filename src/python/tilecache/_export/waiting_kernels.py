"""Rewrites a program so that each Triton kernel can start before the last one has finished.

This is CUDA's programmatic dependent launch. The kernel gets an instruction at its very start that
waits until all earlier work is done and visible, so only its launch overlaps. A kernel may also
signal that the next can be launched now, and need not wait for its end.
"""

from __future__ import annotations

import concurrent.futures
import dataclasses
import functools
import os
import re
from pathlib import Path
from unittest import mock

import torch

from tilecache._export.program import Launch, Part, Program, TritonSource

_FIRST_ARCH = 90
_WAIT, _SIGNAL = "griddepcontrol.wait;", "griddepcontrol.launch_dependents;"
_OPENINGS = {"waits": [_WAIT], "signals": [_WAIT, _SIGNAL], "signals_first": [_SIGNAL, _WAIT]}
_ENTRY = re.compile(r"^\.visible \.entry [^{]*\{", re.MULTILINE)
# Inductor writes its PTX for this assembler, which may be newer than Triton's.
_INDUCTORS_ASSEMBLER = Path(torch.__file__).with_name("bin") / "ptxas"


def candidates(program: Program) -> list[Program]:
    """The program with each kind of opening. There are none if no kernel could start early."""
    sources = {name: x.source for name, x in program.parts.items() if x.source and _can_wait(x.source)}
    # An empty grid is not launched, and so would not wait.
    runs = functools.cache(lambda block_count: program.region.ensures(block_count > 0))
    heads = [step[0] for step in program.steps]
    waits = [isinstance(x, Launch) and x.part in sources and runs(x.block_count) for x in heads]
    # A kernel that signals must be followed by one that waits, so the last never signals.
    leads = [a and b for a, b in zip(waits, [*waits[1:], False], strict=True)]
    if not any(leads):
        return []
    cubins = _assemble_all(sources)
    return [_rewrite(program, leads, opening, cubins) for opening in _OPENINGS]


def _can_wait(source: TritonSource) -> bool:
    """A kernel that orders itself, or that needs the whole GPU at once, is left as it is."""
    metadata, ptx = source.kernel.metadata, source.kernel.asm["ptx"]
    return bool(
        metadata.target.arch >= _FIRST_ARCH
        and not (metadata.launch_cooperative_grid or metadata.launch_pdl)
        and "griddepcontrol" not in ptx
        and len(_ENTRY.findall(ptx)) == 1
    )


def _assemble(source: TritonSource, opening: str) -> bytes:
    from triton.compiler import make_backend

    metadata = source.kernel.metadata
    ptx = _ENTRY.sub(lambda x: "\n\t".join([x[0], *_OPENINGS[opening]]), source.kernel.asm["ptx"])
    # The assembler may move a load of what it takes to be constant above the wait.
    ptx = re.sub(r"\b(ld\.global(?:\.\w+)*?)\.nc\b", r"\1", ptx)
    return bytes(make_backend(metadata.target).make_cubin(ptx, {}, metadata, metadata.target.arch))


def _assemble_all(sources: dict[str, TritonSource]) -> dict[tuple[str, str], bytes]:
    """By the name of the part and that of the opening."""
    cubins = {}
    for is_inductors in (False, True):
        with mock.patch.dict(os.environ), concurrent.futures.ThreadPoolExecutor() as pool:
            if is_inductors and _INDUCTORS_ASSEMBLER.exists():
                os.environ.setdefault("TRITON_PTXAS_PATH", str(_INDUCTORS_ASSEMBLER))
            cubins |= {
                (name, opening): pool.submit(_assemble, source, opening)
                for name, source in sources.items()
                for opening in _OPENINGS
                if source.is_inductors == is_inductors
            }
    return {key: cubin.result() for key, cubin in cubins.items()}


def _rewrite(
    program: Program, leads: list[bool], opening: str, cubins: dict[tuple[str, str], bytes]
) -> Program:
    """`leads` says of each step whether the next is to start early."""
    steps, parts = [], dict(program.parts)
    for (head, *rest), is_leading, is_early in zip(program.steps, leads, [False, *leads], strict=False):
        own = opening if is_leading else "waits"
        if isinstance(head, Launch) and (is_early or own != "waits"):
            name = f"{head.part}_{own.partition('_')[0]}"
            while name in program.parts:
                name += "_"
            parts[name] = Part(cubins[head.part, own], parts[head.part].kernel)
            head = head._replace(part=name)
        steps.append([head, *rest, " programmatic" * is_early])
    used = {head.part if isinstance(head, Launch) else head for head, *_ in steps}
    parts = {name: part for name, part in parts.items() if name in used}
    return dataclasses.replace(program, steps=steps, parts=parts)
