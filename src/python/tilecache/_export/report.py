"""What export says at the end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tilecache._export import formulas
from tilecache._export.constraints import Region
from tilecache._export.interface import Interface
from tilecache._export.program import Program
from tilecache._export.weights import Weights

_WORKSPACE_ALIGNMENT = 256


@dataclass
class Compared:
    size_count: int
    inexact_count: int = 0  # at which Python differs from itself, and we are as close
    drift: float | None = None  # the most, from eager PyTorch; None if Inductor had no part


def summarise(
    name: str,
    interface: Interface,
    programs: Sequence[Program],
    weights: Weights | None,
    compared: Compared,
) -> str:
    layout = weights.layout() if weights else None
    signature = programs[0].signature(interface, layout)
    parameters = signature.partition(" where ")[0].partition(", workspace ")[0]
    lines = [f"tilecache: exported {name!r}: {parameters}"]
    for program in sorted(programs, key=lambda x: [each[0] for each in x.region.ranges.values()]):
        lines.append(
            f"  {_describe(program.region)}: {_count(len(program.steps), 'step')}, "
            f"a workspace of up to {_largest_workspace(program):,} bytes"
        )
        if (speedup := program.early_start_speedup or 1) > 1:
            lines[-1] += f"; {speedup:.2f} times as fast with early starts"
    if weights and layout:
        lines.append(f"  Wrote {_count(len(layout.tensors), 'tensor')} to {weights.path}.")
    lines.append(f"  Compared with Python at {_count(compared.size_count, 'size')}: ")
    if compared.inexact_count == 0:
        lines[-1] += "the same bits at all."
    else:
        lines[-1] += (
            f"at {compared.inexact_count}, Python differs from itself and the program is as close; "
            "the same bits at any others."
        )
    if compared.drift is not None:
        lines.append(
            "  That is Python with Inductor's kernels, whose real results differ from eager "
            f"PyTorch's by up to {compared.drift:.2%} of their norm."
        )
    if interface.free_sizes:
        lines.append(
            f"  No formula gives {', '.join(interface.free_sizes)}, so a value that is unlike the "
            "example's may be a miss."
        )
    return "\n".join(lines)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _describe(region: Region) -> str:
    """In the spelling of `tilecache check`."""
    words = []
    for name, values in region.ranges.items():
        last = f"..{values[-1]}" if len(values) > 1 else ""
        step = f":{values.step}" if len(values) > 1 and values.step > 1 else ""
        words.append(f"{name}={values[0]}{last}{step}")
    conditions = ", ".join(map(formulas.to_text, region.conditions))
    return (" ".join(words) or "these shapes") + (f" where {conditions}" if conditions else "")


def _largest_workspace(program: Program) -> int:
    largest = {name: values[-1] for name, values in program.region.ranges.items()}
    total = 0
    for piece in program.workspaces:
        total += -total % _WORKSPACE_ALIGNMENT + int(formulas.substitute(piece.size, largest))
    return total
