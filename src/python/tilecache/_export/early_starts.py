"""Measures which schedule from waiting_kernels.py is a program's fastest, at which sizes."""

from __future__ import annotations

import dataclasses
import itertools
import math
import operator
import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tilecache._export.formulas import Point
from tilecache._export.program import Program, WeightsLayout
from tilecache._export.waiting_kernels import Rewriter, Schedule

_NOISE = 1.01  # A smaller ratio of times is neither a gain nor a loss.

Time = Callable[[list[Program]], list[float]]
# Each call goes through some ascending sizes, and makes the inputs for each as it gets there.
Trials = Callable[[], Iterable[tuple[Point, Time]]]


class _Winner(NamedTuple):
    program: Program
    size: int
    speedup: float


def add_where_faster(
    plain: Program, weights: WeightsLayout | None, trials: Trials
) -> list[Program]:
    """The results share the region of the plain program."""
    rewriter = Rewriter(plain, weights)
    if not rewriter.can_start_early():
        return [dataclasses.replace(plain, early_start_speedup=1)]

    def fastest_at(point: Point, time: Time) -> Program:
        return rewriter.rewrite([find_fastest(rewriter, point, time)])[0]

    if (name := plain.region.only_varying_size()) is not None:
        return divide(plain, name, trials(), fastest_at)
    programs = [plain, *itertools.starmap(fastest_at, trials())]
    return [pick_for_all(programs, [time(programs) for _, time in trials()])]


def find_fastest(rewriter: Rewriter, point: Point, time: Time) -> Schedule:
    """A signal hides a launch, but the blocks that then wait may be spread badly over the GPU.

    Only measuring tells which counts for more, so each kind of signal is tried the other way.
    """

    def fastest(schedules: list[Schedule]) -> Schedule:
        times = time(rewriter.rewrite(schedules))
        return schedules[times.index(min(times))]

    def switched(indices: frozenset[int]) -> Schedule:
        return start._replace(signalling=start.signalling ^ indices)

    start = fastest(rewriter.first_schedules(point))
    kinds = rewriter.alike_signals(start.groups)
    before, *after = time(rewriter.rewrite([start, *map(switched, kinds)]))
    gains = sorted(zip(after, kinds, strict=True), key=lambda pair: pair[0])
    helpful = [kind for elapsed, kind in gains if elapsed < before]
    # Gains do not always add up, so the switches are made one after another, the best first.
    return fastest([start, *map(switched, itertools.accumulate(helpful, operator.or_))])


def pick_for_all(programs: Sequence[Program], times: Sequence[Sequence[float]]) -> Program:
    """The one that gains most and never loses. `times` has a row for each size, plain first."""
    best, best_speedup = programs[0], 1.0
    for program, own in zip(programs, zip(*times, strict=True), strict=False):
        speedups = [row[0] / time for row, time in zip(times, own, strict=True)]
        if min(speedups) * _NOISE >= 1:
            speedup = statistics.geometric_mean(speedups)
            if speedup >= best_speedup * _NOISE:
                best, best_speedup = program, speedup
    return dataclasses.replace(best, early_start_speedup=best_speedup)


def divide(
    plain: Program,
    name: str,
    trials: Iterable[tuple[Point, Time]],
    fastest_at: Callable[[Point, Time], Program],
) -> list[Program]:
    """Cuts the range of the size `name` between trials that have different winners."""
    winners: list[_Winner] = []
    for point, time in trials:
        last, found = winners[-1].program if winners else plain, fastest_at(point, time)
        programs = list(dict.fromkeys([plain, last, found]))
        times = dict(zip(programs, time(programs), strict=True))
        # To keep the variants few, the last winner stays unless it loses or is clearly beaten.
        winner = last if times[last] <= times[plain] else plain
        if times[found] * _NOISE < times[winner] and found.steps != winner.steps:
            winner = found
        winners.append(_Winner(winner, point[name], times[plain] / times[winner]))

    runs = [list(run) for _, run in itertools.groupby(winners, lambda each: each.program)]
    rest, results = plain.region.ranges[name], []
    for run, following in itertools.zip_longest(runs, runs[1:]):
        end = math.isqrt(run[-1].size * following[0].size) if following else rest[-1]
        count = (end - rest[0]) // rest.step + 1
        region = dataclasses.replace(
            plain.region, ranges=plain.region.ranges | {name: rest[:count]}
        )
        speedup = statistics.geometric_mean(each.speedup for each in run)
        results.append(
            dataclasses.replace(run[0].program, region=region, early_start_speedup=speedup)
        )
        rest = rest[count:]
    return results or [dataclasses.replace(plain, early_start_speedup=1)]
