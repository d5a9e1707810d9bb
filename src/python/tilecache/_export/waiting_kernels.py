"""Rewrites a program so that each Triton kernel can start before the last one has finished.

This is CUDA's programmatic dependent launch. The kernel gets an instruction at its very start that
waits until all earlier work is done and visible, so only its launch overlaps. A kernel may also
signal that the next can be launched now, and need not wait for its end. And one that needs
nothing from the steps before it may do its work first, and wait only before it ends.
"""

from __future__ import annotations

import concurrent.futures
import dataclasses
import functools
import os
import re
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import torch

from tilecache._export.interface import Interface, TensorInput
from tilecache._export.program import Address, Buffer, Launch, Part, Program, TritonSource

_FIRST_ARCH = 90
_WAIT, _SIGNAL = "griddepcontrol.wait;", "griddepcontrol.launch_dependents;"

class _Form(NamedTuple):
    name: str
    opening: str
    ending: str
    late: bool = False


_WAITS = _Form("waits", _WAIT, "")
_SIGNALS = _Form("signals", _WAIT + _SIGNAL, "")
_OVERLAPS = _Form("overlaps", _SIGNAL, _WAIT)
_RETURN = re.compile(r"^\s*ret;", re.MULTILINE)
_ENTRY = re.compile(r"^\.visible \.entry [^{]*\{", re.MULTILINE)
_ARITHMETIC = "mov|cvt|cvta|add|sub|mul|mad|shl|shr|and|or|xor|not|bfe|setp|selp|min|max|createpolicy"
_HARMLESS = rf"[ \t]*(?:(?:\.reg|\.loc|//|\$L__(?:tmp|func_begin)\d+:|ld\.param|(?:{_ARITHMETIC})\.).*)?\n"
_LATE = re.compile(rf"{_ENTRY.pattern}(?:{_HARMLESS})*", re.MULTILINE)
# Inductor writes its PTX for this assembler, which may be newer than Triton's.
_INDUCTORS_ASSEMBLER = Path(torch.__file__).with_name("bin") / "ptxas"


def candidates(program: Program, interface: Interface) -> list[Program]:
    """The program with waits, with signals, and with overlaps. There are none if no kernel could start early."""
    sources = {name: x.source for name, x in program.parts.items() if x.source and _can_wait(x.source)}
    # An empty grid is not launched, and so would not wait.
    runs = functools.cache(lambda block_count: program.region.ensures(block_count > 0))
    heads = [step[0] for step in program.steps]
    waits = [isinstance(x, Launch) and x.part in sources and runs(x.block_count) for x in heads]
    # A kernel that signals must be followed by one that waits, so the last never signals.
    leads = [a and b for a, b in zip(waits, [*waits[1:], False], strict=True)]
    if not any(leads):
        return []
    is_early = [False, *leads[:-1]]
    waiting = [_WAITS if each else None for each in is_early]
    signalling = [_SIGNALS if lead else form for lead, form in zip(leads, waiting, strict=True)]
    overlapping = _add_overlaps(program, interface, signalling, is_early)
    plans = [waiting, signalling] + [overlapping] * (overlapping != signalling)
    plans += [[x and x._replace(late=x is not _OVERLAPS) for x in each] for each in plans[1:]]
    wanted = {
        (head.part, form)
        for plan in plans
        for head, form in zip(heads, plan, strict=True)
        if form and isinstance(head, Launch)
    }
    cubins = _assemble_all(wanted, sources)
    return [_rewrite(program, plan, is_early, cubins) for plan in plans]


def _add_overlaps(
    program: Program, interface: Interface, forms: list[_Form | None], is_early: list[bool]
) -> list[_Form | None]:
    """Only a wait makes earlier writes visible, so such a kernel must not read any at all."""
    inputs = [each for each in interface.inputs if isinstance(each, TensorInput)]
    written = {each.name for each in inputs if each.is_written}
    own = {each.name for each in program.workspaces} | {each.name for each in program.outputs}
    forms = list(forms)
    seen: set[Buffer] = set()
    running: set[str | None] = set()  # the parameters of the kernels that may not have finished
    for index, step in enumerate(program.steps):
        buffers = {piece.buffer for piece in step if isinstance(piece, Address)}
        used = {each.name for each in buffers}
        is_new = not any(each.name in own for each in buffers & seen) and not used & running & own
        seen |= buffers
        # The caller's inputs may overlap each other, so a write to one may change any.
        inputs_stand = used <= own or not any(each.name in written for each in seen)
        if forms[index] is _SIGNALS and is_early[index] and is_new and inputs_stand:
            forms[index] = _OVERLAPS
            running |= used
        else:
            running = used
    return forms


def _can_wait(source: TritonSource) -> bool:
    """A kernel that orders itself, or that needs the whole GPU at once, is left as it is."""
    metadata, ptx = source.kernel.metadata, source.kernel.asm["ptx"]
    return bool(
        metadata.target.arch >= _FIRST_ARCH
        and not (metadata.launch_cooperative_grid or metadata.launch_pdl)
        and "griddepcontrol" not in ptx
        and len(_ENTRY.findall(ptx)) == 1
        and not re.search(r"@\S+\s+ret;|\bexit;", ptx)  # It would end without the final wait.
    )


def _assemble(source: TritonSource, form: _Form) -> bytes:
    from triton.compiler import make_backend

    metadata = source.kernel.metadata
    ptx = source.kernel.asm["ptx"]
    entry = _LATE.search(ptx) if form.late else _ENTRY.search(ptx)
    assert entry is not None
    ptx = f"{ptx[: entry.end()]}\n{form.opening}\n{ptx[entry.end() :]}"
    ptx = _RETURN.sub(f"{form.ending}\nret;", ptx)
    # The assembler may move a load of what it takes to be constant above the wait.
    ptx = re.sub(r"\b(ld\.global(?:\.\w+)*?)\.nc\b", r"\1", ptx)
    return bytes(make_backend(metadata.target).make_cubin(ptx, {}, metadata, metadata.target.arch))


def _assemble_all(
    wanted: set[tuple[str, _Form]], sources: dict[str, TritonSource]
) -> dict[tuple[str, _Form], bytes]:
    cubins = {}
    for is_inductors in (False, True):
        with mock.patch.dict(os.environ), concurrent.futures.ThreadPoolExecutor() as pool:
            if is_inductors and _INDUCTORS_ASSEMBLER.exists():
                os.environ.setdefault("TRITON_PTXAS_PATH", str(_INDUCTORS_ASSEMBLER))
            cubins |= {
                (name, form): pool.submit(_assemble, sources[name], form)
                for name, form in wanted
                if sources[name].is_inductors == is_inductors
            }
    return {key: cubin.result() for key, cubin in cubins.items()}


def _rewrite(
    program: Program,
    forms: list[_Form | None],
    is_early: list[bool],
    cubins: dict[tuple[str, _Form], bytes],
) -> Program:
    steps, parts = [], dict(program.parts)
    for (head, *rest), form, starts_early in zip(program.steps, forms, is_early, strict=True):
        if form and isinstance(head, Launch):
            name = f"{head.part}_{form.name}"
            while name in program.parts:
                name += "_"
            parts[name] = Part(cubins[head.part, form], parts[head.part].kernel)
            head = head._replace(part=name)
        steps.append([head, *rest, " programmatic" * starts_early])
    used = {head.part if isinstance(head, Launch) else head for head, *_ in steps}
    parts = {name: part for name, part in parts.items() if name in used}
    return dataclasses.replace(program, steps=steps, parts=parts)
