"""Makes the calls of a trace again, with Inductor's kernels in place of its torch operations.

The calls are cut into segments at each launch of the function's own. A segment that computes
anything is compiled, and any other call is simply repeated.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.utils import _pytree as pytree
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis

from tilecache._export.interface import Interface
from tilecache._export.recording import SYMBOLIC, Call, Number, Recording
from tilecache._export.torch_hook import ALLOCATIONS


class Trace(NamedTuple):
    recording: Recording
    sizes: Mapping[str, Any]  # torch's symbolic integer for each, or a plain one
    arguments: Sequence[Any]
    result: Any

    def outline(self) -> list[str]:
        """A line for each call. Two traces that do the same work give the same lines."""

        def summarise(value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                real = self.recording.captured.get(value._cdata, value)
                is_real = not isinstance(real, FakeTensor) and real.device == self.recording.device
                return (list(value.shape), real.untyped_storage()._cdata if is_real else None)
            return value.spec.name if isinstance(value, Number) else value

        return [
            f"{call.function}{_map_values(summarise, (call.arguments, call.keywords))}"
            for call in self.recording.calls
        ]


def _map_values(function: Callable[[Any], Any], tree: Any) -> Any:
    """Also goes into Triton's tensor descriptors, which are data classes."""

    def map_leaf(leaf: Any) -> Any:
        if not dataclasses.is_dataclass(leaf) or isinstance(leaf, type):
            return function(leaf)
        return dataclasses.replace(leaf, **_map_values(function, vars(leaf)))

    return pytree.tree_map(map_leaf, tree)


def _traced_tensors(tree: Any) -> dict[int, torch.Tensor]:
    """By their identities, in the order of their first appearance."""
    found: dict[int, torch.Tensor] = {}

    def note(value: Any) -> Any:
        return found.setdefault(value._cdata, value) if isinstance(value, FakeTensor) else value

    _map_values(note, tree)
    return found


class _Values:
    """What stands, in one run, for each tensor, size and number of the trace."""

    def __init__(self, sizes: Mapping[Any, Any], tensors: dict[int, Any]) -> None:
        self.sizes = dict(sizes)  # by torch's symbol
        self.tensors = tensors
        self.numbers: dict[str, Any] = {}

    def substitute(self, tree: Any) -> Any:
        return _map_values(self._value_of, tree)

    def _value_of(self, traced: Any) -> Any:
        if isinstance(traced, FakeTensor):
            return self.tensors[traced._cdata]
        if isinstance(traced, SYMBOLIC):
            return sympy_interp(PythonReferenceAnalysis, self.sizes, traced.node.expr)
        return self.numbers[traced.spec.name] if isinstance(traced, Number) else traced

    def repeat(self, call: Call) -> None:
        arguments, keywords = self.substitute((call.arguments, call.keywords))
        results = pytree.tree_leaves(call.function(*arguments, **keywords))
        for traced, result in zip(pytree.tree_leaves(call.result), results, strict=False):
            if isinstance(traced, FakeTensor):
                self.tensors[traced._cdata] = result


def _computes(call: Call) -> bool:
    operation: Any = call.function
    return not (
        call.is_launch or operation.is_view or operation.overloadpacket.__name__ in ALLOCATIONS
    )


def _compile_segment(calls: list[Call], used_later: set[int], sizes: dict[Any, Any]) -> Call:
    """One call that takes the sizes and the earlier tensors, and returns those needed later."""
    from tilecache._export import inductor  # It is slow to import, and the host needs none of it.

    inputs: dict[int, torch.Tensor] = {}
    made: dict[int, torch.Tensor] = {}
    for call in calls:
        used = _traced_tensors((call.arguments, call.keywords))
        inputs |= {key: tensor for key, tensor in used.items() if key not in made}
        made |= {key: x for key, x in _traced_tensors(call.result).items() if key not in inputs}
    outputs = [tensor for key, tensor in made.items() if key in used_later]

    def segment(*arguments: Any) -> Any:
        tensors = dict(zip(inputs, arguments[len(sizes) :], strict=True))
        values = _Values(dict(zip(sizes, arguments, strict=False)), tensors)
        for call in calls:
            values.repeat(call)
        return values.substitute(outputs)

    examples = (*sizes.values(), *inputs.values())
    return Call(inductor.compile_function(segment, examples), examples, {}, outputs)


class CompiledFunction:
    """Takes the function's arguments, for any sizes that pass the trace's guards."""

    def __init__(self, trace: Trace, interface: Interface) -> None:
        self.trace = trace
        self._interface = interface
        symbolic = {name: x for name, x in trace.sizes.items() if isinstance(x, torch.SymInt)}
        self._symbols = {name: size.node._expr for name, size in symbolic.items()}
        # A guard may have fixed a size, which is then a number everywhere.
        sizes = {x.node.expr: x for x in symbolic.values() if x.node.expr == x.node._expr}

        groups = itertools.groupby(trace.recording.calls, lambda call: call.is_launch)
        segments = [list(calls) for _, calls in groups]
        used_later = set(_traced_tensors(trace.result))
        self._calls: list[Call] = []
        for calls in reversed(segments):
            if any(map(_computes, calls)):
                calls = [_compile_segment(calls, used_later, sizes)]
            self._calls[:0] = calls
            used_later |= set(_traced_tensors([(each.arguments, each.keywords) for each in calls]))

    def __call__(self, *arguments: Any) -> Any:
        sizes = self._interface.sizes_of(arguments)
        values = _Values(
            {symbol: sizes[name] for name, symbol in self._symbols.items()},
            dict(self.trace.recording.captured),
        )
        for traced, argument in zip(self.trace.arguments, arguments, strict=True):
            if isinstance(traced, FakeTensor):
                values.tensors[traced._cdata] = argument
            elif isinstance(traced, Number):
                values.numbers[traced.spec.name] = argument
        for call in self._calls:
            values.repeat(call)
        return values.substitute(self.trace.result)
