"""Sorts a program's steps into groups, whose members may run at the same time."""

from __future__ import annotations

from collections.abc import Collection

from tilecache._export.program import Address, Program, WeightsLayout

Groups = list[list[int]]  # the places of steps, with the groups in the order in which they run


def find_groups(
    program: Program, weights: WeightsLayout | None, movable: Collection[int]
) -> Groups:
    """Each step joins the first group that it can. One that is not movable keeps its place."""
    # The library keeps these apart from all else, and a write into the weights would spoil them in
    # any order. The other inputs may overlap, so they count as one piece of memory with no name.
    separate = {each.name for each in program.workspaces} | {each.name for each in program.outputs}
    if weights and not weights.parameter.is_written:
        separate.add(weights.parameter.name)

    groups: Groups = []
    first_open = 0
    readable_from: dict[str | None, int] = {}
    writable_from: dict[str | None, int] = {}
    for place, step in enumerate(program.steps):
        uses = [
            (piece.buffer.name if piece.buffer.name in separate else None, piece.is_written)
            for piece in step
            if isinstance(piece, Address)
        ]
        if place in movable:
            limits = [
                (writable_from if is_written else readable_from).get(memory, 0)
                for memory, is_written in uses
            ]
            index = max([first_open, *limits])
        else:
            index, first_open = len(groups), len(groups) + 1
        if index == len(groups):
            groups.append([])
        groups[index].append(place)
        for memory, is_written in uses:
            writable_from[memory] = max(writable_from.get(memory, 0), index + 1)
            if is_written:
                readable_from[memory] = index + 1
    return groups
