"""Runs the function on tensors that have symbolic sizes and no data, and makes a program of it."""

from __future__ import annotations

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._dynamo.source import ConstantSource
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv, statically_known_true
from torch.nn.modules.module import register_module_forward_pre_hook
from torch.utils import _pytree as pytree

from tilecache._export import formulas, tilelang_hook, torch_hook
from tilecache._export.constraints import Guard, find_region
from tilecache._export.formulas import Point
from tilecache._export.interface import Input, Interface, NumberInput, SizeInput, TensorInput
from tilecache._export.plain_values import acting_as_plain_values
from tilecache._export.planning import plan_workspace
from tilecache._export.program import Buffer, Output, Program
from tilecache._export.recording import Number, Recording, compact_strides, evaluate_symbolically
from tilecache._export.refusals import blamed_on_user, describe, user_line
from tilecache._export.replay import CompiledFunction, Trace
from tilecache._export.unseen_work import refusing_gpu_work
from tilecache._export.weights import Weights
from tilecache._producers import Error

# Torch assumes that no symbolic size is 0 or 1, so each of those is traced as a plain number.
_LEAST_SYMBOLIC = 2


def trace(
    function: Callable[..., Any],
    interface: Interface,
    ranges: Mapping[str, range],
    point: Point,
    weights: Weights | None,
) -> Program | Trace:
    """The program for `point`, with the part of `ranges` for which it is right.

    If the function has torch operations that are no steps, it gives the bare trace, for Inductor.
    """
    recording = Recording(interface.device, point, weights)
    shapes = ShapeEnv(duck_shape=False)
    shapes.guards = _GuardList(recording)
    sizes = {name: _make_size(name, shapes, recording) for name in point}
    fake_mode = FakeTensorMode(shape_env=shapes, allow_non_fake_inputs=True)
    fake_mode.cache_enabled = False
    earlier = function.trace.recording if isinstance(function, CompiledFunction) else None

    with _modes(fake_mode, recording), refusing_gpu_work(interface.device):
        arguments = [_make_argument(spec, sizes, recording) for spec in interface.inputs]
        buffers = [
            recording.add_buffer(argument, spec.name)
            for spec, argument in zip(interface.inputs, arguments, strict=True)
            if spec and isinstance(argument, torch.Tensor)
        ]
        remedy = "; it may use only the shapes of tensors, and only pass its numbers to kernels"
        with _hooks(recording), blamed_on_user(f"tracing fails{describe(point)}", remedy):
            try:
                result = function(*arguments)
                calls = list(recording.calls)
                outputs = _take_outputs(result, interface, recording, buffers)
            finally:
                if recording.refusal:
                    raise recording.refusal
                if recording.unrecorded:
                    _check_can_compile(recording, earlier)
    written = {buffer.name for buffer in buffers if buffer.is_written}
    for spec in interface.inputs:
        if isinstance(spec, TensorInput):
            spec.is_written |= spec.name in written
    if recording.unrecorded:
        recording.calls = calls
        return Trace(recording, sizes, arguments, result)
    if not recording.steps:
        raise Error(f"the function launches nothing{describe(point)}; leave that size out")

    region = find_region(recording.guards + (earlier.guards if earlier else []), ranges, point)
    steps = recording.steps
    workspaces = plan_workspace(steps, region, _unused_name("scratch", interface))
    return Program(function, point, region, steps, recording.parts, outputs, buffers, workspaces)


def _check_can_compile(recording: Recording, earlier: Recording | None) -> None:
    """`earlier` is of the user's own function, if this recording is of what Inductor made of it."""
    operation, line = next(iter(recording.unrecorded.items()))
    remedy = "do that in a Triton or TileLang kernel, or before the call and pass the result"
    if recording.device.type != "cuda":
        raise Error(f"{line}: it runs {operation}, which export compiles only for a GPU; {remedy}")
    if earlier is None:
        return
    family = operation.rpartition(".")[0]
    lines = (at for name, at in earlier.unrecorded.items() if name.rpartition(".")[0] == family)
    if "attention" in operation:
        remedy = (
            'use attn_implementation="eager" or sdpa_kernel(SDPBackend.MATH), or an attention '
            "kernel in Triton or TileLang"
        )
    place = "".join(f"{at}: " for at in itertools.islice(lines, 1))
    raise Error(f"{place}it needs {operation}, which Inductor cannot turn into Triton; {remedy}")


class _GuardList(list[Any]):
    """Notes the user's line with each guard that torch adds."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def append(self, guard: Any) -> None:
        super().append(guard)
        condition = self._recording.exact_formula(guard.expr)
        self._recording.guards.append(Guard(condition, f"a value used at {user_line()}"))


def _make_size(name: str, shapes: ShapeEnv, recording: Recording) -> Any:
    value, ours = recording.point[name], formulas.symbol(name)
    reason = "a size of 0 or 1"
    if not recording.assume(ours >= _LEAST_SYMBOLIC, reason):
        recording.assume(ours >= 1, reason)
        return value
    source = ConstantSource(name)
    theirs = shapes.create_symbol(value, source, DimDynamic.DYNAMIC)
    recording.symbols[theirs] = ours
    return shapes.create_symintnode(theirs, hint=value, source=source)


def _make_argument(spec: Input, sizes: Mapping[str, Any], recording: Recording) -> Any:
    if spec is None:
        return None
    if isinstance(spec, NumberInput):
        return Number(spec, recording)
    if isinstance(spec, SizeInput):
        return evaluate_symbolically(spec.formula, sizes)
    shape = [evaluate_symbolically(each, sizes) for each in spec.shape]
    strides = [evaluate_symbolically(each, sizes) for each in spec.strides or []]
    strides = strides or compact_strides(shape)
    return torch.empty_strided(shape, strides, dtype=spec.dtype, device=recording.device)


@contextlib.contextmanager
def _modes(fake_mode: FakeTensorMode, recording: Recording) -> Iterator[None]:
    with fake_mode, enable_python_dispatcher(), torch.no_grad(), acting_as_plain_values(recording):
        # Otherwise `torch.tensor(0, device="cuda")` would really copy to the GPU.
        did_lift_on_host = torch._C._only_lift_cpu_tensors()
        torch._C._set_only_lift_cpu_tensors(True)
        try:
            yield
        finally:
            torch._C._set_only_lift_cpu_tensors(did_lift_on_host)


@contextlib.contextmanager
def _hooks(recording: Recording) -> Iterator[None]:
    with contextlib.ExitStack() as hooks:
        if recording.device.type == "cuda":
            # Only here, since work on the host does not need Triton to be installed.
            from tilecache._export import inductor, triton_hook

            hooks.enter_context(inductor.recording_launches(recording))
            hooks.enter_context(triton_hook.recording_launches(recording))
        if "tilelang" in sys.modules:
            hooks.enter_context(tilelang_hook.recording_calls(recording))
        if recording.weights:
            hooks.enter_context(register_module_forward_pre_hook(recording.weights.learn_names))
        hooks.enter_context(torch_hook.RecordingMode(recording))
        yield


def _unused_name(wanted: str, interface: Interface) -> str:
    """No name of the interface starts with the result."""
    while any(name.startswith(wanted) for name in interface.names):
        wanted = f"_{wanted}"
    return wanted


def _take_outputs(
    result: Any, interface: Interface, recording: Recording, buffers: list[Buffer]
) -> list[Output]:
    """Has each returned tensor lie in a compact parameter, and adds that to `buffers`."""
    outputs: list[Output] = []
    for tensor in pytree.tree_leaves(result):
        if tensor is None:
            continue
        if not isinstance(tensor, torch.Tensor):
            raise Error(f"the function returns a {type(tensor).__name__}; return only tensors")
        buffer = recording.address(tensor).buffer
        size = tensor.numel() * tensor.element_size()
        fills_buffer = statically_known_true(size == tensor.untyped_storage().nbytes())
        if buffer.name or not (fills_buffer and tensor.is_contiguous()):
            copy = tensor.clone(memory_format=torch.contiguous_format)
            buffer = recording.address(copy).buffer
        buffer.name = f"{_unused_name('output', interface)}{len(outputs)}"
        buffers.append(buffer)
        shape = [recording.formula(each, f"the shape of {buffer.name}") for each in tensor.shape]
        outputs.append(Output(buffer.name, tensor.dtype, shape))
    return outputs
