"""Finds the arguments through which a Triton kernel may store, from its IR.

The IR has one operation on each line, and indents those that a loop or a branch holds.
"""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field

_NAME = r"%[\w$.-]+(?:#\d+)?"
_OPERATION = re.compile(r'(?P<indent> *)(?:(?P<results>%[^=]+) = )?"?(?P<name>[\w.^]+)(?P<rest>.*)')
_STORES = re.compile(
    r"tt\.(store|atomic_\w+|descriptor_(store|reduce|scatter))"
    r"|ttng\.async_tma_(copy_local_to_global|reduce|scatter)"
)
_CALLS = re.compile(r"tt\.call|ttg\.warp_specialize")
_LOADS = re.compile(r"tt\.(load|descriptor_(load|gather))")
# An integer as an address, an address in memory, and assembly that is impure or takes an address.
_SIGNS_OF_OTHER_MEMORY = ("tt.int_to_ptr", "ptr<!tt.ptr", "pure = false", "[$", "[ $")


@dataclass(eq=False)
class _Value:
    sources: list[_Value] = field(default_factory=list)  # that it may have been computed from


@dataclass
class _Holder:
    """An operation that holds others. Their last line hands values on, by position."""

    results: list[_Value]
    carried: list[_Value]


@functools.lru_cache(maxsize=1024)
def makes_addresses(ir: str) -> bool:
    """Whether it may reach memory that none of its arguments points to."""
    return any(sign in ir for sign in _SIGNS_OF_OTHER_MEMORY)


@functools.lru_cache(maxsize=1024)
def stored_arguments(ir: str) -> frozenset[int]:
    """Their positions. One that goes to a function or to impure assembly counts too."""
    header, *lines = re.split(r"\n *tt\.func ", ir.partition("tt.func public ")[2])[0].splitlines()
    reader = _Reader()
    arguments = reader.define(re.findall(f"({_NAME}): ", header))
    for line in filter(None, map(_OPERATION.fullmatch, lines)):
        reader.read(len(line["indent"]), line["results"] or "", line["name"], line["rest"])
    reached, waiting = set(), reader.targets
    while waiting:
        value = waiting.pop()
        waiting += [] if value in reached else value.sources
        reached.add(value)
    return frozenset(place for place, value in enumerate(arguments) if value in reached)


class _Reader:
    def __init__(self) -> None:
        self.targets: list[_Value] = []  # the addresses of the stores
        self._values: dict[str, _Value] = {}  # a later one of the same name replaces it
        self._holders: dict[int, _Holder] = {}  # the latest at each indentation
        self._jumps = _Value()  # all that any jump passes to a block

    def define(self, names: list[str], values: list[_Value] | None = None) -> list[_Value]:
        values = values or [_Value() for _ in names]
        self._values.update(zip(names, values, strict=False))
        return values

    def _find(self, text: str) -> list[_Value]:
        return [self._values.get(name) or _Value() for name in re.findall(_NAME, text)]

    def read(self, indent: int, spelled_results: str, operation: str, rest: str) -> None:
        names = _result_names(spelled_results)
        operands = self._find(rest)
        if operation.startswith("^"):
            self._start_block(indent, re.findall(_NAME, rest))
        elif operation.startswith("cf."):
            self._jumps.sources += operands
        elif operation == "scf.yield":
            holder = self._holders[indent - 2]
            _hand_on(operands, holder.carried or holder.results)
        elif operation == "scf.condition":
            _hand_on(operands[1:], self._holders[indent - 2].results)
        elif operation.startswith("scf."):
            self._start_holder(indent, names, operation, rest)
        elif _STORES.fullmatch(operation):
            # An address that is itself stored may be loaded and written through.
            self.targets += operands[:2]
            self.define(names)
        else:
            if _CALLS.fullmatch(operation) or "pure = false" in rest:
                self.targets += operands
            sources = [] if _LOADS.fullmatch(operation) else operands
            self.define(names, [_Value(sources) for _ in names])
            self._holders.pop(indent, None)

    def _start_holder(self, indent: int, names: list[str], operation: str, rest: str) -> None:
        pairs = re.findall(f"({_NAME}) = ({_NAME})", rest)
        carried = self.define(
            [name for name, _ in pairs], [_Value(self._find(x)) for _, x in pairs]
        )
        if operation == "scf.for":
            # The first pair is the counter, and the results are the last carried values.
            self._holders[indent] = _Holder(self.define(names, carried[1:]), carried[1:])
        else:
            self._holders[indent] = _Holder(self.define(names), carried)

    def _start_block(self, indent: int, names: list[str]) -> None:
        """The body of a `while` gets what its condition passes, and any other what jumps do."""
        holder = self._holders.get(indent)
        self.define(names, holder.results if holder else [_Value([self._jumps]) for _ in names])


def _result_names(spelled: str) -> list[str]:
    """`%a:2` stands for `%a#0` and `%a#1`."""
    names = []
    for name, count in re.findall(rf"({_NAME})(?::(\d+))?", spelled):
        names += [f"{name}#{index}" for index in range(int(count))] if count else [name]
    return names


def _hand_on(values: list[_Value], receivers: list[_Value]) -> None:
    for value, receiver in zip(values, receivers, strict=False):
        receiver.sources.append(value)
