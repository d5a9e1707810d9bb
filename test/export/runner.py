"""Calls an exported operator in runner.c, a process with no Python, and the tool on its cache."""

import fcntl
import json
import os
import struct
import subprocess
from pathlib import Path

import torch
from torch.utils import _pytree as pytree

import tilecache

TOOL = Path(tilecache.__file__).with_name("program")
INTEGER, REAL, INPUT, OUTPUT = range(4)
NO_MATCH = 1


class Refused(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def tool(cache, *arguments):
    command = [TOOL, "--cache", cache, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def variants(cache, name):
    return json.loads(tool(cache, "--json", "show", name).stdout)


def read_weights(path):
    """The data section of a safetensors file."""
    data = bytearray(Path(path).read_bytes())
    return torch.frombuffer(data, dtype=torch.uint8, offset=8 + int.from_bytes(data[:8], "little"))


def memory_of(tensor):
    """All the bytes from the tensor's first element to its last."""
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    span = 1 + sum((size - 1) * stride for size, stride in axes) if tensor.numel() else 0
    return tensor.as_strided([span], [1]).view(torch.uint8)


def copy_of(value):
    if not isinstance(value, torch.Tensor):
        return value
    return memory_of(value).clone().view(value.dtype).as_strided(value.shape, value.stride())


def same_bits(a, b):
    flat = [each.unsqueeze(-1).view(torch.uint8) for each in (a, b)]
    return a.shape == b.shape and a.dtype == b.dtype and flat[0].equal(flat[1])


class Runner:
    def __init__(self, cache, name, as_sequence=False):
        command = [os.environ["EXPORT_RUNNER"], cache, name, *["sequence"] * as_sequence]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for pipe in (self.process.stdin, self.process.stdout):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def send(self, value, kind):
        is_tensor = kind >= INPUT
        memory = memory_of(value) if is_tensor else None
        axes = [value.shape, value.stride()] if is_tensor else [[], []]
        request = struct.pack(
            "qqqd32sqq8q8q",
            kind,
            is_tensor and value.is_cuda,
            value if kind == INTEGER else 0,
            value if kind == REAL else 0,
            str(value.dtype).encode() if is_tensor else b"",
            memory.numel() if is_tensor else 0,
            len(axes[0]),
            *(number for each in axes for number in [*each, *[0] * 8][:8]),
        )
        self.process.stdin.write(request)
        if kind == INPUT:
            self.process.stdin.write(memory.cpu().numpy())

    def receive(self, like):
        memory = torch.empty(memory_of(like).numel(), dtype=torch.uint8)
        assert self.process.stdout.readinto(memory.numpy()) == memory.numel()
        return memory.to(like.device).view(like.dtype).as_strided(like.shape, like.stride())

    def call(self, inputs, outputs):
        """Returns the input tensors as C left them, and then tensors shaped as `outputs` are."""
        inputs = [each for each in inputs if each is not None]
        outputs = [each.contiguous() for each in outputs]
        self.process.stdin.write(struct.pack("Q", len(inputs) + len(outputs)))
        for value in inputs:
            self.send(value, {int: INTEGER, bool: INTEGER, float: REAL}.get(type(value), INPUT))
        for value in outputs:
            self.send(value, OUTPUT)
        self.process.stdin.flush()
        (status,) = struct.unpack("q", self.process.stdout.read(8))
        if status != 0:
            raise Refused(status, self.process.stdout.read(4096).decode().strip())
        return [self.receive(each) for each in tensors_in([inputs, outputs])]

    def differences(self, function, arguments):
        """The places, among the input tensors and then the outputs, at which C is not Python."""
        copies = [copy_of(each) for each in arguments]
        with torch.no_grad():
            outputs = tensors_in(function(*copies))
        pairs = zip(self.call(arguments, outputs), tensors_in([copies, outputs]), strict=True)
        return [place for place, pair in enumerate(pairs) if not same_bits(*pair)]


def tensors_in(values):
    return [each for each in pytree.tree_leaves(values) if isinstance(each, torch.Tensor)]


def as_list(value):
    return list(value) if isinstance(value, tuple | list) else [value]
