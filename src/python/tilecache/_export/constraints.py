"""Turns all that a trace assumed into the sizes for which its program is right.

The stated sizes are finite, so a guard is simply evaluated at each of them. One that always holds
is dropped, and one that holds on an interval becomes that interval. Any other stays as a constraint
if a signature can say it. If not, the variant keeps only the interval around the traced size.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy
import torch

from tilecache._export import formulas
from tilecache._export.formulas import Formula, Point

MAX_POINTS = 1 << 24  # at which a formula is evaluated at once


class Guard(NamedTuple):
    condition: Formula
    reason: str  # what depends on it, in words for the user


@dataclass
class Region:
    ranges: dict[str, range]
    conditions: list[Formula] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)  # for a size: what narrowed it last

    def pinned(self) -> Point:
        return {name: values[0] for name, values in self.ranges.items() if len(values) == 1}

    def only_varying_size(self) -> str | None:
        varying = [name for name, values in self.ranges.items() if len(values) > 1]
        return varying[0] if len(varying) == 1 else None

    def clauses(self) -> list[str]:
        """For the `where` of a signature."""
        clauses = []
        for name, values in self.ranges.items():
            if len(values) == 1:
                clauses.append(f"{name} == {values[0]}")
                continue
            clauses += [f"{name} >= {values[0]}", f"{name} <= {values[-1]}"]
            if values.step > 1:
                clauses.append(f"{name} % {values.step} == {values[0] % values.step}")
        return clauses + [formulas.to_text(condition) for condition in self.conditions]

    def conditions_on(self, names: set[str]) -> list[Formula]:
        """Those that mention no other size."""
        return [each for each in self.conditions if set(formulas.names_in(each)) <= names]

    def ensures(self, condition: Formula) -> bool:
        truth = _truth(sympy.sympify(condition), self)
        return truth is not None and bool(truth.all())

    def contains(self, point: Point) -> bool:
        values = {name: torch.tensor(value, device="cpu") for name, value in point.items()}
        return bool(self.holds(values))

    def holds(self, values: Mapping[str, torch.Tensor]) -> torch.Tensor:
        """Where the given sizes are inside the region, whatever any others are."""
        inside = torch.tensor(True, device="cpu")
        for name, value in values.items():
            allowed = self.ranges[name]
            inside = inside & (value >= allowed[0]) & (value <= allowed[-1])
            inside = inside & ((value - allowed[0]) % allowed.step == 0)
        for condition in self.conditions_on(set(values)):
            inside = inside & formulas.evaluate(condition, values)
        return inside


def as_tensor(values: range) -> torch.Tensor:
    return torch.arange(values[0], values[-1] + 1, values.step, device="cpu")


def as_grid(axes: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Shapes the axes so that they broadcast to every combination of their values."""
    return {
        name: values.view(-1, *[1] * (len(axes) - 1 - place))
        for place, (name, values) in enumerate(axes.items())
    }


def find_region(guards: Sequence[Guard], ranges: Mapping[str, range], point: Point) -> Region:
    """The part of `ranges`, around the traced `point`, in which every guard holds."""
    region = Region(dict(ranges))
    pending = list(dict.fromkeys(_split(guards)))
    # Narrowing one size can settle a guard that was kept, so go on until nothing changes.
    before = None
    while before != region.ranges:
        before = dict(region.ranges)
        pending.sort(key=lambda guard: len(guard.condition.free_symbols))
        pending = [kept for guard in pending for kept in _apply(guard, region, point)]
    for guard in pending:
        if not any(_same_truth(guard.condition, kept, region) for kept in region.conditions):
            region.conditions.append(guard.condition)
    return region


def _split(guards: Sequence[Guard]) -> Iterator[Guard]:
    for condition, reason in guards:
        for part in sympy.And.make_args(sympy.to_nnf(condition, simplify=False)):
            yield Guard(part, reason)


def _truth(condition: Formula, region: Region) -> torch.Tensor | None:
    """At every point of the region's ranges. None if that cannot be worked out."""
    ranges = {name: region.ranges[name] for name in formulas.names_in(condition)}
    if math.prod(map(len, ranges.values())) > MAX_POINTS:
        return None
    try:
        grid = as_grid({name: as_tensor(values) for name, values in ranges.items()})
        return formulas.evaluate(condition, grid)
    except formulas.Inexpressible:
        return None


def _same_truth(a: Formula, b: Formula, region: Region) -> bool:
    if a.free_symbols != b.free_symbols:
        return False
    first, second = _truth(a, region), _truth(b, region)
    return bool(a == b) if first is None or second is None else first.equal(second)


def _apply(guard: Guard, region: Region, point: Point) -> list[Guard]:
    """Narrows the region by the guard, and returns what is left of the guard."""
    condition = formulas.substitute(guard.condition, region.pinned())
    names = formulas.names_in(condition)
    truth = _truth(condition, region)
    if not names or (truth is not None and truth.all()):
        return []

    if truth is not None and len(names) == 1:
        values = region.ranges[names[0]]
        interval = _interval_around(truth, values.index(point[names[0]]))
        if len(values[interval]) == truth.sum() or not formulas.is_expressible(condition):
            region.ranges[names[0]] = values[interval]
            region.reasons[names[0]] = guard.reason
            return []
    if formulas.is_expressible(condition):
        return [Guard(condition, guard.reason)]

    if isinstance(condition, sympy.Or):
        taken = next(each for each in condition.args if formulas.substitute(each, point))
        parts = _split([Guard(taken, guard.reason)])
        return [kept for part in parts for kept in _apply(part, region, point)]
    shortest = min(names, key=lambda name: len(region.ranges[name]))
    region.ranges[shortest] = range(point[shortest], point[shortest] + 1)
    region.reasons[shortest] = guard.reason
    return _apply(guard, region, point)


def _interval_around(truth: torch.Tensor, place: int) -> slice:
    false = (~truth).nonzero().flatten()
    below, above = false[false < place], false[false > place]
    return slice(int(below[-1]) + 1 if len(below) else 0, int(above[0]) if len(above) else None)
