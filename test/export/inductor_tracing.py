"""What export makes of ordinary PyTorch operations, with a stand-in for the GPU.

Inductor and Triton really compile, but nothing is tuned and nothing runs.
"""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import torch
from torch._dynamo.device_interface import CudaInterface
from torch._inductor import config
from torch._inductor.runtime import triton_helpers
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from torch._inductor.select_algorithm import AlgorithmSelectorCache
from triton.compiler.compiler import CompiledKernel

import python_tests
import runner
import tilecache
from stand_in import export_without_gpu
from triton_tracing import doubled, vector

HOPPER = SimpleNamespace(
    name="NVIDIA H200",
    major=9,
    minor=0,
    multi_processor_count=132,
    regs_per_multiprocessor=65536,
    max_threads_per_multi_processor=2048,
    max_threads_per_block=1024,
    warp_size=32,
    shared_memory_per_block=49152,
    shared_memory_per_block_optin=232448,
    shared_memory_per_multiprocessor=233472,
    total_memory=1 << 36,
    L2_cache_size=50 << 20,
    gcnArchName="",
)
ANSWERS = [
    (torch.cuda, {"get_device_properties": HOPPER, "get_device_capability": (9, 0)}),
    (
        torch.cuda,
        dict.fromkeys(["current_device", "_exchange_device", "_maybe_exchange_device"], 0),
    ),
    (torch.cuda, {"set_device": None}),
    (torch._C, {"_cuda_getCurrentRawStream": 0}),
    (CudaInterface, {"exchange_device": 0, "maybe_exchange_device": 0, "is_available": True}),
    (CudaInterface, {"get_device_properties": HOPPER, "is_bf16_supported": True}),
    (CudaInterface.Worker, {"get_device_properties": HOPPER}),
    (triton_helpers, {"set_driver_to_gpu": None}),
    (CompiledKernel, {"_init_handles": None}),
]


def stand_in_for_the_gpu(enter):
    """The first candidate always wins."""
    make_tuner, select = CachingAutotuner.__init__, AlgorithmSelectorCache.__call__

    def keep_first_config(tuner, *args, **kwargs):
        make_tuner(tuner, *args, **kwargs)
        tuner.configs = tuner.configs[:1]

    def select_first(cache, name, choices, *args, **kwargs):
        return select(cache, name, choices[:1], *args, **kwargs)

    for owner, answers in ANSWERS:
        for name, answer in answers.items():
            enter(mock.patch.object(owner, name, lambda *_, answer=answer, **__: answer))
    enter(mock.patch.object(CompiledKernel, "run", None))
    enter(mock.patch.object(CachingAutotuner, "__init__", keep_first_config))
    enter(mock.patch.object(AlgorithmSelectorCache, "__call__", select_first))
    enter(
        config.patch(
            compile_threads=1, dynamic_scale_rblock=False, joint_graph_constant_folding=False
        )
    )


def setUpModule():
    enter = unittest.enterModuleContext
    enter(
        mock.patch.dict("os.environ", TORCHINDUCTOR_CACHE_DIR=enter(tempfile.TemporaryDirectory()))
    )
    enter(contextlib.redirect_stderr(io.StringIO()))
    stand_in_for_the_gpu(enter)


def matrix(t, columns=64):
    return torch.empty(t, columns, dtype=torch.bfloat16, device="cuda")


class Compiling(unittest.TestCase):
    def setUp(self):
        self.cache = Path(self.enterContext(tempfile.TemporaryDirectory()), "cache")

    def steps(self, function, example, lengths=range(2, 1001)):
        """Those of each variant, by its constraints."""
        export_without_gpu(function, "op", example, {"t": lengths}, self.cache)
        whole = f"t={lengths[0]}..{lengths[-1]}"
        checked = runner.tool(self.cache, "check", "op", whole, "--target", "sm_90")
        self.assertEqual(checked.returncode, 0, checked.stdout + checked.stderr)
        return {
            each["signature"].rpartition(": i64, ")[2]: each["launch"].split("; ")
            for each in runner.variants(self.cache, "op")
        }

    def test_glue_is_fused_on_each_side_of_a_kernel(self):
        def function(x):
            return doubled(x.float().sum(-1), BLOCK=128).sin() + 1

        ((before, own, after),) = self.steps(function, matrix).values()
        self.assertRegex(before, r"^triton_\w+<<<.*>>>\(x, scratch\d, i32\(t\)")
        self.assertRegex(own, r"^scale_any<<<\(t \+ 127\) // 128, 128>>>\(scratch\d, \w+, i32\(t\)")
        self.assertRegex(after, r"^triton_\w+<<<.*>>>\(.*output0, i32\(t\)")

    def test_a_product_is_tiled_unless_it_has_one_row(self):
        def example(t):
            return matrix(t), matrix(64, 256)

        variants = self.steps(lambda x, w: (x @ w).relu(), example, range(1, 1001))
        kinds = {key: [step[:10] for step in steps] for key, steps in variants.items()}
        self.assertEqual(kinds, {"t == 1": ["triton_per"], "t >= 2, t <= 1000": ["triton_tem"]})

    def test_a_branch_of_the_function_still_splits_the_range(self):
        variants = self.steps(lambda x: x.exp() if len(x) > 100 else x.cos(), vector)
        self.assertCountEqual(variants, ["t >= 2, t <= 100", "t >= 101, t <= 1000"])

    def test_what_inductor_assumes_splits_it_too(self):
        def function(x):
            return x.float().sum(-1)

        variants = self.steps(function, lambda t: matrix(t, 1 << 20), range(2, 4001))
        self.assertCountEqual(variants, ["t >= 2, t <= 2047", "t >= 2048, t <= 4000"])

    def test_what_inductor_leaves_to_pytorch_is_refused_by_name(self):
        def function(x):
            return torch.sort(x.exp()).values

        line = function.__code__.co_firstlineno + 1
        with self.assertRaisesRegex(
            tilecache.Error, f"tracing.py:{line}: it needs aten.sort.*Triton"
        ):
            self.steps(function, vector)
        self.assertFalse(self.cache.exists())

    def test_state_that_changes_between_calls_is_refused(self):
        counts = iter(range(2, 100))
        with self.assertRaisesRegex(tilecache.Error, "aten.pow.* became .*keeps state"):
            self.steps(lambda x: x ** next(counts), vector)


if __name__ == "__main__":
    python_tests.main()
