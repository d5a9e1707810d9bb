"""The Triton kernels of the tests, and the calls for which each is compiled."""

from dataclasses import dataclass, field

import torch
import triton
import triton.language as tl

from cases import Case, exactly, given, roughly, small_integers

RELEASE = tuple(int(part) for part in triton.__version__.split(".")[:2])
GRID_SYMBOLS = ("grid_x", "grid_y", "grid_z")


@triton.jit
def add(x, y, total, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < n
    tl.store(total + index, tl.load(x + index, inside) + tl.load(y + index, inside), inside)


@triton.jit
def softmax(x, y, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    index = tl.program_id(0) * columns + column
    row = tl.load(x + index, column < columns, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(y + index, weights / tl.sum(weights), column < columns)


@triton.jit
def matmul(a, b, c, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        left = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total.to(tl.float16), (rows < m) & (columns < n))


@triton.jit
def strided_copy(x, y, n, x_step, y_step):
    index = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(y + index * y_step, tl.load(x + index * x_step, index < n), index < n)


@triton.jit
def affine(x, y, bias, scale, negate, shift, n):
    index = tl.program_id(0) * 128 + tl.arange(0, 128)
    value = tl.load(x + index, index < n).to(tl.float32) * scale + shift.to(tl.float32)
    if bias is not None:
        value += tl.load(bias)
    tl.store(y + index, tl.where(negate, -value, value), index < n)


@triton.jit
def host_descriptors(a, b, c, k, TILE: tl.constexpr):
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        total = tl.dot(a.load([row, start]), b.load([start, column]), total)
    c.store([row, column], total.to(tl.float16))


@triton.jit
def device_descriptors(x, y, m, n, TILE: tl.constexpr):
    source = tl.make_tensor_descriptor(x, [m, n], [n, 1], [TILE, TILE])
    target = tl.make_tensor_descriptor(y, [n, m], [m, 1], [TILE, TILE])
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    target.store([column, row], source.load([row, column]).T)


@triton.jit
def fill(places, value):
    tl.store(places[0] + tl.program_id(0), value)
    tl.store(places[1] + tl.program_id(0), value)


@dataclass
class Call:
    kernel: triton.JITFunction
    arguments: tuple  # as Triton takes them
    grid: tuple
    args: list  # as a case has them
    refinement: str
    grid_text: str
    options: dict = field(default_factory=dict)

    def cases(self):
        extents = (*self.grid, 1, 1)
        yield Case(self.args, None, symbols=dict(zip(GRID_SYMBOLS, extents, strict=False)))
        if RELEASE >= (3, 5):  # refinements use names, which older releases do not record
            yield Case(self.args, self.refinement, self.grid_text)


def add_call(n, offset):
    x, y = small_integers(torch.float32, n + offset)[offset:], small_integers(torch.float32, n)
    return Call(
        add,
        (x, y, torch.empty(n), n, 1024),
        (triton.cdiv(n, 1024),),
        [given(x), given(y), exactly(x + y), n],
        "x: f32[n], y: f32[n], out total: f32[n]",
        "ceildiv(n, 1024)",
    )


def softmax_call():
    x = torch.randn(37, 1000)
    return Call(
        softmax,
        (x, torch.empty_like(x), 1000, 1024),
        (37,),
        [given(x), roughly(x.double().softmax(1), torch.float32, 0, 1e-5), 1000],
        "x: f32[rows, columns], out y: f32[rows, columns] where columns <= 1024",
        "rows",
        {"num_warps": 8},
    )


def product(m, n, k):
    a, b = small_integers(torch.float16, m, k), small_integers(torch.float16, k, n)
    return a, b, (a.float() @ b.float()).half()


def matmul_call(**options):
    m, n, k = 300, 400, 208
    a, b, c = product(m, n, k)
    return Call(
        matmul,
        (a, b, torch.empty_like(c), m, n, k, 128, 64),
        (3, 4),
        [given(a), given(b), exactly(c), m, n, k],
        "a: f16[m, k], b: f16[k, n], out c: f16[m, n]",
        "ceildiv(m, 128), ceildiv(n, 128)",
        options,
    )


def copy_call(x_step, y_step):
    """A step of 1 is dropped. A step of 0 fills, or writes the same value to the same place."""
    x = torch.full((200 if x_step else 1,), 7.0)
    y = torch.full((200 if y_step else 1,), 7.0)
    return Call(
        strided_copy,
        (x, torch.empty_like(y), 200, x_step, y_step),
        (2,),
        [given(x), exactly(y), 200, 0],
        "out y",
        "ceildiv(n, 128)",
    )


def affine_call():
    x, shift = small_integers(torch.bfloat16, 100), 2**40 + 1
    y = -(x.float() * 2.0**30 + float(shift))
    return Call(
        affine,
        (x, torch.empty_like(y), None, 2.0**30, True, shift, 100),
        (1,),
        [given(x), exactly(y), 2.0**30, 1, shift, 100],
        "x: bf16[n], out y: f32[n]",
        "ceildiv(n, 128)",
    )


def host_descriptors_call():
    from triton.tools.tensor_descriptor import TensorDescriptor

    wide, b, _ = product(100, 200, 192)
    a = wide[:, :128]
    b = b[:128].clone()
    c = (a.float() @ b.float()).half()
    descriptors = [TensorDescriptor.from_tensor(t, [64, 64]) for t in (a, b, torch.empty_like(c))]
    return Call(
        host_descriptors,
        (*descriptors, 128, 64),
        (2, 4),
        [given(a), given(b), exactly(c), 128],
        "out c where a_dim1 == k, b_dim0 == k",
        "ceildiv(c_dim0, 64), ceildiv(c_dim1, 64)",
    )


def device_descriptors_call():
    x = torch.randn(80, 112)
    return Call(
        device_descriptors,
        (x, torch.empty(112, 80), 80, 112, 32),
        (3, 4),
        [given(x), exactly(x.T), 80, 112],
        "x: f32[m, n], out y: f32[n, m]",
        "ceildiv(m, 32), ceildiv(n, 32)",
    )


def tuple_call():
    filled = torch.full((5,), 0.5)
    member = "places_" if RELEASE > (3, 6) else "places_arg"
    return Call(
        fill,
        ((torch.empty(5), torch.empty(5)), 0.5),
        (5,),
        [exactly(filled), exactly(filled), 0.5],
        f"out {member}0: f32[n], out {member}1: f32[n]",
        "n",
        {"launch_cooperative_grid": True, "launch_pdl": True},
    )


def calls():
    """By the label that the tests know each by."""
    torch.manual_seed(0)
    found = {
        "add": add_call(5008, 0),
        "add_unaligned": add_call(5001, 1),
        "softmax": softmax_call(),
        "matmul": matmul_call(num_warps=8, num_stages=3),
        "matmul_cluster": matmul_call(num_ctas=2, num_stages=2),
        "step_in_x": copy_call(0, 1),
        "step_in_y": copy_call(1, 0),
        "affine": affine_call(),
    }
    if RELEASE >= (3, 4):
        found["host_descriptors"] = host_descriptors_call()
        found["device_descriptors"] = device_descriptors_call()
        found["tuple"] = tuple_call()
    return found
