"""Launches a trivial kernel from Python, as launch_time.c and first_result.c do from C.

Usage: peers.py launch | peers.py first-result PEER
"""

import importlib.util
import statistics
import sys
import time

import torch

COLUMNS = 32
LAUNCHES_PER_BATCH = 32
ROUNDS = 300
WORK = "Launch: a trivial cubin, 2 tensors"


def with_torch(x, y):
    return {"PyTorch's torch.add": lambda: torch.add(x, 1, out=y)}


def with_triton(x, y):
    global tl  # Triton looks for the names in a kernel among the globals.
    import triton
    import triton.language as tl

    @triton.jit
    def increment(x, y):
        columns = tl.arange(0, 32)
        tl.store(y + columns, tl.load(x + columns) + 1)

    compiled = increment[(1,)](x, y, num_warps=1)[(1, 1, 1)]
    title = f"Triton {triton.__version__}"
    return {
        f"{title}'s launcher": lambda: increment[(1,)](x, y, num_warps=1),
        f"{title}, holding the compiled kernel": lambda: compiled(x, y),
    }


def with_tilelang(x, y):
    import tilelang
    import tilelang.language as T

    tilelang.set_log_level("WARNING")

    @T.prim_func
    def increment(X: T.Tensor((1, 32), "float32"), Y: T.Tensor((1, 32), "float32")):
        with T.Kernel(1, threads=32):
            for j in T.Parallel(32):
                Y[0, j] = X[0, j] + 1

    kernel = tilelang.compile(increment)
    return {f"TileLang {tilelang.__version__}'s launcher": lambda: kernel(x, y)}


PEERS = {"torch": with_torch, "triton": with_triton, "tilelang": with_tilelang}


def check(launch, x, y):
    y.fill_(float("nan"))
    launch()
    assert torch.equal(y.cpu(), x.cpu() + 1)


def time_batch(launch):
    start = time.perf_counter_ns()
    for _ in range(LAUNCHES_PER_BATCH):
        launch()
    elapsed = time.perf_counter_ns() - start
    torch.cuda.synchronize()
    return elapsed / LAUNCHES_PER_BATCH


def time_launches(x, y):
    for module, prepare in PEERS.items():
        if not importlib.util.find_spec(module):
            print(f"{WORK}\tskipped: {module} is not installed")
            continue
        for title, launch in prepare(x, y).items():
            check(launch, x, y)
            median = statistics.median(time_batch(launch) for _ in range(ROUNDS))
            print(f"{WORK}\t{title}\t{median:.0f}\tns", flush=True)


def main():
    x = torch.rand(1, COLUMNS).cuda()
    y = torch.empty_like(x)
    if sys.argv[1] == "launch":
        with torch.cuda.stream(torch.cuda.Stream()):
            time_launches(x, y)
    else:
        check(next(iter(PEERS[sys.argv[2]](x, y).values())), x, y)
        print("done", flush=True)


if __name__ == "__main__":
    main()
