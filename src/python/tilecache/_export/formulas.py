"""Formulas over the symbolic sizes: their text in a signature, and their values."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import sympy
import torch

Formula = Any  # a sympy expression or relation over the symbols that `symbol` makes
Point = dict[str, int]  # a value for each size

_SUM, _PRODUCT, _ATOM = range(3)
_DIVISIONS = {"FloorDiv": "//", "CleanDiv": "//", "Mod": "%", "PythonMod": "%"}
_RELATIONS = {"==", "!=", "<", "<=", ">", ">="}


class Inexpressible(Exception):
    """The library's expressions cannot say `part`, or we cannot evaluate it."""

    def __init__(self, part: Formula) -> None:
        self.part = part


def symbol(name: str) -> Formula:
    return sympy.Symbol(name, integer=True, nonnegative=True)


def names_in(formula: Formula) -> list[str]:
    return sorted(each.name for each in formula.free_symbols)


def substitute(formula: Formula, point: Mapping[str, int]) -> Formula:
    values = {symbol(name): sympy.Integer(value) for name, value in point.items()}
    return sympy.sympify(formula).xreplace(values)


def to_text(formula: Formula) -> str:
    """In the language of signatures. Raises Inexpressible."""
    formula = sympy.sympify(formula)
    if getattr(formula, "rel_op", None) in _RELATIONS:
        return f"{to_text(formula.lhs)} {formula.rel_op} {to_text(formula.rhs)}"
    return _print(formula)[0]


def is_expressible(formula: Formula) -> bool:
    try:
        to_text(formula)
    except Inexpressible:
        return False
    return True


def _operand(formula: Formula, least_level: int) -> str:
    text, level = _print(formula)
    return text if level >= least_level else f"({text})"


def _print(formula: Formula) -> tuple[str, int]:
    """Also gives how tightly the text binds."""
    kind, args = type(formula).__name__, formula.args
    if formula.is_Integer or formula.is_Symbol:
        return str(formula), _SUM if formula.is_negative else _ATOM
    if formula.is_Add:
        first, *rest = sorted(formula.as_ordered_terms(), key=_is_subtracted)
        terms = [
            f"- {_operand(-term, _PRODUCT)}" if _is_subtracted(term) else f"+ {_print(term)[0]}"
            for term in rest
        ]
        return " ".join([_print(first)[0], *terms]), _SUM
    if formula.is_Mul and formula.as_coeff_Mul()[0].is_Integer:
        return " * ".join(_operand(arg, _ATOM) for arg in args), _PRODUCT
    if kind in ("Pow", "PowByNatural") and args[1].is_Integer and 0 < args[1] <= 4:
        return " * ".join([_operand(args[0], _ATOM)] * int(args[1])), _PRODUCT
    if kind in _DIVISIONS:
        left, right = _operand(args[0], _PRODUCT), _operand(args[1], _ATOM)
        return f"{left} {_DIVISIONS[kind]} {right}", _PRODUCT
    if kind == "CeilToInt" and type(args[0]).__name__ == "IntTrueDiv":
        return f"ceildiv({', '.join(map(to_text, args[0].args))})", _ATOM
    if kind in ("Min", "Max"):
        return functools.reduce(lambda a, b: f"{kind.lower()}({a}, {b})", map(to_text, args)), _ATOM
    raise Inexpressible(formula)


def _is_subtracted(term: Formula) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def _each_pair(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *values: functools.reduce(function, values)


def _nonzero(divisor: torch.Tensor) -> torch.Tensor:
    """Where a divisor is 0, the guard that Python passed before dividing is false anyway."""
    return divisor + (divisor == 0)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "Add": _each_pair(operator.add),
    "Mul": _each_pair(operator.mul),
    "Min": _each_pair(torch.minimum),
    "Max": _each_pair(torch.maximum),
    "And": _each_pair(operator.and_),
    "Or": _each_pair(operator.or_),
    "Not": operator.invert,
    "Abs": torch.abs,
    "Equality": operator.eq,
    "Unequality": operator.ne,
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
    "BitwiseFn_bitwise_and": operator.and_,
    "BitwiseFn_bitwise_or": operator.or_,
    "PowByNatural": operator.pow,
    "Pow": lambda a, b: a**b if bool((b >= 0).all()) else a.double() ** b,
    "ToFloat": lambda a: a.double(),
    "CeilToInt": lambda a: a.ceil().long(),
    "FloorToInt": lambda a: a.floor().long(),
    "TruncToInt": lambda a: a.long(),
    "OpaqueUnaryFn_log2": lambda a: a.double().log2(),
    **dict.fromkeys(("FloorDiv", "CleanDiv"), lambda a, b: a // _nonzero(b)),
    **dict.fromkeys(("Mod", "PythonMod"), lambda a, b: a % _nonzero(b)),
    **dict.fromkeys(("IntTrueDiv", "FloatTrueDiv"), lambda a, b: a.double() / b),
}


def evaluate(formula: Formula, values: Mapping[str, torch.Tensor]) -> torch.Tensor:
    """At many points at once, since the values broadcast. Raises Inexpressible."""

    @functools.cache
    def value_of(part: Formula) -> torch.Tensor:
        if part.is_Symbol:
            return values[part.name]
        if part.is_Integer or part in (sympy.true, sympy.false):
            return torch.tensor(int(part) if part.is_Integer else bool(part), device="cpu")
        if part.is_Number:
            return torch.tensor(float(part), dtype=torch.float64, device="cpu")
        if type(part).__name__ not in _OPERATIONS:
            raise Inexpressible(part)
        result: torch.Tensor = _OPERATIONS[type(part).__name__](*map(value_of, part.args))
        return result

    return value_of(formula)
