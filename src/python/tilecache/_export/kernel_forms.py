"""The forms of a Triton kernel that can start early. Each adds a few instructions to its PTX."""

from __future__ import annotations

import concurrent.futures
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import torch

from tilecache._export.program import TritonSource

_FIRST_ARCH = 90
_WAIT, _SIGNAL = "griddepcontrol.wait;\n", "griddepcontrol.launch_dependents;\n"
_ENTRY = re.compile(r"^\.visible \.entry [^{]*\{", re.MULTILINE)
_RETURN = re.compile(r"^\s*ret;", re.MULTILINE)
# Inductor writes its PTX for this assembler, which may be newer than Triton's.
_INDUCTORS_ASSEMBLER = Path(torch.__file__).with_name("bin") / "ptxas"

# The first thread of each of the first blocks asks for pieces of a parameter's memory, in turns.
PREFETCH_PIECE = 8192
_PREFETCH = """{{
    .reg .pred %is_done;
    .reg .b32 %place, %other, %block, %blocks;
    .reg .b64 %next, %end, %stride;
    mov.u32 %place, %tid.x;
    mov.u32 %other, %ctaid.y;
    or.b32 %place, %place, %other;
    mov.u32 %other, %ctaid.z;
    or.b32 %place, %place, %other;
    mov.u32 %block, %ctaid.x;
    mov.u32 %blocks, %nctaid.x;
    min.u32 %blocks, %blocks, 128;
    setp.ne.u32 %is_done, %place, 0;
    setp.ge.or.u32 %is_done, %block, %blocks, %is_done;
    @%is_done bra PREFETCHED;
    ld.param.b64 %next, [{parameter}];
    add.u64 %end, %next, {size};
    mad.wide.u32 %next, %block, {piece}, %next;
    mul.wide.u32 %stride, %blocks, {piece};
PREFETCH:
    setp.ge.u64 %is_done, %next, %end;
    @%is_done bra PREFETCHED;
    cp.async.bulk.prefetch.L2.global [%next], {piece};
    add.u64 %next, %next, %stride;
    bra PREFETCH;
PREFETCHED:
    bar.warp.sync 0xffffffff;
}}
"""


class Form(NamedTuple):
    name: str
    opening: str
    ending: str = ""
    # Memory to bring into the L2 cache before the opening: a parameter's place, and whole pieces.
    prefetches: tuple[tuple[int, int], ...] = ()


WAITS = Form("waits", _WAIT)  # until all earlier work is done and visible
SIGNALS = Form("signals", _WAIT + _SIGNAL)  # that the next kernel can be launched now
OVERLAPS = Form("overlaps", _SIGNAL, _WAIT)  # with the kernel before it, so it waits at its end


def can_wait(source: TritonSource) -> bool:
    """A kernel that orders itself, or that needs the whole GPU at once, is left as it is."""
    metadata, ptx = source.kernel.metadata, source.kernel.asm["ptx"]
    return bool(
        metadata.target.arch >= _FIRST_ARCH
        and not (metadata.launch_cooperative_grid or metadata.launch_pdl)
        and "griddepcontrol" not in ptx
        and len(_ENTRY.findall(ptx)) == 1
        and not re.search(r"@\S+\s+ret;|\bexit;", ptx)  # which would pass an ending by
    )


def _assemble(source: TritonSource, form: Form) -> bytes:
    from triton.compiler import make_backend

    metadata = source.kernel.metadata
    prefetches = "".join(
        _PREFETCH.format(
            parameter=f"{metadata.name}_param_{place}", size=size, piece=PREFETCH_PIECE
        )
        for place, size in form.prefetches
    )
    ptx = _ENTRY.sub(lambda x: f"{x[0]}\n{prefetches}{form.opening}", source.kernel.asm["ptx"])
    ptx = _RETURN.sub(f"{form.ending}ret;", ptx)
    # The assembler may move a load of what it takes to be constant above the wait.
    ptx = re.sub(r"\b(ld\.global(?:\.\w+)*?)\.nc\b", r"\1", ptx)
    return bytes(make_backend(metadata.target).make_cubin(ptx, {}, metadata, metadata.target.arch))


def assemble(
    wanted: Collection[tuple[str, Form]], sources: Mapping[str, TritonSource]
) -> dict[tuple[str, Form], bytes]:
    """A cubin for each part's name and form."""
    cubins: dict[tuple[str, Form], concurrent.futures.Future[bytes]] = {}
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
