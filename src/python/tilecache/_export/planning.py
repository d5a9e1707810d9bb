"""Gives each scratch buffer a piece of the workspace, shared among those never live together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy

from tilecache._export import formulas
from tilecache._export.constraints import Region
from tilecache._export.formulas import Formula
from tilecache._export.program import Address, Buffer, Launch, Step

_SMALL_SIZE = 1 << 18  # in bytes
_SMALL_SHARE = 64  # A buffer is also small if the largest is this many times its size.
_STEPS_BEFORE_REUSE = 4


@dataclass
class _Piece:
    buffer: Buffer
    lifetimes: list[range]


def plan_workspace(steps: Sequence[Step], region: Region, prefix: str) -> list[Buffer]:
    """Names each scratch buffer after its piece, and returns the pieces."""
    lifetimes: dict[Buffer, range] = {}
    for index, step in enumerate(steps):
        for buffer in (piece.buffer for piece in step if isinstance(piece, Address)):
            if buffer.name is None:
                lifetimes[buffer] = range(lifetimes.get(buffer, [index])[0], index + 1)

    largest = {name: values[-1] for name, values in region.ranges.items()}
    sizes = {buffer: formulas.substitute(buffer.size, largest) for buffer in lifetimes}

    # Launches that reuse a piece cannot run at once, so reuse is put off where that costs little.
    small_size = max([_SMALL_SIZE, *(size // _SMALL_SHARE for size in sizes.values())])
    for buffer, lifetime in lifetimes.items():
        if isinstance(steps[lifetime[-1]][0], Launch):
            delay = _STEPS_BEFORE_REUSE if sizes[buffer] <= small_size else int(len(lifetime) == 1)
            lifetimes[buffer] = range(lifetime.start, lifetime.stop + delay)

    # Placing the largest first lets the smaller ones fit into pieces that exist already.
    pieces: list[_Piece] = []
    for buffer in sorted(lifetimes, key=lambda each: -sizes[each]):
        free = [piece for piece in pieces if _is_free(piece, lifetimes[buffer])]
        fitting = [piece for piece in free if _is_at_least(piece.buffer.size, buffer.size)]
        if not free:
            pieces.append(_Piece(Buffer(buffer.size, f"{prefix}{len(pieces)}"), []))
        piece = (fitting or free or pieces)[-1]
        if free and not fitting:
            piece.buffer.size = sympy.Max(piece.buffer.size, buffer.size, evaluate=False)
        piece.buffer.alignment = max(piece.buffer.alignment, buffer.alignment)
        piece.lifetimes.append(lifetimes[buffer])
        buffer.name = piece.buffer.name
    return [piece.buffer for piece in pieces]


def _is_free(piece: _Piece, lifetime: range) -> bool:
    return all(
        other.stop <= lifetime.start or lifetime.stop <= other.start for other in piece.lifetimes
    )


def _is_at_least(a: Formula, b: Formula) -> bool:
    """True only if that is plain for every size."""
    return bool(sympy.expand(a - b).is_nonnegative)
