"""Rewrites a program so that each Triton kernel can start before the last one has finished.

This is CUDA's programmatic dependent launch. The steps run in groups, whose members do not depend
on each other. The first of a group waits until all earlier work is done, and only then lets the
others start, so they can work at once. Each of those waits before it ends instead, so that the last
one's end is the whole group's.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from tilecache._export import formulas, kernel_forms
from tilecache._export.formulas import Point
from tilecache._export.kernel_forms import OVERLAPS, OVERLAPS_AND_SIGNALS, SIGNALS, WAITS, Form
from tilecache._export.program import Launch, Part, Program, WeightsLayout
from tilecache._export.step_groups import Dependencies, Groups

# A step that is not needed yet can run beside a long kernel, if it is put off by a few groups.
_DELAYS = (0, 1, 2)


class Schedule(NamedTuple):
    groups: Groups
    signalling: frozenset[int]  # the groups that let the next one be launched as soon as they run


class _PlannedStep(NamedTuple):
    place: int
    form: Form | None  # None leaves the kernel as it is
    is_early: bool


class Rewriter:
    def __init__(self, program: Program, weights: WeightsLayout | None) -> None:
        self._program = program
        self._sources = {
            name: part.source
            for name, part in program.parts.items()
            if part.source and kernel_forms.can_wait(part.source)
        }
        # An empty grid is not launched, and so would not wait.
        runs = functools.cache(lambda block_count: program.region.ensures(block_count > 0))
        self._launches = {
            place: head
            for place, (head, *_) in enumerate(program.steps)
            if isinstance(head, Launch) and head.part in self._sources and runs(head.block_count)
        }
        # Any other step may start early by itself, and count on the one before being the last.
        ours = {*self._launches, len(program.steps)}
        movable = {
            place
            for place, head in self._launches.items()
            if head.uses_only_arguments and place + 1 in ours
        }
        self._dependencies = Dependencies(program, weights, movable)
        self._cubins: dict[tuple[str, Form], bytes] = {}

    def can_start_early(self) -> bool:
        return any(place + 1 in self._launches for place in self._launches)

    def first_schedules(self, point: Point) -> list[Schedule]:
        """Each grouping, with signals from no group, from those of several steps, and from all."""
        singles = [[place] for place in range(len(self._program.steps))]
        schedules: list[Schedule] = []
        for groups in (singles, *(self._ordered_groups(delay, point) for delay in _DELAYS)):
            possible = frozenset[int]().union(*self.alike_signals(groups))
            of_several = frozenset(index for index in possible if len(groups[index]) > 1)
            for signalling in (frozenset[int](), of_several, possible):
                if (schedule := Schedule(groups, signalling)) not in schedules:
                    schedules.append(schedule)
        return schedules

    def _ordered_groups(self, delay: int, point: Point) -> Groups:
        """The steps that were put off go last, since they are in no hurry.

        The next kernel starts only once every block of this one has, so small grids go first.
        """

        def order(on_time: list[int], place: int) -> tuple[bool, int, int]:
            block_count = formulas.substitute(self._launches[place].block_count, point)
            return place not in on_time, int(block_count), place

        earliest = self._dependencies.earliest_groups()
        return [
            sorted(group, key=functools.partial(order, on_time)) if len(group) > 1 else group
            for on_time, group in zip(
                earliest, self._dependencies.delayed_groups(delay), strict=True
            )
        ]

    def alike_signals(self, groups: Groups) -> list[frozenset[int]]:
        """The groups that could signal, in sets that would start a launch of the same geometry."""
        alike: dict[str, set[int]] = {}
        for index, (group, following) in enumerate(itertools.pairwise(groups)):
            before, after = self._launches.get(group[-1]), self._launches.get(following[0])
            if before and after:
                alike.setdefault(after.geometry, set()).add(index)
        return list(map(frozenset, alike.values()))

    def rewrite(self, schedules: Sequence[Schedule]) -> list[Program]:
        plans = list(map(self._plan, schedules))
        wanted = {
            (self._launches[place].part, form) for plan in plans for place, form, _ in plan if form
        }
        self._cubins |= kernel_forms.assemble(wanted - self._cubins.keys(), self._sources)
        return list(map(self._make_program, plans))

    def _plan(self, schedule: Schedule) -> list[_PlannedStep]:
        plan: list[_PlannedStep] = []
        for index, group in enumerate(schedule.groups):
            for place in group:
                is_early = bool(plan) and {plan[-1].place, place} <= self._launches.keys()
                signals = place != group[-1] or index in schedule.signalling
                form: Form | None = WAITS if is_early else None
                if place != group[0]:
                    form = OVERLAPS_AND_SIGNALS if signals else OVERLAPS
                elif signals:
                    form = SIGNALS
                plan.append(_PlannedStep(place, form, is_early))
        return plan

    def _make_program(self, plan: list[_PlannedStep]) -> Program:
        steps, parts = [], dict(self._program.parts)
        for place, form, is_early in plan:
            head, *rest = self._program.steps[place]
            if form and isinstance(head, Launch):
                part = Part(self._cubins[head.part, form], parts[head.part].kernel)
                name = f"{head.part}_{form.name}"
                while parts.setdefault(name, part) != part:
                    name += "_"
                head = head._replace(part=name)
            steps.append([head, *rest, " programmatic" * is_early])
        used = {head.part if isinstance(head, Launch) else head for head, *_ in steps}
        parts = {name: part for name, part in parts.items() if name in used}
        return dataclasses.replace(self._program, steps=steps, parts=parts)
