"""Measures which schedule from waiting_kernels.py is a program's fastest, at which sizes."""

from __future__ import annotations

import dataclasses
import itertools
import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tilecache._export.formulas import Point
from tilecache._export.interface import Interface
from tilecache._export.program import Program, WeightsLayout
from tilecache._export.program_timing import Timer
from tilecache._export.waiting_kernels import Rewriter, Schedule

_NOISE = 1.01  # A smaller ratio of times is neither a gain nor a loss.


def add_where_faster(
    program: Program,
    interface: Interface,
    weights: WeightsLayout | None,
    calls: Iterable[tuple[Point, list[Any]]],
) -> list[Program]:
    """`calls` has inputs for the library at a few ascending sizes. The results share the region."""
    rewriter = Rewriter(program, weights)
    calls = list(calls) if rewriter.can_start_early() else []
    timers = [Timer(program, interface, weights, inputs) for _, inputs in calls]
    points = [point for point, _ in calls]
    winners: list[Schedule] = []
    for point, timer in zip(points, timers, strict=True):
        winner = find_fastest(rewriter, point, timer.time)
        winners += [] if winner in winners else [winner]
    programs = [program, *rewriter.rewrite(winners)]
    return divide(programs, points, [timer.time(programs) for timer in timers])


def find_fastest(
    rewriter: Rewriter, point: Point, time: Callable[[list[Program]], list[float]]
) -> Schedule:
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
    return fastest([start, *map(switched, itertools.accumulate(helpful, frozenset.union))])


def _pick(times: Sequence[Sequence[float]]) -> tuple[int, float]:
    """The candidate that gains most and never loses, and its gain."""
    best, best_speedup = 0, 1.0
    for index, own in enumerate(zip(*times, strict=True)):
        speedups = [row[0] / time for row, time in zip(times, own, strict=True)]
        if min(speedups) * _NOISE >= 1:
            speedup = statistics.geometric_mean(speedups)
            if speedup >= best_speedup * _NOISE:
                best, best_speedup = index, speedup
    return best, best_speedup


def divide(
    programs: Sequence[Program], points: Sequence[Point], times: Sequence[Sequence[float]]
) -> list[Program]:
    """`times` has a row for each point, with a time for each program. The first is the plain one.

    A signal helps short kernels and slows long ones. So if just one size varies, its range is cut
    between points that have different winners.
    """
    region = programs[0].region
    varying = [name for name, values in region.ranges.items() if len(values) > 1]
    if len(varying) != 1 or len(points) < 2:
        index, speedup = _pick(times)
        return [dataclasses.replace(programs[index], early_start_speedup=speedup)]

    (name,) = varying
    rest, results = region.ranges[name], []
    for _, group in itertools.groupby(range(len(points)), lambda at: _pick([times[at]])[0]):
        places = list(group)
        sizes = [point[name] for point in points[places[-1] :][:2]]
        last = math.isqrt(math.prod(sizes)) if len(sizes) == 2 else rest[-1]
        count = (last - rest[0]) // rest.step + 1
        own = dataclasses.replace(region, ranges=region.ranges | {name: rest[:count]})
        index, speedup = _pick([times[at] for at in places])
        results.append(
            dataclasses.replace(programs[index], region=own, early_start_speedup=speedup)
        )
        rest = rest[count:]
    return results
