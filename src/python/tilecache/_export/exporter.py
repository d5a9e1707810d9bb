"""The course of an export: add variants until the sizes are covered, compare, and store."""

from __future__ import annotations

import functools
import random
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch

from tilecache._export import comparison, library, report
from tilecache._export.coverage import Sizes
from tilecache._export.formulas import Point
from tilecache._export.interface import NumberInput, TensorInput, call_example, find_interface
from tilecache._export.program import Program, share_output_shapes
from tilecache._export.refusals import describe
from tilecache._export.tracing import trace
from tilecache._producers import Error


def export(
    function: Callable[..., Any],
    example: Callable[..., Any],
    sizes: Mapping[str, Iterable[int]],
    destination: library.Destination,
) -> list[str]:
    library.check_writable(destination)
    exporter = Exporter(function, example, Sizes(sizes), destination.name)
    exporter.cover()
    # Comparing can show a missing variant or a written input, and then it has to start again.
    while (compared := exporter.compare()) is None:
        exporter.cover()
    ids = exporter.store(destination)
    text = report.summarise(destination.name, exporter.interface, exporter.programs, compared)
    print(text, file=sys.stderr)
    return ids


class Exporter:
    def __init__(
        self, function: Callable[..., Any], example: Callable[..., Any], sizes: Sizes, name: str
    ) -> None:
        self._function = function
        self._example = functools.partial(example, **sizes.constants)
        self._sizes = sizes
        self._name = name
        self.interface = find_interface(function, self._example, sizes)
        self.programs: list[Program] = []

    def _show_progress(self, text: str) -> None:
        print(f"tilecache: {self._name!r}: {text}", file=sys.stderr, flush=True)

    def cover(self) -> None:
        while (point := self._sizes.find_gap([each.region for each in self.programs])) is not None:
            self._add_variant(point, call_example(self._example, point))

    def settle(self, arguments: list[Any], point: Point) -> None:
        """Runs the function for real, so that its kernels are compiled and its autotuners done."""
        comparison.run_python(self._function, arguments, point)
        # Tuning runs a kernel many times, so only a second call shows what one call writes.
        result = comparison.run_python(self._function, arguments, point)
        comparison.note_writes(self.interface, arguments, result)

    def _add_variant(self, point: Point, arguments: list[Any]) -> None:
        self._sizes.check_variant_count([program.region for program in self.programs])
        self._show_progress(f"tracing variant {len(self.programs) + 1}{describe(point)}")
        self.settle(arguments, point)
        ranges = self._sizes.ranges_around(point)
        point = self.interface.complete(point, arguments)
        for name, values in self.interface.free_sizes.items():
            ranges[name] = range(max(values.stop, 2 * point[name]))
        program = trace(self._function, self.interface, ranges, point)
        self._check_repeats(program, trace(self._function, self.interface, ranges, point))
        kinds = [
            [(x.dtype, len(x.shape)) for x in each.outputs] for each in (*self.programs, program)
        ]
        if kinds[0] != kinds[-1]:
            raise Error(
                f"the function returns other tensors, dtypes or ranks{describe(point)} than"
                f"{describe(self.programs[0].point)}; export each under a name of its own"
            )
        self.programs.append(program)

    def _check_repeats(self, first: Program, second: Program) -> None:
        if (first.launch_text(), first.parts) == (second.launch_text(), second.parts):
            return
        texts = (program.launch_text().split("; ") + ["nothing"] for program in (first, second))
        changes = (f": {a} became {b}" for a, b in zip(*texts, strict=False) if a != b)
        raise Error(
            f"the function does other work in a second call{describe(first.point)}"
            f"{next(changes, ': a kernel changed')}; it keeps state between calls, so pass that "
            "state as an argument"
        )

    def store(self, destination: library.Destination) -> list[str]:
        self._check_interface()
        share_output_shapes(self.programs)
        device = self.interface.device
        kernels = [
            library.Kernel(each.file(), each.signature(self.interface), each.launch_text())
            for each in self.programs
        ]
        return library.store(destination, kernels, _target_of(device))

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

        inexact_count = 0
        with tempfile.TemporaryDirectory() as directory:
            self.store(library.Destination(directory, self._name, library.NEW))
            with library.open_cache(directory) as cache:
                for point in points:
                    is_exact = self._compare_at(point, cache)
                    if is_exact is None:
                        return None
                    inexact_count += not is_exact
        return report.Compared(len(points), inexact_count)

    def _compare_at(self, point: Point, cache: Any) -> bool | None:
        arguments = call_example(self._example, point)
        try:
            call, copies = comparison.plan_call(cache, self._name, arguments)
        except library.Miss as miss:
            sizes = self.interface.complete(point, arguments)
            if any(program.region.contains(sizes) for program in self.programs):
                raise Error(
                    f"the example's arguments{describe(point)} are unlike those at other sizes; "
                    f"let each dimension be a simple formula in the sizes: {miss}"
                ) from None
            self._add_variant(point, arguments)
            return None
        trial = comparison.Comparison(self._function, self.interface, arguments, point)
        if comparison.note_writes(self.interface, arguments, trial.expected):
            return None
        if trial.proves_nothing():
            raise Error(
                f"Python's results are all NaN{describe(point)}, so they cannot show that the "
                "program is right; have the example give valid inputs"
            )
        return trial.require_match(call, copies)


def _target_of(device: torch.device) -> str | None:
    """A program of fills alone has no code to tell its target."""
    if device.type != "cuda" or not torch.cuda.is_available():
        return None
    return "sm_{}{}".format(*torch.cuda.get_device_capability(device))
