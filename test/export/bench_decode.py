"""The decode example beside its peers. DIRECTORY holds what decode.py left there.

bench_decode.py peer DIRECTORY             compiles the same step with AOTInductor
bench_decode.py time DIRECTORY GENERATE    times a step, and the start of a process
bench_decode.py grow LAYERS                gives the time and memory that an export takes
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
import torch.utils.cpp_extension

import export as llama
import runner
import tilecache
import timing

STARTS = 5


def build_peer(directory):
    class Step(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = llama.make_model()

        def forward(self, *arguments):
            return llama.make_step(self.model)(*arguments)

    extension = torch.utils.cpp_extension
    command = ["c++", "-std=c++20", "-O1", Path(__file__).parent.parent / "bench/aot_inductor.cpp"]
    command += [f"-I{path}" for path in extension.include_paths("cuda")]
    command += [f"-L{path}" for path in extension.library_paths("cuda")]
    command += [f"-Wl,-rpath,{path}" for path in extension.library_paths("cuda")]
    command += ["-Wl,--no-as-needed", "-ltorch", "-ltorch_cuda", "-ltorch_cpu", "-lc10", "-lcudart"]
    with subprocess.Popen([*command, "-o", f"{directory}/aot_inductor"]) as compiler:
        step = Step()
        arguments = tuple(map(runner.copy_of, llama.make_example(step.model.config)(1)))
        exported = torch.export.export(step, arguments)
        torch._inductor.aoti_compile_and_package(exported, package_path=f"{directory}/llama.pt2")
    assert compiler.returncode == 0


def time_start(command):
    """Returns the milliseconds until its first line, and the rest of what it prints."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        elapsed = time.perf_counter() - start
        rest = process.stdout.read()
    assert process.returncode == 0
    return elapsed * 1e3, rest


def time_all(directory, generate):
    cache, weights = f"{directory}/cache", f"{directory}/llama.safetensors"
    config = llama.make_model().config
    peer = [f"{directory}/aot_inductor", f"{directory}/llama.pt2", str(config.num_hidden_layers)]
    commands = {
        "a context and the weights": [timing.PROGRAMS / "only_weights", weights],
        "ours, from 1 token": [generate, cache, weights, "1", "0"],
        "ours, from 128 tokens": [generate, cache, weights, "1", *["0"] * llama.MAX_PROMPT],
        "AOTInductor, from 1 token": peer,
    }
    rounds = [[time_start(command) for command in commands.values()] for _ in range(STARTS)]
    print(f"{torch.cuda.get_device_name()}. From the start of a process to its first token:")
    for index, label in enumerate(commands):
        elapsed = statistics.median(each[index][0] for each in rounds)
        ratio = statistics.median(each[index][0] / each[0][0] for each in rounds)
        print(f"  {label:28} {elapsed:6.0f} ms  {ratio:.2f}")

    inputs = [*llama.make_example(config)(1), runner.read_weights(weights)]
    ours = timing.time_replays(cache, "llama", inputs)["sequence_us"]
    theirs = timing.medians(each[-1][1] for each in rounds)["aot_inductor_us"]
    print(f"AOTInductor takes {theirs} us, which is {theirs / ours:.2f} times our sequence")


def grow(layers):
    model = llama.make_model(int(layers))
    example, sizes = llama.make_example(model.config), {"t": range(1, llama.MAX_PROMPT + 1)}
    with tempfile.TemporaryDirectory() as directory:
        cache, weights = f"{directory}/cache", f"{directory}/weights.safetensors"
        start = time.perf_counter()
        tilecache.export(llama.make_step(model), "llama", example, sizes, cache, weights=weights)
        elapsed = time.perf_counter() - start
        launches = {each["launch"].count("<<<") for each in runner.variants(cache, "llama")}
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{layers} layers: {sorted(launches)} launches, {elapsed:.0f} s, a peak of {memory} MiB")


if __name__ == "__main__":
    os.umask(0o022)
    torch.set_grad_enabled(False)
    {"peer": build_peer, "time": time_all, "grow": grow}[sys.argv[1]](*sys.argv[2:])
