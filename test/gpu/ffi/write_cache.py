"""Usage: write_cache.py TOOL CUTLASS_HEADERS OUTPUT

Has real producers compile tvm-ffi exports for Hopper, with no GPU. Adds them to OUTPUT/cache, and
saves calls of each in OUTPUT/cases. Run it through write_cache.sh.
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import torch

from cases import Case, exactly, given, roughly, save_cases, small_integers

TOOL, CUTLASS_HEADERS, OUTPUT = map(Path, sys.argv[1:])


def only_object(variable):
    (path,) = Path(os.environ[variable]).rglob("*.o")
    return path


def build_attention():
    from flash_attn.cute.interface import _flash_attn_fwd
    from torch._subclasses.fake_tensor import FakeTensorMode

    with FakeTensorMode():
        q, k, v = (torch.empty(2, 256, 4, 64, dtype=torch.float16, device="cuda") for _ in "qkv")
        _flash_attn_fwd(q, k, v, causal=True)
    return only_object("FLASH_ATTENTION_CUTE_DSL_CACHE_DIR")


def attention_cases():
    for batch, length, heads in (1, 128, 2), (2, 333, 3):
        q, k, v = (torch.randn(batch, length, heads, 64).half() for _ in "qkv")
        expected = torch.nn.functional.scaled_dot_product_attention(
            *(x.double().transpose(1, 2) for x in (q, k, v)), is_causal=True, scale=0.125
        ).transpose(1, 2)
        output = roughly(expected, torch.float16, 2e-3, 1e-2)
        yield Case([given(q), given(k), given(v), output, 0.125], None)


def build_rms_norm():
    from cutlass import BFloat16
    from quack.rmsnorm import _compile_rmsnorm_fwd

    dtypes = BFloat16, BFloat16, None, BFloat16, None, None
    _compile_rmsnorm_fwd(*dtypes, 1024, False, False, False, False)
    return only_object("QUACK_CACHE_DIR")


def rms_norm_cases():
    # The second is so small that the epsilon of the launch description matters.
    for rows, size in (8, 1.0), (77, 0.003):
        x, weight = (size * torch.randn(rows, 1024)).bfloat16(), torch.randn(1024).bfloat16()
        expected = torch.nn.functional.rms_norm(x.double(), (1024,), weight.double(), 1e-5)
        yield Case([given(x), given(weight), roughly(expected, torch.bfloat16, 1e-3, 1e-2)], None)


def build_silu_and_mul():
    from flashinfer.jit.activation import gen_act_and_mul_module

    gen_act_and_mul_module("silu").build()
    (path,) = Path(os.environ["FLASHINFER_WORKSPACE_BASE"]).rglob("silu_and_mul.so")
    return path


def silu_and_mul_cases():
    for rows, width in (8, 1024), (33, 1000):
        x = torch.randn(rows, 2 * width).half()
        expected = torch.nn.functional.silu(x[:, :width].double()) * x[:, width:].double()
        yield Case([given(x), roughly(expected, torch.float16, 1e-4, 4e-3)], None)


def build_affine(host):
    import tvm

    size = tvm.te.var("n")
    x = tvm.te.placeholder((size,), "float32", "x")
    y = tvm.te.compute((size,), lambda i: x[i] * 2 + 1, name="y")
    function = tvm.te.create_prim_func([x, y]).with_attr("global_symbol", "affine")
    schedule = tvm.s_tir.Schedule(function)
    (loop,) = schedule.get_loops(schedule.get_sblock("y"))
    blocks, threads = schedule.split(loop, [None, 128])
    schedule.bind(blocks, "blockIdx.x")
    schedule.bind(threads, "threadIdx.x")
    path = Path(f"affine_{host}.so")
    with tvm.target.Target({"kind": "cuda", "arch": "sm_90"}, host=host) as target:
        tvm.compile(schedule.mod, target=target).export_library(str(path))
    return path


def affine_cases():
    for size in 1000, 4097:
        x = small_integers(torch.float32, size)
        yield Case([given(x), exactly(2 * x + 1)], None)


def build_gemm():
    import tvm_ffi.libinfo

    headers = CUTLASS_HEADERS, *tvm_ffi.libinfo.include_paths()
    flags = ["-O2", "-arch=sm_90", "--expt-relaxed-constexpr", "-shared", "-Xcompiler", "-fPIC"]
    source = Path(__file__).with_name("gemm.cu")
    includes = [f"-I{directory}" for directory in headers]
    subprocess.run(["nvcc", *flags, *includes, source, "-o", "gemm.so"], check=True)
    return Path("gemm.so")


def gemm_cases():
    for m, n, k in (128, 128, 64), (77, 264, 136):
        a, b = small_integers(torch.float16, m, k), small_integers(torch.float16, n, k)
        yield Case([given(a), given(b), exactly((a.float() @ b.float().T).half())], None)


def add(name, build, make_cases, signature, launch):
    options = ["--name", name, "--signature", signature, "--launch", launch]
    subprocess.run([TOOL, "--cache", OUTPUT / "cache", "add", build(), *options], check=True)
    save_cases(OUTPUT / "cases", name, make_cases)


def main():
    heads = "f16[b, s, h, 64]"
    add(
        "attention",
        build_attention,
        attention_cases,
        f"q: {heads}, k: {heads}, v: {heads}, out o: {heads}, scale: f32",
        f"func(q, k, v, o, none, scale, {'none, ' * 9}(none, none), none, none)",
    )
    add(
        "rms_norm",
        build_rms_norm,
        rms_norm_cases,
        "x: bf16[m, 1024], w: bf16[1024], out y: bf16[m, 1024]",
        "func(x, w, none, none, y, none, none, none, 1e-5)",
    )
    add(
        "silu_and_mul",
        build_silu_and_mul,
        silu_and_mul_cases,
        "x: f16[m, 2 * d], out y: f16[m, d]",
        "silu_and_mul(y, x, false)",
    )
    for host in "c", "llvm":
        build = partial(build_affine, host)
        add(f"affine_{host}", build, affine_cases, "x: f32[n], out y: f32[n]", "affine(x, y)")
    add(
        "gemm",
        build_gemm,
        gemm_cases,
        "a: f16[m, k], b: f16[n, k], out c: f16[m, n] where k % 8 == 0, n % 8 == 0, k > 0",
        "gemm(a, b, c)",
    )


main()
