"""Finds the parameters to which a TileLang kernel may store, from its source."""

from __future__ import annotations

import sys
from typing import Any

# For each way to pass memory to an operation: which argument it is, and which the kind of access.
_ACCESSES = {"region": (0, 1), "access_ptr": (0, 2), "tvm_access_ptr": (1, 4)}
_WRITE = 2


def stored_parameters(function: Any) -> list[int]:
    """Their positions. One whose bare address is taken counts too."""
    if function is None:
        return []
    tvm = sys.modules["tilelang"].tvm
    ir = getattr(tvm, "tirx", None) or tvm.tir
    stored = set()

    def memory_in(operand: Any) -> Any:
        return operand.buffer.data if isinstance(operand, ir.BufferLoad) else operand

    def visit_call(name: str, arguments: Any) -> None:
        if name in _ACCESSES:
            memory, mask = (arguments[place] for place in _ACCESSES[name])
            if int(mask) & _WRITE:
                stored.add(memory_in(memory))
        elif name == "address_of":
            stored.add(memory_in(arguments[0]))
        else:
            stored.update(each for each in arguments if isinstance(each, ir.Var))

    def visit(node: Any) -> None:
        if isinstance(node, ir.BufferStore):
            stored.add(node.buffer.data)
        elif isinstance(node, ir.Call):
            visit_call(node.op.name.rpartition(".")[2], node.args)
        # A block comes after its body, so the stores to its views are known.
        for view in getattr(node, "match_buffers", []):
            if view.buffer.data in stored:
                stored.add(view.source.buffer.data)

    ir.stmt_functor.post_order_visit(function.body, visit)
    buffers = (function.buffer_map.get(param) for param in function.params)
    return [index for index, each in enumerate(buffers) if each is not None and each.data in stored]
