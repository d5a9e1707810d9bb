"""Times programs that should all compute the same, as graphs on the GPU."""

from __future__ import annotations

import contextlib
import functools
import math
import statistics
import tempfile
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import torch

from tilecache._export import library
from tilecache._export.comparison import POISON, same_bits
from tilecache._export.interface import Interface, TensorInput
from tilecache._export.program import Program, WeightsLayout, as_kernel
from tilecache._producers import Error

_LEAST_ROUNDS, _MOST_ROUNDS = 7, 201
_ENOUGH_SECONDS = 0.01  # of measurements for each program


class Timer:
    def __init__(
        self, plain: Program, interface: Interface, weights: WeightsLayout | None, inputs: list[Any]
    ) -> None:
        self._plain = plain
        self._interface = interface
        self._weights = weights
        self._inputs = inputs
        self._written = [
            (tensor, tensor.clone())
            for spec, tensor in zip(filter(None, interface.inputs), inputs, strict=False)
            if isinstance(spec, TensorInput) and spec.is_written
        ]

    def time(self, programs: Sequence[Program]) -> list[float]:
        """One that is too large to store, or that differs from the plain one, takes for ever."""
        with tempfile.TemporaryDirectory() as directory:
            names = {self._plain: self._store(self._plain, directory, "plain")}
            for index, program in enumerate(programs):
                if program not in names:
                    with contextlib.suppress(Error):
                        names[program] = self._store(program, directory, f"candidate{index}")
            with library.open_cache(directory) as cache:
                calls = {each: library.Call(cache, names[each], self._inputs) for each in names}
                times = self._time_calls(calls)
        return [times.get(program, math.inf) for program in programs]

    def _store(self, program: Program, directory: str, name: str) -> str:
        kernel = as_kernel(program, self._interface, self._weights)
        library.store(library.Destination(directory, name, library.NEW), [kernel], None)
        return name

    def _time_calls(self, calls: dict[Program, library.Call]) -> dict[Program, float]:
        plain = calls[self._plain]
        *outputs, workspace = (
            torch.empty(size, dtype=torch.uint8, device=self._interface.device)
            for size in (*plain.output_sizes, plain.workspace_size)
        )

        def result_of(call: library.Call) -> list[torch.Tensor]:
            self._reset()
            for memory in (*outputs, workspace):
                memory.fill_(POISON)
            call.run(outputs, workspace)
            return [each.clone() for each in outputs + [tensor for tensor, _ in self._written]]

        expected = result_of(plain)
        runs = {
            program: functools.partial(call.run, outputs, workspace)
            for program, call in calls.items()
            if call is plain or all(map(same_bits, result_of(call), expected))
        }
        return dict(zip(runs, self._time_as_graphs(list(runs.values())), strict=True))

    def _reset(self) -> None:
        for tensor, original in self._written:
            tensor.copy_(original)

    def _time_as_graphs(self, runs: Sequence[Callable[[], None]]) -> list[float]:
        """The time until each is done, taken in turns."""
        graphs = [torch.cuda.CUDAGraph() for _ in runs]
        for graph, run in zip(graphs, runs, strict=True):
            with torch.cuda.graph(graph):
                run()
        rounds: list[list[float]] = []
        while len(rounds) < _LEAST_ROUNDS or (
            len(rounds) < _MOST_ROUNDS and sum(map(min, rounds)) < _ENOUGH_SECONDS
        ):
            rounds.append(list(map(self._time_replay, graphs)))
        return list(map(statistics.median, zip(*rounds, strict=True)))

    def _time_replay(self, graph: torch.cuda.CUDAGraph) -> float:
        """A server replays one graph again and again, so it is the second turn that counts."""
        stream = torch.cuda.current_stream()
        self._reset()
        graph.replay()
        self._reset()
        stream.synchronize()
        start = perf_counter()
        graph.replay()
        stream.synchronize()
        return perf_counter() - start
