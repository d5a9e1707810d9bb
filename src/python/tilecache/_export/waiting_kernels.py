"""Rewrites a program so that each Triton kernel can start before the last one has finished.

This is CUDA's programmatic dependent launch. A kernel that starts early waits at once until all
earlier work is done, so only its launch overlaps. One that needs nothing from the steps before it
may instead do its work first, and wait before it ends.
"""

from __future__ import annotations

import dataclasses
import functools

from tilecache._export import kernel_forms
from tilecache._export.interface import Interface, TensorInput
from tilecache._export.kernel_forms import OVERLAPS, SIGNALS, WAITS, Form
from tilecache._export.program import Address, Buffer, Launch, Part, Program

_Plan = list[Form | None]  # for each step


def candidates(program: Program, interface: Interface) -> list[Program]:
    """From the most cautious to the boldest. There are none if no kernel could start early."""
    sources = {name: part.source for name, part in program.parts.items() if part.source}
    sources = {name: source for name, source in sources.items() if kernel_forms.can_wait(source)}
    # An empty grid is not launched, and so would not wait.
    runs = functools.cache(lambda block_count: program.region.ensures(block_count > 0))
    heads = [step[0] for step in program.steps]
    waits = [isinstance(x, Launch) and x.part in sources and runs(x.block_count) for x in heads]
    # A kernel that signals must be followed by one that waits, so the last never signals.
    leads = [a and b for a, b in zip(waits, [*waits[1:], False], strict=True)]
    if not any(leads):
        return []
    is_early = [False, *leads[:-1]]
    plans: list[_Plan] = [[WAITS if each else None for each in is_early]]
    plans.append([SIGNALS if lead else form for lead, form in zip(leads, plans[0], strict=True)])
    plans.append(_add_overlaps(program, interface, plans[-1], is_early))
    plans = [plan for index, plan in enumerate(plans) if plan not in plans[:index]]
    wanted = {
        (head.part, form)
        for plan in plans
        for head, form in zip(heads, plan, strict=True)
        if form and isinstance(head, Launch)
    }
    cubins = kernel_forms.assemble(wanted, sources)
    return [_rewrite(program, plan, is_early, cubins) for plan in plans]


def _add_overlaps(
    program: Program, interface: Interface, forms: _Plan, is_early: list[bool]
) -> _Plan:
    """Only a wait makes earlier writes visible, so such a kernel must not read any at all."""
    inputs = [each for each in interface.inputs if isinstance(each, TensorInput)]
    written: set[str | None] = {each.name for each in inputs if each.is_written}
    own = {each.name for each in program.workspaces} | {each.name for each in program.outputs}
    forms = list(forms)
    seen: set[Buffer] = set()
    running: set[str | None] = set()  # the parameters of the kernels that may not have finished
    for index, step in enumerate(program.steps):
        buffers = {piece.buffer for piece in step if isinstance(piece, Address)}
        used = {each.name for each in buffers}
        is_new = not any(each.name in own for each in buffers & seen) and not used & running & own
        seen |= buffers
        written |= {each.name for each in buffers if each.is_written} - own
        # The caller's inputs may overlap each other, so a write to one may change any.
        inputs_stand = used <= own or not any(each.name in written for each in seen)
        if forms[index] is SIGNALS and is_early[index] and is_new and inputs_stand:
            forms[index] = OVERLAPS
            running |= used
        else:
            running = used
    return forms


def _rewrite(
    program: Program, plan: _Plan, is_early: list[bool], cubins: dict[tuple[str, Form], bytes]
) -> Program:
    steps, parts = [], dict(program.parts)
    for (head, *rest), form, starts_early in zip(program.steps, plan, is_early, strict=True):
        if form and isinstance(head, Launch):
            part = Part(cubins[head.part, form], parts[head.part].kernel)
            name = f"{head.part}_{form.name}"
            while parts.setdefault(name, part) != part:
                name += "_"
            head = head._replace(part=name)
        steps.append([head, *rest, " programmatic" * starts_early])
    used = {head.part if isinstance(head, Launch) else head for head, *_ in steps}
    parts = {name: part for name, part in parts.items() if name in used}
    return dataclasses.replace(program, steps=steps, parts=parts)
