"""Tensors that a function captures, and the file that takes them to C, with CPU kernels."""

import contextlib
import io
import json
import unittest

import torch

import python_tests
import runner
import tilecache
from host_kernels import ExportCase, affine, rectify, sum_blocks, use_scratch_directory

LENGTHS = {"t": range(1, 11)}


def setUpModule():
    use_scratch_directory()
    unittest.enterModuleContext(contextlib.redirect_stderr(io.StringIO()))


class Shifted(torch.nn.Module):
    def __init__(self, length=12):
        super().__init__()
        self.table = torch.nn.Parameter(torch.randn(2, length))
        self.tied = self.table
        self.register_buffer("odd", torch.randn(3))
        self.unnamed = torch.randn(40)[4:20]

    def forward(self, x):
        rows = [self.table[1, : len(x)], self.tied[0], self.odd, x]
        return affine()(self.unnamed, 2.0), affine()(torch.cat(rows), 3.0)


class Weights(ExportCase):
    def setUp(self):
        super().setUp()
        self.path = self.directory / "the weights.safetensors"

    def export_module(self, module, name="op", **options):
        return self.export(
            module, lambda t: torch.randn(t), LENGTHS, name, weights=self.path, **options
        )

    def header(self):
        data = self.path.read_bytes()
        return json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])

    def test_c_gets_pythons_results_from_the_file(self):
        module = Shifted()
        self.export_module(module)
        with runner.Runner(self.cache, "op") as server, torch.no_grad():
            for x in map(torch.randn, LENGTHS["t"]):
                expected = module(x)
                actual = server.call([x, runner.read_weights(self.path)], expected)[-2:]
                self.assertTrue(all(map(runner.same_bits, actual, expected)))

    def test_each_tensor_is_stored_once_under_its_name_with_no_holes(self):
        self.export_module(Shifted())
        header = self.header()
        del header["__metadata__"]
        shapes = {name: each["shape"] for name, each in header.items() if "padding" not in name}
        self.assertEqual(shapes, {"table": [2, 12], "odd": [3], "tensor1": [40]})
        edges = [
            edge for each in sorted(x["data_offsets"] for x in header.values()) for edge in each
        ]
        self.assertEqual([0, *edges[1::2]], [*edges[::2], len(runner.read_weights(self.path))])

    def test_show_gives_the_offsets(self):
        self.export_module(Shifted())
        for entry in runner.variants(self.cache, "op"):
            self.assertIn("weights: u8[768]", entry["signature"])
            self.assertIn(
                {"name": "odd", "dtype": "F32", "shape": [3], "offset": 512}, entry["weights"]
            )
        self.assertRegex(runner.tool(self.cache, "show", "op").stdout, r"odd +F32 +\S+ +512")

    def test_a_file_of_the_users_is_never_overwritten(self):
        for content in (b"", b"notes", (2).to_bytes(8, "little") + b"{}"):
            self.path.write_bytes(content)
            with self.assertRaisesRegex(tilecache.Error, "export did not write it"):
                self.export_module(Shifted(), replace=True)
            self.assertEqual(self.path.read_bytes(), content)

    def test_the_layout_that_another_export_needs_stays(self):
        self.export_module(Shifted())
        self.export_module(Shifted(), "same")
        saved = self.path.read_bytes()
        with self.assertRaisesRegex(tilecache.Error, "holds other tensors"):
            self.export_module(Shifted(13), "other")
        self.assertEqual(self.path.read_bytes(), saved)
        self.export_module(Shifted(13), replace=True)
        self.assertEqual(self.header()["table"]["shape"], [2, 13])

    def test_nothing_is_written_if_the_entry_cannot_be_stored(self):
        self.export(lambda x: x.clone(), lambda: torch.randn(3))
        with self.assertRaisesRegex(tilecache.Error, "replace=True"):
            self.export_module(Shifted())
        self.assertEqual(list(self.directory.iterdir()), [self.cache])

    def test_a_captured_tensor_that_changes_is_refused(self):
        state = torch.zeros(10)
        for function in (
            lambda x: state[: len(x)].copy_(x),
            lambda x: sum_blocks(16)(x, state[:1]),
        ):
            with self.assertRaisesRegex(tilecache.Error, "keeps state between calls"):
                self.export_module(lambda x, change=function: [change(x), x.clone()][1])

    def test_weights_that_a_kernel_could_write_are_inout(self):
        state = torch.zeros(10)
        self.export_module(lambda x: [rectify()(state), x.clone()][1])
        for variant in runner.variants(self.cache, "op"):
            self.assertIn("inout weights: ", variant["signature"])

    def test_a_needless_file_and_a_missing_directory_are_explained(self):
        with self.assertRaisesRegex(tilecache.Error, "leave out weights="):
            self.export_module(lambda x: x.clone())
        self.path = self.directory / "missing" / "weights"
        with self.assertRaisesRegex(tilecache.Error, "there is no directory"):
            self.export_module(Shifted())


if __name__ == "__main__":
    python_tests.main()
