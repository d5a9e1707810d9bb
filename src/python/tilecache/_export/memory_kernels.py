"""The Triton kernels for strided fills and copies, and for arithmetic on tables of indices."""

# Triton reads the annotations of a kernel's parameters, so they must not become strings.
from typing import Any

import torch
import triton
import triton.language as tl

from tilecache._export.memory_steps import loops_over
from tilecache._export.triton_hook import AnySize

_BLOCK = 1024


def elementwise(target: torch.Tensor, operator: str, a: Any, b: Any = 0) -> None:
    """target = a OPERATOR b, where "=" takes just `a`. An operand is a tensor or an integer."""
    is_tensor = [isinstance(operand, torch.Tensor) for operand in (a, b)]
    loops = loops_over(target, a if is_tensor[0] else target, b if is_tensor[1] else target)
    lengths = tuple(AnySize(loop.length) for loop in loops)
    strides = [tuple(AnySize(loop.strides[which]) for loop in loops) for which in range(3)]
    operands = [each if isinstance(each, torch.Tensor) else AnySize(each) for each in (a, b)]
    grid = ((target.numel() + _BLOCK - 1) // _BLOCK,)
    elementwise_kernel[grid](
        target, *operands, AnySize(target.numel()), lengths, *strides, operator, *is_tensor, _BLOCK
    )


def running_sum(target: torch.Tensor, source: torch.Tensor) -> None:
    running_sum_kernel[(1,)](
        target, source, AnySize(source.shape[0]), AnySize(source.stride(0)), _BLOCK
    )


@triton.jit
def _offsets(index: tl.tensor, lengths: tl.tuple, strides: tl.tuple) -> tl.tensor:
    offsets = tl.zeros_like(index)
    for loop in tl.static_range(len(lengths) - 1):
        offsets += index % lengths[loop] * strides[loop]
        index //= lengths[loop]
    return offsets + index * strides[len(lengths) - 1]


@triton.jit
def elementwise_kernel(
    target: tl.tensor,
    a: tl.tensor,
    b: tl.tensor,
    count: tl.tensor,
    lengths: tl.tuple,
    target_strides: tl.tuple,
    a_strides: tl.tuple,
    b_strides: tl.tuple,
    OPERATOR: tl.constexpr,
    A_IS_TENSOR: tl.constexpr,
    B_IS_TENSOR: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    inside = index < count
    left = tl.load(a + _offsets(index, lengths, a_strides), inside) if A_IS_TENSOR else a
    right = tl.load(b + _offsets(index, lengths, b_strides), inside, 1) if B_IS_TENSOR else b
    if OPERATOR == "=":
        value = left
    else:
        wide = left + tl.zeros_like(index)
        if OPERATOR == "+":
            value = wide + right
        elif OPERATOR == "-":
            value = wide - right
        elif OPERATOR == "*":
            value = wide * right
        else:
            # Triton rounds towards zero, and torch rounds down.
            value = wide // right - ((wide % right != 0) & ((wide < 0) != (right < 0)))
    tl.store(target + _offsets(index, lengths, target_strides), value, inside)


@triton.jit
def running_sum_kernel(
    target: tl.tensor, source: tl.tensor, count: tl.tensor, stride: tl.tensor, BLOCK: tl.constexpr
) -> None:
    total = tl.zeros((), tl.int64)
    for start in range(0, count, BLOCK):
        index = start + tl.arange(0, BLOCK).to(tl.int64)
        values = tl.load(source + index * stride, index < count, 0).to(tl.int64)
        tl.store(target + index, total + tl.cumsum(values, 0), index < count)
        total += tl.sum(values)
