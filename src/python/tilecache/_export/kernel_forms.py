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
# Earlier groups are done by then, but the multiprocessor's cache may hold older values.
_READ_AFRESH = "fence.acquire.gpu;\n"
_FIRST_PTX_WITH_THAT_FENCE = (8, 6)
# One block is enough to keep the kernel from ending, and the others free their places.
_FIRST_BLOCK_WAITS = """{
.reg .b32 %block_x, %block_y, %block_z;
.reg .pred %is_first_block;
mov.u32 %block_x, %ctaid.x;
mov.u32 %block_y, %ctaid.y;
mov.u32 %block_z, %ctaid.z;
or.b32 %block_x, %block_x, %block_y;
or.b32 %block_x, %block_x, %block_z;
setp.eq.u32 %is_first_block, %block_x, 0;
@%is_first_block griddepcontrol.wait;
}
"""
_VERSION = re.compile(r"^\.version (\d+)\.(\d+)", re.MULTILINE)
# The kernel's text, up to any function that follows it.
_ENTRY = re.compile(
    r"^(?P<head>\.visible \.entry [^{]*\{)(?P<body>.*?)(?=^[.a-z ]*\.(?:func|entry)\b|\Z)",
    re.MULTILINE | re.DOTALL,
)
_RETURN = re.compile(r"^\s*ret;", re.MULTILINE)
# Inductor writes its PTX for this assembler, which may be newer than Triton's.
_INDUCTORS_ASSEMBLER = Path(torch.__file__).with_name("bin") / "ptxas"


class Form(NamedTuple):
    name: str
    opening: str
    ending: str = ""


WAITS = Form("waits", _WAIT)  # until all earlier work is done and visible
SIGNALS = Form("signals", _WAIT + _SIGNAL)  # that the next kernel can be launched now
OVERLAPS = Form("overlaps", _READ_AFRESH, _FIRST_BLOCK_WAITS)  # with the kernel before it
OVERLAPS_AND_SIGNALS = Form("overlaps_signals", _SIGNAL + _READ_AFRESH, _FIRST_BLOCK_WAITS)


def can_wait(source: TritonSource) -> bool:
    """A kernel that orders itself, or that needs the whole GPU at once, is left as it is."""
    metadata, ptx = source.kernel.metadata, source.kernel.asm["ptx"]
    return bool(
        metadata.target.arch >= _FIRST_ARCH
        and tuple(map(int, _VERSION.findall(ptx)[0])) >= _FIRST_PTX_WITH_THAT_FENCE
        and not (metadata.launch_cooperative_grid or metadata.launch_pdl)
        and "griddepcontrol" not in ptx
        and len(_ENTRY.findall(ptx)) == 1
        and not re.search(r"@\S+\s+ret;|\bexit;", ptx)  # which would pass an ending by
    )


def _assemble(source: TritonSource, form: Form) -> bytes:
    from triton.compiler import make_backend

    metadata = source.kernel.metadata

    def edit(entry: re.Match[str]) -> str:
        body = _RETURN.sub(f"{form.ending}ret;", entry["body"])
        return f"{entry['head']}\n{form.opening}{body}"

    ptx = _ENTRY.sub(edit, source.kernel.asm["ptx"])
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
