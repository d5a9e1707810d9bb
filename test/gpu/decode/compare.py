"""compare.py PROGRAMS [--bench]: checks the decode example against PyTorch, then times it."""

import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import kernels
import torch
import triton
from models import MAX_BATCH, TorchModel, TritonModel, random_weights
from torch.nn.attention import SDPBackend, sdpa_kernel

# The longest needs two rounds of the attention kernel's loop.
STEPS_OF_THREADS = [kernels.SPAN + 20, 120, 60, 40]

# Outputs are near 1, and the program rounds to f16 between kernels, unlike the reference.
TOLERANCE = 0.02

TIMED_POSITIONS = list(range(128, 256))
TIMED_ROUNDS = 5


def bytes_of(tensor):
    return tensor.cpu().numpy().tobytes()


def random_request(length):
    """Rows come and go, so the batch size changes at most steps."""
    batches = random.choices([1, 2, 3, 8, MAX_BATCH], k=length)
    return [torch.randn(batch, kernels.WIDTH).half() for batch in batches]


def serve(command, directory, requests):
    paths = [directory / f"request-{i}" for i in range(len(requests))]
    for path, steps in zip(paths, requests, strict=True):
        path.write_bytes(b"".join(struct.pack("i", len(x)) + bytes_of(x) for x in steps))
    subprocess.run([*command, *paths], check=True)
    replies = [bytearray(path.with_suffix(".out").read_bytes()) for path in paths]
    return [torch.frombuffer(reply, dtype=torch.half).view(-1, kernels.WIDTH) for reply in replies]


def run_in_python(model, steps):
    rows = [model.step(x.to(model.final_gain), i)[: len(x)].clone() for i, x in enumerate(steps)]
    return torch.cat(rows).cpu()


def check(command, directory, weights):
    requests = [random_request(length) for length in STEPS_OF_THREADS]
    replies = serve(command, directory, requests)
    for thread, (steps, reply) in enumerate(zip(requests, replies, strict=True)):
        expected = run_in_python(TorchModel(weights, torch.float32), steps)
        torch.testing.assert_close(reply.float(), expected, rtol=0, atol=TOLERANCE)
        assert torch.equal(reply, run_in_python(TritonModel(weights), steps))
        error = (reply - expected).abs().max()
        print(
            f"ok   thread {thread}: {len(steps)} steps, within {error:.4f} of PyTorch, "
            "and the same bits as from Triton's launcher"
        )


def time_steps(step):
    times = []
    for position in TIMED_POSITIONS * TIMED_ROUNDS:
        start = time.perf_counter()
        step(position)
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e6)
    return times


def time_graph(step):
    """A graph's context length is fixed, so it gets the middle one."""
    position = statistics.median_low(TIMED_POSITIONS)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step(position)
    return time_steps(lambda _: graph.replay())


def bench(command, weights):
    positions = map(str, TIMED_POSITIONS * TIMED_ROUNDS)
    output = subprocess.check_output([*command, *positions], text=True)
    x = weights[0].new_zeros(1, kernels.WIDTH)
    from_python = TritonModel(weights)
    eager = TorchModel(weights, torch.float16)
    times = {
        "C++, tilecache::Sequence": [float(line) for line in output.split()],
        "The same kernels from Python": time_steps(lambda at: from_python.step(x, at)),
        "The same kernels in a fixed CUDA graph": time_graph(lambda at: from_python.step(x, at)),
        "PyTorch, eager": time_steps(lambda at: eager.step(x, at)),
        "PyTorch in a fixed CUDA graph": time_graph(lambda at: eager.step(x, at)),
    }
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, Triton {triton.__version__}")
    print(f"{'Microseconds for a step of batch 1':40}  median     10%     90%   ratio")
    ours = None
    for label, samples in times.items():
        # The first round warms up.
        low, *_, high = deciles = statistics.quantiles(samples[len(TIMED_POSITIONS) :], n=10)
        median = deciles[4]
        ours = ours or median
        print(f"{label:40}{median:8.1f}{low:8.1f}{high:8.1f}{median / ours:8.2f}")


def count_cubins(directory):
    return len(list(directory.glob("triton/*/*.cubin")))


def main(programs, directory):
    os.environ["TRITON_CACHE_DIR"] = str(directory / "triton")
    os.umask(0o022)
    random.seed(0)
    torch.manual_seed(0)
    files = [directory / "cache", directory / "weights"]
    kernels.file_kernels(str(files[0]))
    filed = count_cubins(directory)
    weights = [weight.cuda() for weight in random_weights()]
    files[1].write_bytes(b"".join(map(bytes_of, weights)))

    check([programs / "decode", *files], directory, weights)
    assert count_cubins(directory) == filed > 0, "Python launched kernels other than those filed"
    if "--bench" in sys.argv:
        bench([programs / "step_time", *files], weights)


if __name__ == "__main__":
    if not torch.cuda.is_available():
        print("skipped: the decode example needs a GPU")
        sys.exit(os.environ.get("REQUIRE_ALL") == "1")
    # cuDNN's attention would make a plan for each context length.
    backends = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    with tempfile.TemporaryDirectory() as scratch, sdpa_kernel(backends):
        main(Path(sys.argv[1]).resolve(), Path(scratch))
