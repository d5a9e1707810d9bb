"""Has TileLang write an autotuner's entry, and those that we only list, with no GPU.

The sources, the parameters and the layout are all TileLang's own. What would need a GPU or
CuTe DSL is replaced, as each function says.
"""

import argparse
import os
from pathlib import Path
from unittest.mock import patch

import tilelang
import tilelang.language as T
import torch
from tilelang.autotuner import AutoTuner

HOPPER = {"kind": "cuda", "arch": "sm_90a"}


def tuned_double(block=4):
    @T.prim_func
    def tuned(x: T.Tensor((256,), "float32"), y: T.Tensor((256,), "float32")):
        with T.Kernel(1):
            for i in T.serial(256 // block):
                for j in T.serial(block):
                    y[i * block + j] = x[i * block + j] * 2.0

    # T.empty() leaves this attribute, which alone gets into out_idx.json.
    return tuned.with_attr("tilelang_out_idx", [-1])


def write_tuned():
    """The autotuner times both candidates on the CPU. It would make their input on a GPU."""
    tuner = AutoTuner.from_kernel(tuned_double, [{"block": 4}, {"block": 16}])
    tuner.set_compile_args(target="c", target_host="c", execution_backend="cython")
    tuner.set_profile_args(backend="wall")
    with patch("tilelang.profiler.Profiler._get_inputs", return_value=[torch.ones(256)]):
        tuner.run(warmup=1, rep=3)


def gpu_kernel(name):
    m = T.dynamic("m")

    @T.prim_func
    def scale(X: T.Tensor((m, 64), "float16"), alpha: T.float32, Y: T.Tensor((m, 64), "float32")):
        with T.Kernel(m, threads=64) as row:
            for j in T.Parallel(64):
                Y[row, j] = alpha * T.Cast("float32", X[row, j])

    return scale.with_attr("global_symbol", name)


def write_nvrtc():
    """The cubin is real, but is not loaded."""
    adapter = "tilelang.jit.adapter.nvrtc.adapter"
    with (
        patch(f"{adapter}.NVRTCLibraryGenerator.load_lib"),
        patch(f"{adapter}.cuda.cuLibraryGetKernel", return_value=(0, None)),
        tilelang.tvm.target.Target(HOPPER),
    ):
        tilelang.compile(gpu_kernel("by_nvrtc"), target=HOPPER, execution_backend="nvrtc")


def write_cutedsl():
    """CuTe DSL is needed only at the first launch, so the checks for it are left out."""
    package = "tilelang.jit.adapter.cutedsl"
    with (
        patch(f"{package}.checks.check_cutedsl_available"),
        patch(f"{package}.adapter.check_cutedsl_available"),
        patch(f"{package}.adapter.CuTeDSLLibraryGenerator.load_lib"),
    ):
        target = {"kind": "cutedsl", "arch": "sm_90a"}
        tilelang.compile(gpu_kernel("by_cutedsl"), target=target, execution_backend="cutedsl")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", type=Path, help="gets the name of each kernel, one to a line")
    options = parser.parse_args()

    write_tuned()
    names = ["tuned", "tuned"]
    if os.environ.get("CUDA_HOME"):
        write_nvrtc()
        write_cutedsl()
        names += ["by_nvrtc", "by_cutedsl"]
    options.names.write_text("".join(f"{name}\n" for name in names))


if __name__ == "__main__":
    main()
