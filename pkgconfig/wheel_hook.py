"""Tells hatchling the version, and adds what make builds to the wheel."""

import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent.parent
OLDEST_GLIBC_MINOR = 28


def version() -> str:
    header = (ROOT / "include/tilecache.h").read_text()
    return ".".join(re.findall(r"^#define TC_VERSION_\w+ (\d+)$", header, re.MULTILINE))


def make(goal: str) -> None:
    # A make that started pip has not passed its job slots on.
    environment = os.environ | {"MAKEFLAGS": ""}
    subprocess.run(["make", f"-j{os.cpu_count()}", goal], cwd=ROOT, env=environment, check=True)


def platform_tag(binaries: list[Path]) -> str:
    """For the oldest glibc that has every symbol which the binaries use."""
    symbols = subprocess.check_output(["objdump", "--dynamic-syms", *binaries], text=True)
    minor = max(OLDEST_GLIBC_MINOR, *map(int, re.findall(r"GLIBC_2\.(\d+)", symbols)))
    return f"manylinux_2_{minor}_{platform.machine()}"


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("an editable install would lack the library; install without -e")
        make("wheel-needs")
        make("wheel-files")
        package = ROOT / os.environ.get("BUILD", "build") / "wheel-files/tilecache"
        binaries = [package / "program", *package.glob("*.so"), *package.glob("lib/*.so.*")]
        build_data["force_include"][str(package)] = "tilecache"
        build_data["shared_scripts"][str(package / "program")] = "tilecache"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(binaries)}"
