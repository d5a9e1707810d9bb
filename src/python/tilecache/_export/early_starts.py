"""Measures which of a program's forms from waiting_kernels.py is the fastest, at which sizes."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
import statistics
import tempfile
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch

from tilecache._export import library, waiting_kernels
from tilecache._export.comparison import POISON, same_bits
from tilecache._export.formulas import Point
from tilecache._export.interface import Interface, TensorInput
from tilecache._export.program import Program, WeightsLayout, as_kernel

_NOISE = 1.01  # A smaller ratio of times is neither a gain nor a loss.
_ROUNDS = 41


def add_where_faster(
    program: Program,
    interface: Interface,
    weights: WeightsLayout | None,
    calls: Iterable[tuple[Point, list[Any]]],
) -> list[Program]:
    """`calls` has inputs for the library at a few ascending sizes. The results share the region."""
    programs = [program, *waiting_kernels.candidates(program, interface)]
    if len(programs) == 1:
        return divide(programs, [], [])
    points, times = [], []
    with tempfile.TemporaryDirectory() as directory:
        for index, each in enumerate(programs):
            destination = library.Destination(directory, f"candidate{index}", library.NEW)
            library.store(destination, [as_kernel(each, interface, weights)], None)
        with library.open_cache(directory) as cache:
            for point, inputs in calls:
                points.append(point)
                times.append(_time_candidates(cache, len(programs), interface, inputs))
    return divide(programs, points, times)


def _time_candidates(
    cache: Any, count: int, interface: Interface, inputs: list[Any]
) -> list[float]:
    """A candidate that gives other bits than the first takes for ever."""
    specs = filter(None, interface.inputs)
    written = [
        (tensor, tensor.clone())
        for spec, tensor in zip(specs, inputs, strict=False)
        if isinstance(spec, TensorInput) and spec.is_written
    ]
    calls = [library.Call(cache, f"candidate{index}", inputs) for index in range(count)]
    device = interface.device
    outputs = [
        torch.empty(size, dtype=torch.uint8, device=device) for size in calls[0].output_sizes
    ]
    workspace = torch.empty(calls[0].workspace_size, dtype=torch.uint8, device=device)
    runs = [functools.partial(call.run, outputs, workspace) for call in calls]

    def reset() -> None:
        for tensor, original in written:
            tensor.copy_(original)

    def result_of(run: Callable[[], None]) -> list[torch.Tensor]:
        reset()
        for memory in (*outputs, workspace):
            memory.fill_(POISON)
        run()
        return [each.clone() for each in outputs + [tensor for tensor, _ in written]]

    expected = result_of(runs[0])
    agrees = [all(map(same_bits, result_of(run), expected)) for run in runs[1:]]
    times = _time_as_graphs(runs, reset)
    return [time if ok else math.inf for time, ok in zip(times, [True, *agrees], strict=True)]


def _time_as_graphs(runs: Sequence[Callable[[], None]], reset: Callable[[], None]) -> list[float]:
    """The GPU's time for each, taken in turns. `reset` comes before every run."""
    graphs = [torch.cuda.CUDAGraph() for _ in runs]
    for graph, run in zip(graphs, runs, strict=True):
        with torch.cuda.graph(graph):
            run()
    events: list[list[Any]] = [[] for _ in runs]
    for _ in range(_ROUNDS):
        for graph, own in zip(graphs, events, strict=True):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            torch.cuda._sleep(400_000)  # so that the GPU never waits for the host
            # A server replays one graph again and again, so it is the second turn that counts.
            reset()
            graph.replay()
            reset()
            start.record()
            graph.replay()
            end.record()
            own.append((start, end))
    torch.cuda.synchronize()
    return [statistics.median(start.elapsed_time(end) for start, end in own) for own in events]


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
