"""Times programs that should all compute the same, as graphs on the GPU."""

from __future__ import annotations

import contextlib
import functools
import math
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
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
        with self._calls_of([plain]) as calls:
            self._sizes = [*calls[plain].output_sizes, calls[plain].workspace_size]
            self._expected = self._result_of(calls[plain], *self._allocate())

    def time(self, programs: Sequence[Program]) -> list[float]:
        """One that is too large to store, or that differs from the plain one, takes for ever."""
        memory = self._allocate()
        with self._calls_of(programs) as calls:
            runs = {
                program: functools.partial(call.run, *memory)
                for program, call in calls.items()
                if program is self._plain
                or all(map(same_bits, self._result_of(call, *memory), self._expected))
            }
            times = dict(zip(runs, self._time_as_graphs(list(runs.values())), strict=True))
        return [times.get(program, math.inf) for program in programs]

    def _allocate(self) -> tuple[list[torch.Tensor], torch.Tensor]:
        *outputs, workspace = (
            torch.empty(size, dtype=torch.uint8, device=self._interface.device)
            for size in self._sizes
        )
        return outputs, workspace

    @contextlib.contextmanager
    def _calls_of(self, programs: Sequence[Program]) -> Iterator[dict[Program, library.Call]]:
        with tempfile.TemporaryDirectory() as directory:
            names = {}
            for index, program in enumerate(programs):
                kernel = as_kernel(program, self._interface, self._weights)
                destination = library.Destination(directory, f"candidate{index}", library.NEW)
                try:
                    library.store(destination, [kernel], None)
                    names[program] = destination.name
                except Error:
                    if program is self._plain:
                        raise
            with library.open_cache(directory) as cache:
                yield {each: library.Call(cache, names[each], self._inputs) for each in names}

    def _result_of(
        self, call: library.Call, outputs: list[torch.Tensor], workspace: torch.Tensor
    ) -> list[torch.Tensor]:
        self._reset()
        for memory in (*outputs, workspace):
            memory.fill_(POISON)
        call.run(outputs, workspace)
        return [each.clone() for each in outputs + [tensor for tensor, _ in self._written]]

    def _reset(self) -> None:
        for tensor, original in self._written:
            tensor.copy_(original)

    def _time_as_graphs(self, runs: Sequence[Callable[[], None]]) -> list[float]:
        """The time until each is done, taken in turns."""
        if not runs:
            return []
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
