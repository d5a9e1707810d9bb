"""The exported gated delta rule beside Python and the driver's own calls."""

import statistics
import subprocess
import tempfile
import time

import torch

import operators
import timing
from tilecache._export import library

NAME = "gated_delta_rule"
PROCESSES = 5


def python_until_done(function, arguments):
    times = []
    for _ in range(201):
        start = time.perf_counter()
        function(*arguments)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def python_scratch(function, arguments):
    """Its peak memory, less the inputs and the outputs."""
    torch.cuda.reset_peak_memory_stats()
    outputs = function(*arguments)
    scratch = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    del outputs
    return scratch


def main():
    function, example, sizes = operators.OPERATORS[NAME]()
    with tempfile.TemporaryDirectory() as cache, torch.no_grad():
        # Autotuners settle at the first size that they see, which here is the one that is timed.
        function(*example(128))
        timing.export_beside_plain(function, NAME, example, sizes, cache)
        python = python_until_done(function, example(128))
        command = [timing.PROGRAMS / "export_time", cache, NAME]
        c = timing.medians([subprocess.check_output(command, text=True) for _ in range(PROCESSES)])
        print(f"{torch.cuda.get_device_name()}; medians of {PROCESSES} processes")
        for key, value in c.items():
            print(f"{key:16} {value:9.3f}")
        speedup = python / c["until_done_us"]
        print(
            f"Python takes {python:.0f} us until done at t = 128, which is {speedup:.1f} times ours"
        )
        # Export times its early starts at the powers of two, and at neither of the others.
        for t in (128, 2048, 200, 3000):
            print(f"t = {t}: ", end="")
            timing.time_replays(cache, NAME, example(t))
        with library.open_cache(cache) as opened:
            for t in (1, 128, 1000, 8192, 65536):
                arguments = example(t)
                ours = library.Call(opened, NAME, arguments).workspace_size
                theirs = python_scratch(function, arguments)
                print(
                    f"t = {t}: a workspace of {ours:,} bytes, {ours / theirs:.3f} of Python's peak"
                )


if __name__ == "__main__":
    main()
