"""Sorts a program's steps into groups, whose members may run at the same time."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from tilecache._export.program import Address, Program, WeightsLayout

Groups = list[list[int]]  # the places of steps, with the groups in the order in which they run


class Dependencies:
    """A step that is not movable keeps its place, in a group of its own."""

    def __init__(
        self, program: Program, weights: WeightsLayout | None, movable: Collection[int]
    ) -> None:
        # The library keeps these apart from all else, and a write into the weights would spoil them
        # in any order. The other inputs may overlap, so they count as one piece with no name.
        separate = {x.name for x in program.workspaces} | {x.name for x in program.outputs}
        if weights and not weights.parameter.is_written:
            separate.add(weights.parameter.name)
        self._movable = movable
        self._uses = [
            [
                (piece.buffer.name if piece.buffer.name in separate else None, piece.is_written)
                for piece in step
                if isinstance(piece, Address)
            ]
            for step in program.steps
        ]

    def earliest_groups(self) -> Groups:
        return self._join_first_groups((place, 0) for place in range(len(self._uses)))

    def delayed_groups(self, delay: int) -> Groups:
        """Each step comes up to `delay` groups after its earliest, as far as that adds no group.

        Two steps conflict in either order, so the latest groups are the first ones seen from the
        end. The longest chain of steps cannot move, and so keeps every group in use.
        """
        earliest = self.earliest_groups()
        backwards = [
            (place, distance_from_end - delay)
            for distance_from_end, group in enumerate(reversed(earliest))
            for place in group
        ]
        return self._join_first_groups(backwards)[::-1]

    def _join_first_groups(self, steps: Iterable[tuple[int, int]]) -> Groups:
        """Takes each step's place, and the least group for it, which at most opens the next."""
        groups: Groups = []
        first_open = 0
        readable_from: dict[str | None, int] = {}
        writable_from: dict[str | None, int] = {}
        for place, least in steps:
            if place in self._movable:
                limits = [
                    (writable_from if is_written else readable_from).get(memory, 0)
                    for memory, is_written in self._uses[place]
                ]
                index = max([first_open, least, *limits])
            else:
                index, first_open = len(groups), len(groups) + 1
            if index == len(groups):
                groups.append([])
            groups[index].append(place)
            for memory, is_written in self._uses[place]:
                writable_from[memory] = max(writable_from.get(memory, 0), index + 1)
                if is_written:
                    readable_from[memory] = index + 1
        return groups
