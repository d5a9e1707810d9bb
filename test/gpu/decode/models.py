"""The model of docs/examples/decode twice more: in PyTorch, and on its kernels from Python."""

from collections import namedtuple

import kernels
import torch
from kernels import HEAD, HEADS, MLP_WIDTH, ROWS, SPAN, WIDTH
from torch.nn import functional

LAYERS = 4
MAX_BATCH = 16
MAX_CONTEXT = 512

Layer = namedtuple("Layer", "attention_gain qkv out mlp_gain gate up down")


def random_weights():
    """In the order of the program's file, and scaled so that activations stay near 1."""

    def gain():
        return torch.rand(WIDTH) + 0.5

    def matrix(rows, columns):
        return torch.randn(rows, columns) * columns**-0.5

    weights = [gain()]
    for _ in range(LAYERS):
        weights += [gain(), matrix(3 * WIDTH, WIDTH), matrix(WIDTH, WIDTH), gain()]
        weights += [matrix(MLP_WIDTH, WIDTH), matrix(MLP_WIDTH, WIDTH), matrix(WIDTH, MLP_WIDTH)]
    return [weight.half() for weight in weights]


class Model:
    def __init__(self, weights, dtype):
        self.final_gain, *rest = (weight.to(dtype) for weight in weights)
        size = len(Layer._fields)
        self.layers = [Layer(*rest[i : i + size]) for i in range(0, len(rest), size)]
        past = (MAX_BATCH, HEADS, MAX_CONTEXT, HEAD)
        self.pasts = [(self.zeros(*past), self.zeros(*past)) for _ in self.layers]

    def zeros(self, *shape):
        return self.final_gain.new_zeros(shape)


class TorchModel(Model):
    """Shares no code with the kernels."""

    def __init__(self, weights, dtype):
        super().__init__(weights, dtype)
        speeds = 10000.0 ** (torch.arange(0, HEAD, 2) / -HEAD)
        angles = torch.outer(torch.arange(MAX_CONTEXT), speeds).repeat(1, 2)
        self.cos = angles.cos().to(self.final_gain)
        self.sin = angles.sin().to(self.final_gain)

    def rotate(self, x, position):
        first, second = x.chunk(2, dim=-1)
        return x * self.cos[position] + torch.cat([-second, first], dim=-1) * self.sin[position]

    def step(self, x, position):
        batch = len(x)
        for layer, (keys, values) in zip(self.layers, self.pasts, strict=True):
            normed = functional.rms_norm(x, [WIDTH], layer.attention_gain, 1e-5)
            qkv = (normed @ layer.qkv.T).view(batch, 3, HEADS, HEAD)
            query, key = self.rotate(qkv[:, :2], position).unbind(1)
            keys[:batch, :, position] = key
            values[:batch, :, position] = qkv[:, 2]
            attended = functional.scaled_dot_product_attention(
                query[:, :, None],
                keys[:batch, :, : position + 1],
                values[:batch, :, : position + 1],
            )
            x = x + attended.reshape(batch, WIDTH) @ layer.out.T
            normed = functional.rms_norm(x, [WIDTH], layer.mlp_gain, 1e-5)
            x = x + (functional.silu(normed @ layer.gate.T) * (normed @ layer.up.T)) @ layer.down.T
        return functional.rms_norm(x, [WIDTH], self.final_gain, 1e-5)


class TritonModel(Model):
    """Makes the launches that Decoder::step does, and allocates and slices no tensor."""

    def __init__(self, weights):
        super().__init__(weights, torch.float16)
        widths = (WIDTH, 3 * WIDTH, WIDTH, WIDTH, MLP_WIDTH)
        self.activations = [self.zeros(MAX_BATCH, width) for width in widths]

    def step(self, x, position):
        """Overwrites `x`. The result has MAX_BATCH rows."""
        batch = len(x)
        normed, qkv, query, attended, hidden = self.activations
        rms_norm = kernels.rms_norm[(batch,)]
        project = kernels.project[3 * WIDTH // ROWS, batch]
        rotary = kernels.rotary[HEADS, batch]
        attention = kernels.attention[HEADS, batch]
        project_add = kernels.project_add[WIDTH // ROWS, batch]
        project_gated = kernels.project_gated[MLP_WIDTH // ROWS, batch]
        for layer, (keys, values) in zip(self.layers, self.pasts, strict=True):
            rms_norm(x, layer.attention_gain, normed, WIDTH)
            project(normed, layer.qkv, qkv, 3 * WIDTH, WIDTH, ROWS)
            rotary(qkv, query, keys, values, position, MAX_CONTEXT, HEADS, HEAD)
            attention(query, keys, values, attended, position, MAX_CONTEXT, HEAD, SPAN, num_warps=8)
            project_add(attended, layer.out, x, WIDTH, WIDTH, ROWS)
            rms_norm(x, layer.mlp_gain, normed, WIDTH)
            project_gated(normed, layer.gate, layer.up, hidden, MLP_WIDTH, WIDTH, ROWS)
            project_add(hidden, layer.down, x, WIDTH, MLP_WIDTH, ROWS)
        rms_norm(x, self.final_gain, normed, WIDTH)
        return normed
