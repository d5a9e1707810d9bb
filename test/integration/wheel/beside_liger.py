"""The README's exported RMSNorm, through tilecache.torch, beside Liger's own call. Needs a GPU."""

import statistics
import time

import torch
from liger_kernel.ops.rms_norm import LigerRMSNormFunction

import tilecache

ROUNDS, CALLS_PER_BATCH = 301, 32

exported = tilecache.torch.kernel("rms_norm")


def liger(x, weight):
    return LigerRMSNormFunction.apply(x, weight, 1e-6)


def inputs(tokens):
    return torch.randn(tokens, 4096, device="cuda"), torch.randn(4096, device="cuda")


def check_eager_and_compiled():
    compiled = torch.compile(lambda *tensors: exported(*tensors), fullgraph=True, dynamic=True)
    graphed = torch.compile(lambda x, w: exported(x, w), fullgraph=True, mode="reduce-overhead")
    for tokens in (1, 16, 16, 16, 1000):
        tensors = inputs(tokens)
        for function in (exported, compiled, graphed):
            assert torch.equal(function(*tensors), liger(*tensors))
    assert torch._dynamo.utils.counters["inductor"]["cudagraph_skips"] == 0


def check_graph():
    x, weight = inputs(16)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = exported(x, weight)
    x.normal_()
    graph.replay()
    assert torch.equal(y, liger(x, weight))


def host_time_us(function, tensors):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS_PER_BATCH):
        function(*tensors)
    return (time.perf_counter() - start) * 1e6 / CALLS_PER_BATCH


def report_host_time():
    tensors = inputs(16)
    rounds = [[host_time_us(each, tensors) for each in (exported, liger)] for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    ratio = statistics.median(ours / theirs for ours, theirs in rounds)
    print(f"Host time: {ours:.1f} us, against {theirs:.1f} us for Liger; a ratio of {ratio:.3f}")


check_eager_and_compiled()
check_graph()
report_host_time()
