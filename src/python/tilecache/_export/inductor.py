"""Has Inductor turn torch operations into Triton kernels, and records the launches of those.

What Inductor writes is a Python function that allocates, views and launches. So it is traced like
any other, once the few helpers that it takes from C have been replaced.
"""

from __future__ import annotations

import contextlib
import functools
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn
from unittest import mock

import sympy
import torch
from torch._inductor import compile_fx, config, inductor_prims
from torch._inductor.codecache import PyCodeCache
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import statically_known_true

from tilecache._export.program import TritonSource
from tilecache._export.recording import Recording, compact_strides
from tilecache._export.triton_hook import record_launch

_TIMES_FUSIONS = "benchmark_template_fusion"
if not hasattr(config, _TIMES_FUSIONS):
    _TIMES_FUSIONS = "benchmark_epilogue_fusion"  # as older releases call it

_OPTIONS = {
    # Products and convolutions would otherwise go to cuBLAS and cuDNN, as would fused patterns.
    "max_autotune_gemm": True,
    "max_autotune_gemm_backends": "TRITON",
    "max_autotune_conv_backends": "TRITON",
    "triton.num_decompose_k_splits": 0,
    "pattern_matcher": False,
    "allow_buffer_reuse": False,  # which would hide that two kernels are independent
    _TIMES_FUSIONS: False,  # which would compile each product many times more
    "emulate_precision_casts": True,  # so that it rounds where eager PyTorch does
    "triton.descriptive_names": False,  # which would overfill the launch description of a model
    "use_static_cuda_launcher": False,  # which does not keep the cubin
    "fx_graph_cache": False,  # so that every assumption is made, and noted, in this trace
    "triton.cudagraphs": False,
    "cpp_wrapper": False,
    "autotune_num_choices_displayed": 0,
    "max_autotune_report_choices_stats": False,
}
_ALIGNMENT = 16


def _multiply_one_row(a: torch.Tensor, b: torch.Tensor) -> Any:
    """As a sum it is quicker than in tiles of 16 rows, and fuses with the work around it."""
    if not statically_known_true(a.shape[-2] == 1) or not a.is_floating_point():
        return NotImplemented
    # Otherwise the work that makes the row would be done again for each column.
    a = inductor_prims.force_stride_order(a, compact_strides(list(a.shape)))
    wide = torch.promote_types(a.dtype, torch.float32)
    return (a.to(wide).unsqueeze(-1) * b.to(wide).unsqueeze(-3)).sum(-2).to(a.dtype)


_DECOMPOSITIONS = dict.fromkeys(
    (torch.ops.aten.mm.default, torch.ops.aten.bmm.default), _multiply_one_row
)


def compile_function(function: Callable[..., Any], examples: Sequence[Any]) -> Callable[..., Any]:
    """The examples have no data. What Inductor assumes of their sizes becomes a guard."""

    def compile_graph(*arguments: Any, **keywords: Any) -> Any:
        compiled: Any = compile_fx.compile_fx_inner(*arguments, **keywords)
        for module in PyCodeCache.modules:
            if module.key == getattr(compiled, "cache_key", None):
                _replace_helpers(vars(module))
        return compiled

    with torch.no_grad(), torch._functorch.config.patch(enable_autograd_cache=False):
        graph = make_fx(function, _DECOMPOSITIONS, "symbolic", _allow_non_fake_inputs=True)(
            *examples
        )
        compiled: Any = compile_fx.compile_fx(graph, examples, compile_graph, dict(_OPTIONS))
    return lambda *arguments: compiled(*arguments)


def _allocate(shape: Any, strides: Any, dtype: torch.dtype) -> torch.Tensor:
    return torch.empty_strided(shape, strides, dtype=dtype, device="cuda")


def _view(tensor: torch.Tensor, shape: Any, strides: Any, offset: Any = 0) -> torch.Tensor:
    return tensor.as_strided(shape, strides, tensor.storage_offset() + offset)


def _check_layout(tensor: torch.Tensor, shape: Any, strides: Any, *_: Any) -> None:
    for axis, (size, stride) in enumerate(zip(shape, strides, strict=True)):
        if tensor.shape[axis] != size or not ((size <= 1) | (tensor.stride(axis) == stride)):
            raise ValueError(f"Inductor compiled for the shape {shape} and the strides {strides}")


def _check_layouts(tensors: Any, shapes: Any, strides: Any, *_: Any) -> None:
    for each in zip(tensors, shapes, strides, strict=True):
        _check_layout(*each)


def _align(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.storage_offset() * tensor.element_size() % _ALIGNMENT == 0:
        return tensor
    return compile_fx.clone_preserve_strides(tensor)


_HELPERS = {
    "empty_strided_cuda": _allocate,
    "reinterpret_tensor": _view,
    "assert_size_stride": _check_layout,
    "assert_size_stride_grouped": _check_layouts,
    "assert_alignment": lambda *_: None,  # Each launch is held to its own kernel's alignment.
    "copy_if_misaligned": _align,
}


def _replace_helpers(scope: dict[str, Any]) -> None:
    """A helper in C would abort the process if it were given a symbolic size."""

    def refuse(name: str, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError(f"export does not know Inductor's {name}")

    for name, value in scope.items():
        if (
            isinstance(value, types.BuiltinFunctionType)
            and value.__self__ is torch._C._dynamo.guards
        ):
            scope[name] = functools.partial(refuse, name)
    scope.update(_HELPERS)


@contextlib.contextmanager
def recording_launches(recording: Recording) -> Iterator[None]:
    def run(tuner: Any, *arguments: Any, stream: Any, **keywords: Any) -> None:
        (launcher,) = tuner.launchers  # A real run has picked the fastest.
        kernel = launcher.__globals__["bin"]
        names = list(kernel.src.signature)
        place = f"of Inductor's {kernel.metadata.name}"

        def record(*launch: Any) -> None:
            """Takes what Triton's own launcher does: first the grid, and last the arguments."""
            values = launch[-len(names) :]
            for (index,), attributes in kernel.src.attrs.items():
                if attributes and isinstance(values[index], torch.Tensor):
                    _require_alignment(recording, values[index], place)
            source = TritonSource(kernel, is_inductors=True)
            record_launch(
                recording, source, launch[:3], dict(zip(names, values, strict=True)), place
            )

        scope = launcher.__globals__ | {"runner": record}
        types.FunctionType(launcher.__code__, scope)(*arguments, stream=stream, **keywords)

    with mock.patch.object(CachingAutotuner, "run", run):
        yield


def _require_alignment(recording: Recording, tensor: torch.Tensor, place: str) -> None:
    offset = recording.address(tensor).offset
    if not recording.assume(sympy.Eq(offset % _ALIGNMENT, 0), f"the alignment {place}"):
        recording.refuse(f"a tensor {place} is not aligned to 16 bytes; make a copy of it first")
