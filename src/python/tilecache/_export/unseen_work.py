"""Catches GPU work that no hook has seen. A trace launches nothing, so any at all is such work."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_void_p

import torch

from tilecache._producers import Error

_CAPTURE_RELAXED = 2


@contextlib.contextmanager
def refusing_gpu_work(device: torch.device) -> Iterator[None]:
    """Makes the current stream one that is being captured, so that such work never runs."""
    if device.type != "cuda" or not torch.cuda.is_available():
        yield
        return
    driver = ctypes.CDLL("libcuda.so.1")
    stream, graph, node_count = c_void_p(), c_void_p(), c_size_t()
    with torch.cuda.device(device):
        torch.cuda.synchronize()
        # The stream is a blocking one, so that work on the default stream spoils the capture.
        if driver.cuStreamCreate(byref(stream), 0) or driver.cuStreamBeginCapture_v2(
            stream, _CAPTURE_RELAXED
        ):
            raise Error("the driver cannot capture a stream; export outside any graph capture")
        try:
            with torch.cuda.stream(torch.cuda.ExternalStream(stream.value or 0)):
                yield
        finally:
            is_spoiled = driver.cuStreamEndCapture(stream, byref(graph)) != 0
            if graph:
                driver.cuGraphGetNodes(graph, None, byref(node_count))
                driver.cuGraphDestroy(graph)
            driver.cuStreamDestroy_v2(stream)
    if is_spoiled or node_count.value > 0:
        raise Error(
            "the function does GPU work that the trace cannot see, as an extension or another "
            "library would; launch only through @triton.jit functions and TileLang kernels"
        )
