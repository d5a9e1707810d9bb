"""Has NVIDIA's and Triton's tools build each kind of file that `tilecache add` takes, with no GPU.

They go into a cache of ours. Each computes y = 3 * x + 0.5.
"""

import argparse
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import torch
import triton
import triton.language as tl
from cuda.bindings import nvjitlink
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import ty_to_cpp

from cases import Case, exactly, given, save_cases, small_integers

SOURCE = Path(__file__).parents[2] / "gpu" / "kernels" / "job.cu"
SIGNATURE = "x: f32[n], out y: f32[n]"
GRID = "<<<ceildiv(n, 128), 128>>>"
APART = f"apart{GRID}(x, y, f32(3), f64(0.5), n)"
TOGETHER = f"together{GRID}({{n, x, {{u8(1), f64(0.25), i16(-3)}}, y, f32(0.25)}})"
PROTOTYPE = "CUresult line_default(CUstream stream, CUdeviceptr x, CUdeviceptr y, int32_t n)"


@triton.jit
def line(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, 3 * tl.load(x + i, mask=i < n) + 0.5, mask=i < n)


def line_cases():
    x = small_integers(torch.float32, 1000)
    yield Case([given(x), exactly(3 * x + 0.5)], None)


def nvcc(output, *arguments):
    subprocess.run([f"{os.environ['CUDA_HOME']}/bin/nvcc", *arguments, "-o", output], check=True)
    return output


def link_with_nvjitlink(ptx, target):
    linker = nvjitlink.create(1, [f"-arch={target}"])
    nvjitlink.add_file(linker, nvjitlink.InputType.PTX, ptx)
    nvjitlink.complete(linker)
    cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
    nvjitlink.get_linked_cubin(linker, cubin)
    Path(f"{target}.cubin").write_bytes(cubin)
    return f"{target}.cubin"


def run_triton_tool(name, *arguments):
    with patch.object(sys, "argv", [name, *map(str, arguments)]):
        runpy.run_module(f"triton.tools.{name}", run_name="__main__")


def link_with_triton():
    """Its compiler asks the driver only for the GPU and for the names of C's types."""
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_target=lambda: GPUTarget("cuda", 90, 32), map_python_to_cpp_type=ty_to_cpp
        )
    )
    signature = ["--signature", "*fp32:16, *fp32:16, i32, 256", "--grid", "(n + 255) / 256, 1, 1"]
    run_triton_tool("compile", __file__, "--kernel-name", "line", "--out-path", "part", *signature)
    run_triton_tool("link", *Path().glob("part.*.h"), "--out", "line")
    return nvcc("line.so", "-shared", "-Xcompiler=-fPIC", *Path().glob("*.c"), "-lcuda")


def build_all():
    """Gives the file of each name, and the other options of `add`."""
    both = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"]
    packed = ["-arch=sm_90", "-Xfatbin=-compress-all"]
    ptx = nvcc("job.ptx", SOURCE, "-ptx", "-arch=sm_80")
    return {
        "fatbin": [nvcc("both.fatbin", SOURCE, "-fatbin", *both), "--launch", APART],
        "packed_fatbin": [nvcc("packed.fatbin", SOURCE, "-fatbin", *packed), "--launch", TOGETHER],
        "ptx": [ptx, "--launch", APART],
        "struct": [nvcc("job.cubin", SOURCE, "-cubin", "-arch=sm_90"), "--launch", TOGETHER],
        "nvjitlink": [link_with_nvjitlink(ptx, "sm_90"), "--launch", APART],
        "triton_linker": [link_with_triton(), "--launch", PROTOTYPE],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="tilecache")
    parser.add_argument("names", type=Path, help="gets the name of each kernel, one to a line")
    options = parser.parse_args()

    os.environ["TRITON_CACHE_DIR"] = os.path.abspath("triton")
    add = [options.tool, "--cache", options.names.with_name("cache"), "add"]
    files = build_all()
    for name, arguments in files.items():
        subprocess.run([*add, *arguments, "--name", name, "--signature", SIGNATURE], check=True)
        save_cases(options.names.with_name("cases"), name, line_cases)
    options.names.write_text("".join(f"{name}\n" for name in files))


if __name__ == "__main__":
    main()
