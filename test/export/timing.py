"""What the benchmarks of exported programs share."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import runner
from tilecache._export import library
from tilecache._export.coverage import Sizes
from tilecache._export.exporter import Exporter

PROGRAMS = Path(os.environ["BENCH_PROGRAMS"])
PROCESSES = 3


def export_beside_plain(function, name, example, sizes, cache, weights=None):
    """Also stores the programs as they were before early starts, as NAME_plain."""

    class KeepingPlain(Exporter):
        def add_early_starts(self):
            if all(each.early_start_speedup is None for each in self.programs):
                self.store(library.Destination(cache, f"{name}_plain", library.REPLACE))
            super().add_early_starts()

    exporter = KeepingPlain(function, example, Sizes(sizes), name, weights)
    exporter.run(library.Destination(cache, name, library.REPLACE))
    return exporter


def medians(outputs):
    """Each line of the outputs has a label and a figure."""
    rows = [line.split() for output in outputs for line in output.splitlines()]
    return {
        key: statistics.median(float(x) for label, x in rows if label == key) for key, _ in rows
    }


def time_replays(cache, name, inputs):
    with tempfile.TemporaryDirectory() as directory:
        command = [PROGRAMS / "replay_time", cache, name, f"{name}_plain"]
        for index, tensor in enumerate(inputs):
            path = Path(directory, str(index))
            runner.memory_of(tensor).cpu().numpy().tofile(path)
            command.append(":".join(map(str, [path, tensor.dtype, *tensor.shape])))
        times = medians([subprocess.check_output(command, text=True) for _ in range(PROCESSES)])
    print(", ".join(f"{label} {time}" for label, time in times.items()))
    speedup = times["plain_graph_us"] / times["sequence_us"]
    print(f"A sequence is {speedup:.3f} times as fast as a fixed graph without early starts")
    return times
