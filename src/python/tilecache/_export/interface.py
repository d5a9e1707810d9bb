"""The entry's inputs: their names, and how their shapes follow from the sizes.

The shapes are found by calling the user's example at several sizes. That is safe although it is a
guess: the formulas go into the signature, and the function is traced on them. So a call whose
shapes differ is a miss, and never a wrong result.
"""

from __future__ import annotations

import inspect
import itertools
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sympy
import torch
from torch.utils._sympy.functions import FloorDiv

from tilecache._export import formulas
from tilecache._export.coverage import Sizes
from tilecache._export.formulas import Formula, Point
from tilecache._export.refusals import blamed_on_user, describe
from tilecache._producers import Error
from tilecache._structs import MAX_RANK

_RANDOM_PROBES = 6
_DIVISORS = [2**power for power in range(1, 13)]


@dataclass
class TensorInput:
    name: str
    dtype: torch.dtype
    shape: list[Formula]
    strides: list[Formula] | None  # None if it is compact
    is_written: bool = False


@dataclass
class SizeInput:
    """An integer that follows from the sizes."""

    name: str
    formula: Formula


@dataclass
class NumberInput:
    """A number that has to reach the kernels unchanged."""

    name: str
    example: int | float
    dtype: str | None = None  # in which the kernels take it; None until one does


Input = TensorInput | SizeInput | NumberInput | None


class _Layout(NamedTuple):
    """What is kept of an example's tensor, whose memory may be large."""

    dtype: torch.dtype
    device: torch.device
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    is_compact: bool


@dataclass
class Interface:
    device: torch.device
    inputs: list[Input] = field(default_factory=list)
    # Dimensions that follow no formula are sizes of their own, with these ranges.
    free_sizes: dict[str, range] = field(default_factory=dict)
    names: set[str] = field(default_factory=lambda: {"null", "where"})

    def new_name(self, wanted: str) -> str:
        name = re.sub(r"\W|^(?=\d)", "_", wanted, flags=re.ASCII)
        while name in self.names:
            name += "_"
        self.names.add(name)
        return name

    def sizes_of(self, arguments: Sequence[Any]) -> dict[str, Any]:
        """Works each size out from a call's arguments, as the library does."""
        sizes = {}
        for spec, argument in zip(self.inputs, arguments, strict=True):
            known = [(spec.formula, argument)] if isinstance(spec, SizeInput) else []
            if isinstance(spec, TensorInput):
                known += zip(spec.shape, argument.shape, strict=True)
            for formula, value in known:
                offset, term = formula.as_coeff_Add()
                scale, size = term.as_coeff_Mul()
                if size.is_Symbol:
                    sizes[size.name] = (value - int(offset)) // int(scale)
        return sizes

    def complete(self, point: Point, arguments: Sequence[Any]) -> Point:
        """Adds the free sizes that the example's arguments have."""
        sizes = self.sizes_of(arguments)
        return point | {name: sizes[name] for name in self.free_sizes}


def call_example(example: Callable[..., Any], point: Point) -> list[Any]:
    with blamed_on_user(f"the example fails{describe(point)}"):
        arguments = example(**point)
    return list(arguments) if isinstance(arguments, tuple | list) else [arguments]


def find_interface(
    function: Callable[..., Any], example: Callable[..., Any], sizes: Sizes
) -> Interface:
    points = _probe_points(sizes)
    calls = [[_summarise(each) for each in call_example(example, point)] for point in points]
    for point, call in zip(points, calls, strict=True):
        if [_kind_of(each) for each in call] != [_kind_of(each) for each in calls[0]]:
            raise Error(
                f"the example gives other arguments, dtypes or ranks{describe(point)} than"
                f"{describe(points[0])}; export each kind of call under a name of its own"
            )
    if any(type(each) in (list, tuple, dict) for each in calls[0]):
        raise Error(
            "the example gives a list, tuple or dict as one argument, and C can pass only tensors "
            "and numbers; return each item by itself, and give the function a parameter for each"
        )
    interface = Interface(_find_device(calls[0]))
    interface.names |= set(sizes.values)
    reader = _InputReader(interface, points)
    names = _parameter_names(function, len(calls[0]))
    samples = list(zip(*calls, strict=True))
    interface.inputs = [reader.read(*each) for each in zip(names, samples, strict=True)]
    _give_each_size_a_source(interface, sizes)
    return interface


def _probe_points(sizes: Sizes) -> list[Point]:
    """The extremes and the roundest value of each size alone, and then a few points at random."""
    generator = random.Random(0)
    lowest = {name: int(values[0]) for name, values in sizes.values.items()}
    points = [lowest]
    for name, values in sizes.values.items():
        roundest = values[(values & -values).argmax()]
        points += [lowest | {name: int(values[-1])}, lowest | {name: int(roundest)}]
    for _ in range(_RANDOM_PROBES):
        places = {name: generator.randrange(len(values)) for name, values in sizes.values.items()}
        points.append({name: int(sizes.values[name][place]) for name, place in places.items()})
    return [point for place, point in enumerate(points) if point not in points[:place]]


def _summarise(argument: Any) -> Any:
    if not isinstance(argument, torch.Tensor):
        return argument
    shape, strides = tuple(argument.shape), argument.stride()
    return _Layout(argument.dtype, argument.device, shape, strides, argument.is_contiguous())


def _kind_of(sample: Any) -> Any:
    is_tensor = isinstance(sample, _Layout)
    return (sample.dtype, sample.device, len(sample.shape)) if is_tensor else type(sample)


def _find_device(call: Sequence[Any]) -> torch.device:
    devices = {sample.device for sample in call if isinstance(sample, _Layout)}
    if len(devices) != 1 or not {device.type for device in devices} <= {"cpu", "cuda"}:
        found = " and ".join(sorted(map(str, devices))) or "no device, as it returns none"
        raise Error(f"the example's tensors are on {found}; put them on one GPU, or on the host")
    device = devices.pop()
    if device.type == "cuda" and torch.version.hip:
        raise Error("export cannot make a program for an AMD GPU; use tilecache.add on each kernel")
    return device


def _parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    signature = inspect.signature(getattr(function, "forward", function))
    try:
        bound = signature.bind(*range(count))
    except TypeError as error:
        raise Error(f"the function cannot take the example's {count} arguments: {error}") from None
    names = []
    for name, place in bound.arguments.items():
        is_several = isinstance(place, tuple)
        names += [f"{name}{index}" for index in range(len(place))] if is_several else [name]
    return names


class _InputReader:
    """Makes an input from what the example gave for it at each point."""

    def __init__(self, interface: Interface, points: Sequence[Point]) -> None:
        self._interface = interface
        self._points = points
        self._free_sizes: dict[tuple[int, ...], Formula] = {}

    def read(self, name: str, samples: Sequence[Any]) -> Input:
        if samples[0] is None:
            return None
        if isinstance(samples[0], _Layout):
            return self._read_tensor(self._interface.new_name(name), samples)
        if not isinstance(samples[0], int | float):
            raise Error(
                f"the example gives a {type(samples[0]).__name__} for {name}, and C can pass only "
                "tensors and numbers; make it a constant of the function"
            )
        formula = fit_formula(self._points, samples) if isinstance(samples[0], int) else None
        if formula is None or formula.is_Integer:
            return NumberInput(self._interface.new_name(name), samples[0])
        return SizeInput(name if str(formula) == name else self._interface.new_name(name), formula)

    def _read_tensor(self, name: str, samples: Sequence[_Layout]) -> TensorInput:
        rank = len(samples[0].shape)
        if rank > MAX_RANK:
            raise Error(f"{name} has {rank} dimensions; reshape it to at most {MAX_RANK}")
        shape = [
            self._read_dimension(f"{name}_dim{axis}", [sample.shape[axis] for sample in samples])
            for axis in range(rank)
        ]
        if all(sample.is_compact for sample in samples):
            return TensorInput(name, samples[0].dtype, shape, None)
        strides = [self._read_stride(name, axis, samples) for axis in range(rank)]
        return TensorInput(name, samples[0].dtype, shape, strides)

    def _read_dimension(self, name: str, values: Sequence[int]) -> Formula:
        formula = fit_formula(self._points, values)
        if formula is not None:
            return formula
        if tuple(values) not in self._free_sizes:
            name = self._interface.new_name(name)
            self._interface.free_sizes[name] = range(2 * max(values) + 1)
            self._free_sizes[tuple(values)] = formulas.symbol(name)
        return self._free_sizes[tuple(values)]

    def _read_stride(self, name: str, axis: int, samples: Sequence[_Layout]) -> Formula:
        # The stride of a dimension of size 1 is arbitrary, so it counts only if no other does.
        places = [place for place, sample in enumerate(samples) if sample.shape[axis] > 1]
        points = [self._points[place] for place in places or range(len(samples))]
        values = [samples[place].strides[axis] for place in places or range(len(samples))]
        formula = fit_formula(points, values)
        if formula is None and places:
            raise Error(
                f"stride {axis} of {name} follows no formula in the sizes; have the example "
                "return a contiguous tensor"
            )
        return sympy.Integer(1) if formula is None else formula


def _bases(names: Sequence[str]) -> Iterator[Formula]:
    symbols = [formulas.symbol(name) for name in names]
    for count in range(1, len(symbols) + 1):
        yield from map(math.prod, itertools.combinations(symbols, count))
    for size, divisor in itertools.product(symbols, _DIVISORS):
        yield from (FloorDiv(size + divisor - 1, divisor), FloorDiv(size, divisor))


def fit_formula(points: Sequence[Point], values: Sequence[int]) -> Formula | None:
    """A formula `scale * base + offset` that gives each point's value."""
    if len(set(values)) == 1:
        return sympy.Integer(values[0])
    for base in _bases(list(points[0])):
        samples = [formulas.substitute(base, point) for point in points]
        other = samples.index(max(samples, key=lambda sample: abs(sample - samples[0])))
        if other == 0:
            continue
        scale = (values[other] - values[0]) // (samples[other] - samples[0])
        offset = values[0] - scale * samples[0]
        if all(scale * a + offset == b for a, b in zip(samples, values, strict=True)):
            return scale * base + offset
    return None


def _give_each_size_a_source(interface: Interface, sizes: Sizes) -> None:
    """The library has to work each size out from a call's arguments."""
    tensors = [each for each in interface.inputs if isinstance(each, TensorInput)]
    integers = [each for each in interface.inputs if isinstance(each, SizeInput)]
    for name in sizes.values:
        size = formulas.symbol(name)
        dimensions = (each for tensor in tensors for each in tensor.shape)
        if any(_is_linear_in(each, size) for each in dimensions):
            continue
        equal = [each for each in integers if each.formula == size]
        if not equal:
            raise Error(
                f"no argument shows the size {name}; have the example return it as a number, or "
                "as a dimension of a tensor"
            )
        if all(each.name != name for each in equal):
            equal[0].name = name


def _is_linear_in(formula: Formula, size: Formula) -> bool:
    return bool(formula.as_coeff_Add()[1].as_coeff_Mul()[1] == size)
