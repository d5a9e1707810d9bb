"""The decode example on a real GPU: decode.py DIRECTORY GENERATE

It leaves the cache and the weights in DIRECTORY, for bench_decode.py.
"""

import os
import random
import subprocess
import sys
from pathlib import Path

import safetensors.torch
import torch

import export as llama
import runner
import timing

PROMPT_LENGTHS = [1, 2, 16, 37, llama.MAX_PROMPT]
COUNT = 64


def check_file(path, model, entry):
    saved, weights = safetensors.torch.load_file(path, "cuda"), runner.read_weights(path).cuda()
    offsets = {each["name"]: each["offset"] for each in entry["weights"]}
    for name, parameter in model.named_parameters():
        assert saved[name].equal(parameter), name
        assert weights[offsets[name] :][: parameter.nbytes].equal(runner.memory_of(parameter)), name


def generate(step, prompt, kv):
    """Yields the arguments of each step as they were before it, and its logits."""
    tokens, start = prompt, 0
    for _ in range(COUNT):
        arguments = [
            torch.tensor(tokens).cuda(),
            torch.arange(start, start + len(tokens)).cuda(),
            *kv,
        ]
        before = list(map(runner.copy_of, arguments))
        logits = step(*arguments)
        yield before, logits
        tokens, start = [int(logits.argmax())], start + len(tokens)


def main():
    os.umask(0o022)
    torch.set_grad_enabled(False)
    directory, program = Path(sys.argv[1]), sys.argv[2]
    directory.mkdir(parents=True, exist_ok=True)
    cache, path = directory / "cache", directory / "llama.safetensors"
    model = llama.make_model()
    example, sizes = llama.make_example(model.config), {"t": range(1, llama.MAX_PROMPT + 1)}
    exporter = timing.export_beside_plain(
        llama.make_step(model), "llama", example, sizes, cache, path
    )
    check_file(path, model, runner.variants(cache, "llama")[0])
    weights = runner.read_weights(path).cuda()

    def compiled(tokens, *rest):
        (variant,) = [x for x in exporter.programs if x.region.contains({"t": len(tokens)})]
        return variant.function(tokens, *rest)

    generator = random.Random(0)
    with runner.Runner(cache, "llama") as server:
        for length in PROMPT_LENGTHS:
            prompt = generator.choices(range(model.config.vocab_size), k=length)
            steps = list(generate(compiled, prompt, [x.zero_() for x in example(1)[2:]]))
            command = list(map(str, [program, cache, path, COUNT, *prompt]))
            printed = subprocess.check_output(command, text=True).splitlines()
            assert printed == [f"{int(x.argmax())} {float(x.max()):.9g}" for _, x in steps], length
            for arguments, logits in (steps[0], steps[-1]):
                assert runner.same_bits(server.call([*arguments, weights], [logits])[-1], logits)
            distinct = len({line.split()[0] for line in printed})
            print(
                f"ok   prompt of {length}: the same logits and {COUNT} tokens, {distinct} distinct"
            )


if __name__ == "__main__":
    main()
