"""Compiles y = FACTOR * x for the CPU, doing the work PASSES times, as `tilecache tune` asks."""

import json
import sys

import tilelang
import tilelang.language as T

config = json.loads(sys.argv[1])
factor, passes = config["FACTOR"], config["PASSES"]
if passes < 1:
    raise ValueError("there must be a pass")
n = T.dynamic("n")


@T.prim_func
def main(x: T.Tensor((n,), "float32"), y: T.Tensor((n,), "float32")):
    with T.Kernel(1):
        for i in T.serial(n):
            y[i] = x[i] * factor
        for _ in T.serial(passes - 1):
            for i in T.serial(n):
                y[i] = (y[i] + x[i] * factor) * 0.5


tilelang.compile(main, target="c", target_host="c", execution_backend="cython")
