"""Lets each Triton kernel start while the one before it is still finishing.

This is CUDA's programmatic dependent launch. The kernel gets an instruction at its very start that
waits until all earlier work is done and visible, so only its launch overlaps. A kernel may also
signal at once that the next can be launched. That helps short kernels and slows long ones, so both
ways are measured.
"""

from __future__ import annotations

import dataclasses
import functools
import math
import re
import statistics
import tempfile
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch

from tilecache._export import library
from tilecache._export.comparison import POISON, same_bits
from tilecache._export.interface import Interface, TensorInput
from tilecache._export.program import Launch, Part, Program, WeightsLayout, as_kernel

_FIRST_ARCH = 90
_WAIT, _SIGNAL = "griddepcontrol.wait;", "griddepcontrol.launch_dependents;"
_ENTRY = re.compile(r"^\.visible \.entry [^{]*\{", re.MULTILINE)
_LEAST_GAIN, _MOST_LOSS = 1.02, 1.01
_ROUNDS = 41


def _can_wait(part: Part) -> bool:
    """A kernel that orders itself, or that needs the whole GPU at once, is left as it is."""
    kernel = part.triton_kernel
    return bool(
        kernel
        and kernel.metadata.target.arch >= _FIRST_ARCH
        and not (kernel.metadata.launch_cooperative_grid or kernel.metadata.launch_pdl)
        and "griddepcontrol" not in kernel.asm["ptx"]
        and len(_ENTRY.findall(kernel.asm["ptx"])) == 1
    )


def _assemble(part: Part, signals: bool) -> Part:
    from triton.compiler import make_backend

    metadata = part.triton_kernel.metadata
    start = f"\n\t{_WAIT}" + f"\n\t{_SIGNAL}" * signals
    ptx = _ENTRY.sub(lambda entry: entry[0] + start, part.triton_kernel.asm["ptx"])
    # The assembler may move a load of what it takes to be constant above the wait.
    ptx = re.sub(r"\b(ld\.global(?:\.\w+)*?)\.nc\b", r"\1", ptx)
    cubin = make_backend(metadata.target).make_cubin(ptx, {}, metadata, metadata.target.arch)
    return Part(cubin, part.kernel)


def candidates(program: Program) -> list[Program]:
    """The program with waits, and with signals too. Neither, if no kernel could start early."""
    able = {name for name, part in program.parts.items() if _can_wait(part)}
    # An empty grid is not launched, and so would not wait.
    runs = functools.cache(lambda block_count: program.region.ensures(block_count > 0))
    heads = [step[0] for step in program.steps]
    waits = [isinstance(x, Launch) and x.part in able and runs(x.block_count) for x in heads]
    # A kernel that signals must be followed by one that waits, so the last never signals.
    leads = [a and b for a, b in zip(waits, [*waits[1:], False], strict=True)]
    return [_rewrite(program, leads, may_signal) for may_signal in (False, True) if any(leads)]


def _rewrite(program: Program, leads: list[bool], may_signal: bool) -> Program:
    """`leads` says of each step whether the next is to start early."""
    steps, parts = [], dict(program.parts)
    for (head, *rest), is_leading, is_early in zip(program.steps, leads, [False, *leads], strict=False):
        signals = may_signal and is_leading
        if isinstance(head, Launch) and (is_early or signals):
            name = f"{head.part}_{'signals' if signals else 'waits'}"
            while name in program.parts:
                name += "_"
            if name not in parts:
                parts[name] = _assemble(parts[head.part], signals)
            head = head._replace(part=name)
        steps.append([head, *rest, " programmatic" * is_early])
    used = {head.part if isinstance(head, Launch) else head for head, *_ in steps}
    parts = {name: part for name, part in parts.items() if name in used}
    return dataclasses.replace(program, steps=steps, parts=parts)


def add_where_faster(
    program: Program,
    interface: Interface,
    weights: WeightsLayout | None,
    calls: Iterable[list[Any]],
) -> Program:
    """`calls` are inputs for the library, at a few sizes that the program takes."""
    programs = [program, *candidates(program)]
    if len(programs) == 1:
        return dataclasses.replace(program, early_start_speedup=1.0)
    with tempfile.TemporaryDirectory() as directory:
        for index, each in enumerate(programs):
            destination = library.Destination(directory, f"candidate{index}", library.NEW)
            library.store(destination, [as_kernel(each, interface, weights)], None)
        with library.open_cache(directory) as cache:
            times = [_time_candidates(cache, len(programs), interface, each) for each in calls]
    return pick(programs, times)


def _time_candidates(cache: Any, count: int, interface: Interface, inputs: list[Any]) -> list[float]:
    """A candidate that gives other bits than the first takes for ever."""
    specs = filter(None, interface.inputs)
    written = [
        (tensor, tensor.clone())
        for spec, tensor in zip(specs, inputs, strict=False)
        if isinstance(spec, TensorInput) and spec.is_written
    ]
    calls = [library.Call(cache, f"candidate{index}", inputs) for index in range(count)]
    device = interface.device
    outputs = [torch.empty(size, dtype=torch.uint8, device=device) for size in calls[0].output_sizes]
    workspace = torch.empty(calls[0].workspace_size, dtype=torch.uint8, device=device)
    runs = [functools.partial(call.run, outputs, workspace) for call in calls]

    def reset() -> None:
        for tensor, original in written:
            tensor.copy_(original)

    def result_of(run: Callable[[], None]) -> list[torch.Tensor]:
        reset()
        for memory in (*outputs, workspace):
            memory.fill_(POISON)
        run()
        return [each.clone() for each in outputs + [tensor for tensor, _ in written]]

    expected = result_of(runs[0])
    agrees = [all(map(same_bits, result_of(run), expected)) for run in runs[1:]]
    times = _time_as_graphs(runs, reset)
    return [time if ok else math.inf for time, ok in zip(times, [True, *agrees], strict=True)]


def _time_as_graphs(runs: Sequence[Callable[[], None]], reset: Callable[[], None]) -> list[float]:
    """The GPU's time for each, taken in turns. `reset` comes before every run."""
    graphs = [torch.cuda.CUDAGraph() for _ in runs]
    for graph, run in zip(graphs, runs, strict=True):
        with torch.cuda.graph(graph):
            run()
    events: list[list[Any]] = [[] for _ in runs]
    for _ in range(_ROUNDS):
        for graph, own in zip(graphs, events, strict=True):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            reset()
            torch.cuda._sleep(200_000)  # so that the GPU never waits for the host
            start.record()
            graph.replay()
            end.record()
            own.append((start, end))
    torch.cuda.synchronize()
    return [statistics.median(start.elapsed_time(end) for start, end in own) for own in events]


def pick(programs: Sequence[Program], times: Sequence[Sequence[float]]) -> Program:
    """`times` has a row for each size, with a time for each program. The first is the plain one."""
    best, best_speedup = programs[0], 1.0
    for index, program in enumerate(programs):
        speedups = [row[0] / row[index] for row in times]
        if speedups and min(speedups) * _MOST_LOSS >= 1:
            speedup = statistics.geometric_mean(speedups)
            if speedup >= max(_LEAST_GAIN, best_speedup):
                best, best_speedup = program, speedup
    return dataclasses.replace(best, early_start_speedup=best_speedup)
