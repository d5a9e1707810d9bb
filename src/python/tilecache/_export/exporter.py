"""The course of an export: add variants until the sizes are covered, compare, and store."""

from __future__ import annotations

import contextlib
import functools
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch

from tilecache._export import comparison, early_starts, library, report
from tilecache._export.coverage import Sizes
from tilecache._export.formulas import Point
from tilecache._export.interface import (
    Interface,
    NumberInput,
    TensorInput,
    call_example,
    find_interface,
)
from tilecache._export.program import Program, WeightsLayout, as_kernel, share_output_shapes
from tilecache._export.program_timing import Timer
from tilecache._export.refusals import blamed_on_user, describe
from tilecache._export.replay import CompiledFunction, Trace
from tilecache._export.tracing import trace
from tilecache._export.weights import Weights
from tilecache._producers import Error

_Path = str | os.PathLike[str]


def export(
    function: Callable[..., Any],
    example: Callable[..., Any],
    sizes: Mapping[str, Iterable[int]],
    destination: library.Destination,
    weights_path: _Path | None,
) -> list[str]:
    library.check_writable(destination)
    return Exporter(function, example, Sizes(sizes), destination.name, weights_path).run(
        destination
    )


class Exporter:
    def __init__(
        self,
        function: Callable[..., Any],
        example: Callable[..., Any],
        sizes: Sizes,
        name: str,
        weights_path: _Path | None,
    ) -> None:
        self._function = function
        self._example = functools.partial(example, **sizes.constants)
        self._sizes = sizes
        self._name = name
        self.interface = find_interface(function, self._example, sizes)
        self.weights = None
        if weights_path is not None:
            self.weights = Weights(weights_path, self.interface.new_name("weights"))
        self.programs: list[Program] = []

    def run(self, destination: library.Destination) -> list[str]:
        # Comparing can show a missing variant or a written input, and then it has to start again.
        compared = None
        while compared is None:
            self.cover()
            self.add_early_starts()
            compared = self.compare()
        may_replace = destination.mode == library.REPLACE
        with self.weights.saving(may_replace) if self.weights else contextlib.nullcontext():
            ids = self.store(destination)
        text = report.summarise(self._name, self.interface, self.programs, self.weights, compared)
        print(text, file=sys.stderr)
        return ids

    def _show_progress(self, text: str) -> None:
        print(f"tilecache: {self._name!r}: {text}", file=sys.stderr, flush=True)

    def cover(self) -> None:
        while (point := self._sizes.find_gap([each.region for each in self.programs])) is not None:
            self._add_variant(point, call_example(self._example, point))

    def settle(self, function: Callable[..., Any], arguments: list[Any], point: Point) -> None:
        """Runs the function for real, so that its kernels are compiled and its autotuners done."""
        comparison.run_python(function, arguments, point)
        # Tuning runs a kernel many times, so only a second call shows what one call writes.
        result = comparison.run_python(function, arguments, point)
        comparison.note_writes(self.interface, arguments, result)

    def _add_variant(self, point: Point, arguments: list[Any]) -> None:
        self._sizes.check_variant_count([program.region for program in self.programs])
        self._show_progress(f"tracing variant {len(self.programs) + 1}{describe(point)}")
        program = self._make_program(point, arguments)
        kinds = [
            [(x.dtype, len(x.shape)) for x in each.outputs] for each in (*self.programs, program)
        ]
        if kinds[0] != kinds[-1]:
            raise Error(
                f"the function returns other tensors, dtypes or ranks{describe(point)} than"
                f"{describe(self.programs[0].point)}; export each under a name of its own"
            )
        self.programs.append(program)

    def _make_program(self, point: Point, arguments: list[Any]) -> Program:
        self.settle(self._function, arguments, point)
        ranges = self._sizes.ranges_around(point)
        point = self.interface.complete(point, arguments)
        for name, values in self.interface.free_sizes.items():
            ranges[name] = range(max(values.stop, 2 * point[name]))
        conditions = (self.interface, ranges, point, self.weights)
        traced = trace(self._function, *conditions)
        _check_repeats(traced, trace(self._function, *conditions), point)
        # What Inductor has compiled is either all steps, or is refused.
        while isinstance(traced, Trace):
            self._show_progress("compiling its PyTorch operations with Inductor")
            remedy = "; do that work in a Triton or TileLang kernel, or before the call"
            with blamed_on_user(f"Inductor fails{describe(point)}", remedy):
                compiled = CompiledFunction(traced, self.interface)
            self.settle(compiled, arguments, point)
            traced = trace(compiled, *conditions)
        return traced

    def _layout(self) -> WeightsLayout | None:
        return self.weights.layout() if self.weights else None

    def _gather_weights(self) -> torch.Tensor | None:
        has_any = self._layout() is not None
        return self.weights.gather(self.interface.device) if self.weights and has_any else None

    def add_early_starts(self) -> None:
        self._check_interface()
        weights = self._gather_weights()
        for program in [each for each in self.programs if each.early_start_speedup is None]:
            trials = functools.partial(self._trials, program, weights)
            index = self.programs.index(program)
            self.programs[index : index + 1] = early_starts.add_where_faster(
                program, self._layout(), trials
            )

    def _trials(
        self, program: Program, weights: torch.Tensor | None
    ) -> Iterator[tuple[Point, early_starts.Time]]:
        for stated in self._sizes.points_to_time(program.region):
            arguments = list(map(comparison.copy_of, call_example(self._example, stated)))
            point = self.interface.complete(stated, arguments)
            if program.region.contains(point):
                inputs = comparison.library_inputs(arguments, weights)
                yield point, Timer(program, self.interface, self._layout(), inputs).time

    def store(self, destination: library.Destination) -> list[str]:
        self._check_interface()
        share_output_shapes(self.programs)
        kernels = [as_kernel(each, self.interface, self._layout()) for each in self.programs]
        return library.store(destination, kernels, _target_of(self.interface.device))

    def _check_interface(self) -> None:
        inputs = self.interface.inputs
        for spec in inputs:
            if isinstance(spec, NumberInput) and spec.dtype is None:
                raise Error(f"the number {spec.name} reaches no kernel; make it a constant")
        writes = any(isinstance(spec, TensorInput) and spec.is_written for spec in inputs)
        if not writes and not self.programs[0].outputs:
            raise Error(
                "the function returns no tensor and changes no argument; return its result, or "
                "have the example give arguments that it changes"
            )

    def compare(self) -> report.Compared | None:
        """None if it has changed the variants or the roles, which then need comparing anew."""
        generator = random.Random(0)
        points: list[Point] = []
        for program in self.programs:
            own = {name: program.point[name] for name in self._sizes.values}
            for point in [own, *self._sizes.points_to_compare(program.region, generator)]:
                points += [] if point in points else [point]
        self._show_progress(f"comparing with Python at {len(points)} sizes")

        compared = report.Compared(len(points))
        weights = self._gather_weights()
        checksum = _checksum(weights)
        with tempfile.TemporaryDirectory() as directory:
            ids = self.store(library.Destination(directory, self._name, library.NEW))
            with library.open_cache(directory) as cache:
                try:
                    for point in points:
                        for call in _calls_to_compare(self._example, self.interface, point):
                            if not self._compare_at(*call, cache, ids, weights, compared):
                                return None
                finally:
                    # This would be the cause of any difference, so its message comes first.
                    if _checksum(weights) != checksum:
                        raise Error(
                            "a kernel writes to a tensor that is not an argument, so the function "
                            "keeps state between calls; pass that tensor as an argument"
                        )
        return compared

    def _compare_at(
        self,
        point: Point,
        arguments: list[Any],
        cache: Any,
        ids: list[str],
        weights: torch.Tensor | None,
        compared: report.Compared,
    ) -> bool:
        """False if it has changed the variants or the roles."""
        copies = list(map(comparison.copy_of, arguments))
        try:
            call = library.Call(cache, self._name, comparison.library_inputs(copies, weights))
        except library.Miss as miss:
            sizes = self.interface.complete(point, arguments)
            if any(program.region.contains(sizes) for program in self.programs):
                raise Error(
                    f"the example's arguments{describe(point)} are unlike those at other sizes; "
                    f"let each dimension be a simple formula in the sizes: {miss}"
                ) from None
            self._add_variant(point, arguments)
            return False
        function = self.programs[ids.index(call.entry_id)].function
        trial = comparison.Comparison(function, self.interface, arguments, point)
        if comparison.note_writes(self.interface, arguments, trial.expected):
            return False
        is_examples_own = point.keys() == self._sizes.values.keys()
        if is_examples_own and trial.proves_nothing():
            raise Error(
                f"Python's results are all NaN{describe(point)}, so they cannot show that the "
                "program is right; have the example give valid inputs, and the kernels write "
                "their outputs"
            )
        compared.inexact_count += not trial.require_match(call, copies)
        if function is not self._function:
            compared.drift = max(compared.drift or 0, trial.require_close_to(self._function))
        return True


def _calls_to_compare(
    example: Callable[..., Any], interface: Interface, point: Point
) -> Iterator[tuple[Point, list[Any]]]:
    """Each flag also gets its other value, since no trace can see a test such as `is True`."""
    arguments = call_example(example, point)
    yield point, arguments
    for place, spec in enumerate(interface.inputs):
        if isinstance(spec, NumberInput) and isinstance(spec.example, bool):
            other = not arguments[place]
            yield point | {spec.name: other}, [*arguments[:place], other, *arguments[place + 1 :]]


def _checksum(weights: torch.Tensor | None) -> int:
    return 0 if weights is None else int(weights.view(torch.int64).sum())


def _check_repeats(first: Program | Trace, second: Program | Trace, point: Point) -> None:
    outlines = [each.outline() + ["nothing"] for each in (first, second)]
    changes = [f"{a} became {b}" for a, b in zip(*outlines, strict=False) if a != b]
    if isinstance(first, Program) and isinstance(second, Program) and first.parts != second.parts:
        changes.append("a kernel changed")
    if changes:
        raise Error(
            f"the function does other work in a second call{describe(point)}: {changes[0]}; it "
            "keeps state between calls, so pass that state as an argument"
        )


def _target_of(device: torch.device) -> str | None:
    """A program of fills alone has no code to tell its target."""
    if device.type != "cuda" or not torch.cuda.is_available():
        return None
    return "sm_{}{}".format(*torch.cuda.get_device_capability(device))
