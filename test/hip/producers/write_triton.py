"""Has the installed Triton compile our kernels for AMD GPUs, with no GPU and no ROCm."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import torch
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

MI300 = GPUTarget("hip", "gfx942", 64)
RADEON = GPUTarget("hip", "gfx1100", 32)


@triton.jit
def row_sums(x, sums, factor, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * width + columns, mask=columns < width, other=0)
    tl.store(sums + tl.program_id(0), factor * tl.sum(row))


@triton.jit
def count_blocks(count):
    tl.atomic_add(count, 1)


def compile_for(target, kernel, *arguments, **options):
    """Goes through the JIT, which specialises the kernel for its arguments as a launch would."""
    driver = SimpleNamespace(
        get_current_device=lambda: target.arch,
        get_current_stream=lambda _device: 0,
        get_current_target=lambda: target,
    )
    triton.runtime.driver.set_active(driver)
    return kernel.warmup(*arguments, grid=(1,), **options).name


def main():
    names = Path(sys.argv[1])
    os.environ["TRITON_CACHE_DIR"] = str(names.with_name("cache"))
    os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
    x, sums, count = torch.empty(4, 1000), torch.empty(4), torch.empty(1, dtype=torch.int32)
    compiled = [
        compile_for(MI300, row_sums, x, sums, 0.5, 1000, BLOCK=1024, num_warps=4),
        compile_for(RADEON, count_blocks, count, num_warps=2, launch_cooperative_grid=True),
    ]
    names.write_text("".join(f"{name}\n" for name in compiled))


if __name__ == "__main__":
    main()
