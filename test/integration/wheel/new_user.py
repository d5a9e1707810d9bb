"""Follows the README and the tutorial as a new user would, outside the checkout.

new_user.py WHEEL cpu|cuda

The wheel goes into a fresh environment. PyTorch and the producers are borrowed from this Python.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import venv
from pathlib import Path

import python_tests

ROOT = Path(__file__).resolve().parents[3]
WHEEL, DEVICE = Path(sys.argv.pop(1)).resolve(), sys.argv.pop(1)
README, TUTORIAL = ROOT / "README.md", ROOT / "docs/tutorial.md"
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"}


def block(page, language, fragment):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return next(text for text in blocks if fragment in text)


def setUpModule():
    global HOME, ENVIRONMENT
    os.umask(0o022)
    HOME = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    prefix = HOME / "venv"
    venv.create(prefix, symlinks=True)
    python = prefix / "bin/python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-index"]
    subprocess.run([*install, WHEEL], check=True, env={"PATH": os.environ["PATH"]})
    (packages,) = prefix.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(sys.path[1:]))
    ENVIRONMENT = {"HOME": str(HOME), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    if DEVICE == "cuda":
        for name in {"LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES"} & os.environ.keys():
            ENVIRONMENT[name] = os.environ[name]
    ENVIRONMENT["PKG_CONFIG_PATH"] = run("python -m tilecache --pkg-config-path").strip()


def run(commands):
    outcome = subprocess.run(
        ["sh", "-ec", commands], cwd=HOME, env=ENVIRONMENT, capture_output=True, text=True
    )
    assert outcome.returncode == 0, f"{commands}\n{outcome.stdout}{outcome.stderr}"
    return outcome.stdout


def copy_example(name):
    shutil.copy(ROOT / "docs/examples" / name, HOME)


class Contents(unittest.TestCase):
    def test_it_needs_only_glibc(self):
        files = "venv/bin/tilecache $(find venv/lib/*/site-packages/tilecache -name '*.so.0')"
        needed = set(re.findall(r"NEEDED +(\S+)", run(f"objdump -p {files}")))
        self.assertEqual({name for name in needed if "ld-linux" not in name} - GLIBC, set())
        self.assertIn("libc.so.6", needed)

    def test_importing_it_imports_no_framework(self):
        run("python -c \"import sys, tilecache; assert not {'torch', 'jax'} & set(sys.modules)\"")

    def test_the_tool_and_the_wheel_have_one_version(self):
        self.assertIn(WHEEL.name.split("-")[1], run("tilecache --version"))


@python_tests.only_if(DEVICE == "cpu")
class OnTheHost(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        (HOME / "scale.py").write_text(block(README, "python", "tilelang"))
        (HOME / "main.c").write_text(block(README, "c", "int main"))
        cls.output = run(block(README, "sh", "./main"))

    def test_the_readme_reaches_pytorch_and_c(self):
        self.assertIn("tensor([10., 10., 10., 10.])", self.output)
        self.assertEqual(self.output.splitlines()[-1], "10 20 30 40")

    def test_cmake_finds_it_even_as_the_first_release(self):
        project = block(ROOT / "docs/installing.md", "cmake", "tilecache::tilecache")
        (HOME / "CMakeLists.txt").write_text(re.sub(r"tilecache [\d.]+", "tilecache 0.1", project))
        run(block(ROOT / "docs/installing.md", "sh", "--cmake-path"))
        self.assertEqual(run("build/main"), "10 20 30 40\n")

    def test_the_tutorial_updates_a_running_server(self):
        def step(fragment):
            return run(block(TUTORIAL, "sh", fragment))

        def press_enter():
            server.stdin.write("\n")
            server.stdin.flush()
            return server.stdout.readline()

        copy_example("server.c")
        for fragment in ("show", "check", "minisign", "server.c"):
            step(fragment)
        self.assertIn("4097..5000", run("! tilecache check scale n=1..5000 --target host"))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = block(TUTORIAL, "sh", "./server")
        with subprocess.Popen(
            command, shell=True, cwd=HOME, env=ENVIRONMENT, text=True, **pipes
        ) as server:
            first, second = (block(TUTORIAL, "text", start) for start in ("10", "11"))
            self.assertEqual(press_enter(), first)
            step("sed")
            self.assertEqual(press_enter(), second)
            step("stranger")
            self.assertEqual(press_enter(), second)
            step("rollback")
            self.assertEqual(press_enter(), first)
            self.assertIn("trusted key", server.communicate()[1])


@python_tests.only_if(DEVICE == "cuda")
class OnTheGpu(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        (HOME / "export_rms_norm.py").write_text(block(README, "python", "liger"))
        run("python export_rms_norm.py")

    def test_it_runs_from_c(self):
        copy_example("rms_norm.cu")
        command = (HOME / "rms_norm.cu").read_text().splitlines()[0].strip("/* ")
        self.assertIn("correct", run(command))

    def test_it_runs_from_pytorch(self):
        shutil.copy(Path(__file__).with_name("beside_liger.py"), HOME)
        print(run("python beside_liger.py"))


if __name__ == "__main__":
    python_tests.main()
