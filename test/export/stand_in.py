"""Traces an operator for Hopper with no GPU. Triton really compiles, but nothing runs.

This tests the tracing only. What the programs compute is for gpu.py to show.
"""

from types import SimpleNamespace

import triton
from torch._subclasses.fake_tensor import FakeTensorMode
from triton.backends.compiler import GPUTarget

from tilecache._export import library
from tilecache._export.coverage import Sizes
from tilecache._export.exporter import Exporter

triton.runtime.driver.set_active(
    SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _device: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
    )
)


class ExporterWithoutGpu(Exporter):
    def settle(self, function, arguments, point):
        pass


def export_without_gpu(function, name, example, sizes, cache):
    def example_without_data(**point):
        with FakeTensorMode():
            return example(**point)

    exporter = ExporterWithoutGpu(function, example_without_data, Sizes(sizes), name, None)
    exporter.cover()
    exporter.store(library.Destination(cache, name, library.REPLACE))
    return exporter
