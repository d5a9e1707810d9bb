"""The sizes that the user stated: which no variant takes yet, and which to compare."""

from __future__ import annotations

import collections
import itertools
import math
import operator
import random
import re
from collections.abc import Iterable, Mapping, Sequence

import torch

from tilecache._export import formulas
from tilecache._export.constraints import MAX_POINTS, Region, as_grid, as_tensor
from tilecache._export.formulas import Point
from tilecache._producers import Error

MAX_VARIANTS = 128

# This many variants in a row for one value each show that the limit would be reached.
_PINNED_IN_A_ROW = 8
_RANDOM_POINTS = 2
_TIMED_POWERS = (0.33, 0.67, 0.9)
_CANDIDATES_AT_EACH_END = 32


class Sizes:
    def __init__(self, stated: Mapping[str, Iterable[int]]) -> None:
        runs = {name: _read_runs(name, values) for name, values in stated.items()}
        # A size with one value is only a number for the example.
        self.constants = {name: each[0][0] for name, each in runs.items() if len(each[0]) == 1}
        self.runs = {name: each for name, each in runs.items() if name not in self.constants}
        self.values = {
            name: torch.cat([as_tensor(run) for run in runs]) for name, runs in self.runs.items()
        }

    def ranges_around(self, point: Point) -> dict[str, range]:
        return {
            name: next(run for run in runs if point[name] in run)
            for name, runs in self.runs.items()
        }

    def find_gap(self, regions: Sequence[Region]) -> Point | None:
        """A point that is in no region."""
        axes = {name: self._representatives(name, regions) for name in self.values}
        shape = [len(values) for values in axes.values()]
        if math.prod(shape) > MAX_POINTS:
            raise Error(
                f"the function's kernels depend on {' and '.join(axes)} together, and there are "
                f"more than {MAX_POINTS:,} combinations to prove covered; export smaller ranges, "
                "and append them"
            )
        is_gap = torch.ones(shape, dtype=torch.bool, device="cpu")
        for region in regions:
            is_gap &= ~region.holds(as_grid(axes))
        gaps = is_gap.nonzero()
        if len(gaps) == 0:
            return None
        # Autotuners settle at the first size that they see, so that should not be an extreme.
        place = gaps[len(gaps) // 2]
        return {name: int(axes[name][index]) for name, index in zip(axes, place, strict=True)}

    def _representatives(self, name: str, regions: Sequence[Region]) -> torch.Tensor:
        """The median of each group of values that no region tells apart."""
        values = self.values[name]
        for region in regions:
            mentions = map(formulas.names_in, region.conditions_on(set(self.values)))
            if any(name in names and len(names) > 1 for names in mentions):
                return values
        groups = torch.zeros_like(values)
        for region in regions:
            groups = (2 * groups + region.holds({name: values})).unique(return_inverse=True)[1]
        return torch.stack([values[groups == each].median() for each in groups.unique()]).sort()[0]

    def points_to_compare(self, region: Region, generator: random.Random) -> list[Point]:
        """Both edges of the region in each size, and a few points at random."""
        axes = {}
        for name, stated in self.values.items():
            values = stated[region.holds({name: stated})]
            ends = max(1, min(_CANDIDATES_AT_EACH_END, int(MAX_POINTS ** (1 / len(self.runs)) / 3)))
            middle = generator.choices(range(len(values)), k=ends)
            axes[name] = torch.cat([values[:ends], values[middle], values[-ends:]]).unique()
        inside = region.holds(as_grid(axes)).expand([len(values) for values in axes.values()])
        places = inside.nonzero()
        if len(places) == 0:
            return []
        chosen = [0, -1, *generator.choices(range(len(places)), k=_RANDOM_POINTS)]
        return [
            {name: int(axes[name][index]) for name, index in zip(axes, places[row], strict=True)}
            for row in chosen
        ]

    def points_to_time(self, region: Region) -> list[Point]:
        """Ascending sizes, on a logarithmic scale. Some may lie outside the region.

        A range of one size can be cut, so that size gets its next value from each power of two.
        """
        inside = {name: each[region.holds({name: each})] for name, each in self.values.items()}
        points = [
            {name: int(values[int(len(values) ** power) - 1]) for name, values in inside.items()}
            for power in _TIMED_POWERS
        ]
        if (varying := region.only_varying_size()) in inside:
            values = inside[varying]
            powers = [1 << exponent for exponent in range(int(values[-1]).bit_length())]
            points = [points[0] | {varying: int(values[values >= x][0])} for x in powers]
        return [point for place, point in enumerate(points) if point not in points[:place]]

    def check_variant_count(self, regions: Sequence[Region]) -> None:
        """Refuses one more variant if there are too many, or plainly would be."""
        latest = regions[-_PINNED_IN_A_ROW:]
        for name, values in self.values.items():
            pinned = {region.pinned().get(name) for region in latest} - {None}
            if len(pinned) == _PINNED_IN_A_ROW:
                taken = torch.stack([region.holds({name: values}) for region in regions]).any(0)
                if len(regions) + int((~taken).sum()) > MAX_VARIANTS:
                    raise _too_many_variants(name, latest)
        if len(regions) >= MAX_VARIANTS:
            name = max(self.values, key=lambda name: len({each.ranges[name] for each in regions}))
            raise _too_many_variants(name, regions)


def _too_many_variants(name: str, regions: Sequence[Region]) -> Error:
    reasons = collections.Counter(each.reasons[name] for each in regions if name in each.reasons)
    cause = reasons.most_common(1)[0][0] if reasons else f"the list of values for {name}"
    return Error(
        f"the range needs more than {MAX_VARIANTS} variants, because {cause} changes with {name}; "
        f"work that value out in the kernel, or state fewer values for {name}"
    )


def _read_runs(name: str, values: Iterable[int]) -> list[range]:
    """Splits the values into evenly spaced runs, since a constraint can say such a run."""
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise Error(f"the size {name!r} needs a name of ASCII letters, digits and '_'")
    try:
        ordered = sorted(
            {operator.index(each) for each in itertools.islice(values, MAX_POINTS + 1)}
        )
    except TypeError:
        raise Error(f"the size {name} must be a range or a list of integers") from None
    if not ordered or ordered[0] < 0 or len(ordered) > MAX_POINTS:
        raise Error(f"the size {name} needs from 1 to {MAX_POINTS:,} values, and no negative one")
    runs = [range(ordered[0], ordered[0] + 1)]
    for value in ordered[1:]:
        last = runs[-1]
        if len(last) == 1 or value - last[-1] == last.step:
            runs[-1] = range(last[0], value + 1, value - last[-1])
        else:
            runs.append(range(value, value + 1))
    return runs
