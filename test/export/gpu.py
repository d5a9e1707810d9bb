"""Exports each published operator on a real GPU, and holds a C program's results against Python's.

    gpu.py DIRECTORY [NAME...]

Each operator gets a process, and a cache in DIRECTORY. Most of the time goes into autotuning.
"""

import concurrent.futures
import ctypes
import itertools
import linecache
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import torch

import operators
import runner
import tilecache

SIZES_COMPARED = 50
CHECKS = {}


def own_check(check):
    CHECKS[check.__name__] = check
    return check


def points_to_compare(cache, name, sizes):
    """Both sides of every boundary between variants, and of a few multiples, then random ones."""
    generator = random.Random(1)
    clauses = " ".join(each["signature"] for each in runner.variants(cache, name))
    axes = {}
    for size, values in sizes.items():
        bounds = {int(each) for each in re.findall(rf"\b{size} [<>=]= (\d+)", clauses)}
        near = {bound + step for bound in bounds | {16, 64, 2048} for step in (-1, 0, 1)}
        axes[size] = sorted(near & set(values))
    *others, longest = sorted(axes, key=lambda size: len(sizes[size]))
    points = [{longest: length} for length in axes[longest]]
    while len(points) < SIZES_COMPARED:
        point = {longest: round(sizes[longest][-1] ** generator.random())}
        points += [] if point in points else [point]
    for size in others:
        points = [point | {size: x} for point, x in zip(points, itertools.cycle(axes[size]))]
        points += [{longest: length, size: x} for x in axes[size] for length in (1, 2)]
    return points


def check_coverage(cache, name, sizes):
    ranges = [f"{size}={values[0]}..{values[-1]}" for size, values in sizes.items()]
    calls = [ranges]
    if name.endswith("packed"):
        # The table has a row for each chunk of 64 tokens, and each sequence adds at most one.
        calls = [
            ["n=1..32", "t=2..65536", "chunk_indices_dim0=2,3,1056"],
            ["n=1", "t=1..64", "chunk_indices_dim0=1"],
            ["n=1..32", "t=1", "chunk_indices_dim0=1"],
        ]
    for call in calls:
        checked = runner.tool(cache, "check", name, *call, "--target", "sm_90")
        assert checked.returncode == 0, checked.stdout + checked.stderr


def check_misses(server, operator):
    for size, values in operator.sizes.items():
        point = {other: each[0] for other, each in operator.sizes.items()} | {size: values[-1] + 1}
        try:
            server.differences(operator.function, runner.as_list(operator.example(**point)))
        except runner.Refused as miss:
            assert miss.status == runner.NO_MATCH and f"{size} = {point[size]}" in str(miss), miss
        else:
            raise AssertionError(f"{point} is outside the range, and was launched")


def check_operator(cache, name):
    operator = operators.OPERATORS[name]()
    ids = tilecache.export(operator.function, name, operator.example, operator.sizes, cache)
    check_coverage(cache, name, operator.sizes)
    points = points_to_compare(cache, name, operator.sizes)
    # A sequence is patched from one size to the next, or built again when the variant changes.
    for as_sequence, chosen in ((False, points), (True, points[::4])):
        with runner.Runner(cache, name, as_sequence) as server:
            for point in chosen:
                arguments = runner.as_list(operator.example(**point))
                differences = server.differences(operator.function, arguments)
                assert not differences, f"tensors {differences} differ at {point}, {as_sequence=}"
            check_misses(server, operator)
    return f"{len(ids)} variants; the same bits at {len(points)} sizes, {len(chosen)} as a sequence"


def refusal_of(cache, function, example, sizes):
    try:
        tilecache.export(function, "refused", example, sizes, cache)
    except tilecache.Error as error:
        assert not Path(cache).exists()
        return str(error)
    raise AssertionError("it was exported")


@own_check
def cross_entropy(cache):
    message = refusal_of(cache, *operators.cross_entropy())
    path, line, reason = message.split(":", 2)
    assert ".item()" in linecache.getline(path, int(line)), message
    assert "reads a tensor's value on the host" in reason, message
    return f"refused at {Path(path).name}:{line}"


@own_check
def unseen_work(cache):
    driver, elsewhere = ctypes.CDLL("libcuda.so.1"), torch.ones(8, device="cuda")
    address = ctypes.c_void_p(elsewhere.data_ptr())
    for on_default_stream in (False, True):

        def function(x, on_default_stream=on_default_stream):
            stream = 0 if on_default_stream else torch.cuda.current_stream().cuda_stream
            driver.cuMemsetD8Async(address, 0, ctypes.c_size_t(4), ctypes.c_void_p(stream))
            return x.clone()

        message = refusal_of(cache, function, lambda: operators.normal(8), None)
        assert "GPU work that the trace cannot see" in message, message
    return "refused on the current stream and on the default one"


@own_check
def fused_attention(cache):
    def function(x):
        return torch.nn.functional.scaled_dot_product_attention(x, x, x)

    message = refusal_of(cache, function, lambda: operators.normal(1, 4, 128, 64), None)
    assert re.match(r".*gpu.py:\d+: it needs aten._scaled_dot.*cannot turn.*eager", message), (
        message
    )
    return "refused by name"


@own_check
def glue_and_weights(cache):
    """A product, a sum and casts around a published kernel, with weights that it captures."""
    norm = operators.OPERATORS["rms_norm"]().function
    linear, scale = torch.nn.Linear(4096, 512).cuda().bfloat16(), operators.normal(4096)

    def function(x, eps):
        y = linear(norm(x.bfloat16(), scale, eps))
        return y.float().relu().sum(-1), y[:, ::2].T

    def example(t):
        return torch.randn(t, 4096, device="cuda"), 1e-6

    path = Path(f"{cache}.safetensors")
    ids = tilecache.export(function, "glue", example, {"t": range(1, 2049)}, cache, weights=path)
    check_coverage(cache, "glue", {"t": range(1, 2049)})
    with runner.Runner(cache, "glue") as server, torch.no_grad():
        for t in (1, 2, 16, 333, 2048):
            arguments = example(t)
            expected = function(*arguments)
            actual = server.call([*arguments, runner.read_weights(path).cuda()], expected)[-2:]
            torch.testing.assert_close(tuple(actual), expected, rtol=0.02, atol=0.02)
    return f"{len(ids)} variants; as close to eager PyTorch as bf16 allows"


def run_alone(directory, name):
    started = time.monotonic()
    command = [sys.executable, __file__, "--alone", directory / name, name]
    with open(directory / f"{name}.log", "w") as log:
        outcome = subprocess.run(command, stdout=subprocess.PIPE, stderr=log, text=True)
    if outcome.returncode != 0:
        print(*(directory / f"{name}.log").read_text().splitlines()[-12:], sep="\n")
    last_line = outcome.stdout.strip().rpartition("\n")[2]
    verdict = "ok  " if outcome.returncode == 0 else "FAIL"
    print(f"{verdict} {name:34} {time.monotonic() - started:4.0f} s  {last_line}", flush=True)
    return outcome.returncode == 0


def main():
    os.umask(0o022)
    if sys.argv[1] == "--alone":
        cache, name = sys.argv[2:]
        print(CHECKS[name](cache) if name in CHECKS else check_operator(cache, name))
        return
    directory = Path(sys.argv[1])
    directory.mkdir(parents=True, exist_ok=True)
    names = sys.argv[2:] or [*operators.OPERATORS, *CHECKS]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda name: run_alone(directory, name), names))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
