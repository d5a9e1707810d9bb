"""The exported gated delta rule beside Python and the driver's own calls: bench.py EXPORT_TIME"""

import statistics
import subprocess
import sys
import tempfile
import time

import torch

import operators
import tilecache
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


def time_in_c(program, cache):
    runs = [subprocess.check_output([program, cache, NAME], text=True) for _ in range(PROCESSES)]
    rows = [line.split() for run in runs for line in run.splitlines()]
    return {key: sorted(float(value) for name, value in rows if name == key) for key, _ in rows}


def main():
    function, example, sizes = operators.OPERATORS[NAME]()
    with tempfile.TemporaryDirectory() as cache, torch.no_grad():
        # Autotuners settle at the first size that they see, which here is the one that is timed.
        function(*example(128))
        tilecache.export(function, NAME, example, sizes, cache)
        python = python_until_done(function, example(128))
        c = time_in_c(sys.argv[1], cache)
        print(f"{torch.cuda.get_device_name()}; medians of {PROCESSES} processes")
        for key, values in c.items():
            print(f"{key:16} {statistics.median(values):9.3f}   {values[0]} to {values[-1]}")
        speedup = python / statistics.median(c["until_done_us"])
        print(
            f"Python takes {python:.0f} us until done at t = 128, which is {speedup:.1f} times ours"
        )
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
