"""The released tool and this one share a cache, and their histories are told apart.

released_cache.py TOOL RELEASED_TOOL
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def run(tool, cache, *arguments, check=True):
    command = [tool, "--json", "--cache", cache, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=check)


def replace(tool, cache, number):
    library = cache.parent / f"{number}.so"
    source = f"int call(void) {{ return {number}; }}"
    subprocess.run(
        ["cc", "-xc", "-shared", "-fPIC", "-", "-o", library], input=source, text=True, check=True
    )
    run(tool, cache, "add", library, "--name", "k", "--signature", "", "--replace")


def ids(tool, cache):
    return [entry["id"] for entry in json.loads(run(tool, cache, "ls").stdout)]


def each_reads_what_the_other_wrote(tool, released_tool, cache):
    for number, writer in enumerate([released_tool, tool, tool, released_tool, tool]):
        replace(writer, cache, number)
        for reader in tool, released_tool:
            run(reader, cache, "verify")
        assert ids(tool, cache) == ids(released_tool, cache) != []


def a_copy_over_a_released_cache_is_detected(tool, released_tool, image, release):
    replace(released_tool, image, 1)
    replace(released_tool, image, 2)
    time.sleep(1.1)  # The released revisions have only their dates, in seconds, to go by.
    replace(tool, release, 3)
    subprocess.run(["cp", "-rf", f"{release}/.", image], check=True)
    assert "copied over each other" in run(tool, image, "show", "k", check=False).stderr


def the_released_tool_passes_over_what_is_new(tool, released_tool, cache):
    ptx = cache.parent / "k.ptx"
    ptx.write_text(".version 8.0 .target sm_80 .address_size 64 .entry k(.param .f32 a) {}")
    library = cache.parent / "named.so"
    command = ["cc", "-xc", "-shared", "-fPIC", "-", "-o", library]
    subprocess.run(command, input="int named(void) { return 0; }", text=True, check=True)
    for file, launch in (ptx, "k<<<1, 1>>>({f32(0.5)})"), (library, "int named()"):
        run(tool, cache, "add", file, "--name", file.stem, "--signature", "", "--launch", launch)
    assert ids(released_tool, cache) == ids(tool, cache)
    assert "upgrade" in run(released_tool, cache, "run", "named", check=False).stderr
    assert "upgrade" in run(released_tool, cache, "show", "k").stdout
    run(released_tool, cache, "verify")
    run(released_tool, cache, "gc", "--older", "0s")
    run(tool, cache, "verify")


def what_only_the_released_tool_accepts_is_still_copied(tool, released_tool, cache):
    library = cache.parent / "wrapper.so"
    source = "int cuInit(int); int __tvm_ffi_main(void) { return cuInit(0); }"
    command = ["cc", "-xc", "-shared", "-fPIC", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    adding = ["add", library, "--name", "wrapper", "--signature", "x: f32[n]"]
    assert "stream" in run(tool, cache, *adding, check=False).stderr
    run(released_tool, cache, *adding)
    run(tool, cache.parent / "copy", "import", cache)
    assert ids(tool, cache.parent / "copy") == ids(released_tool, cache)


def main():
    tool, released_tool = sys.argv[1:]
    with tempfile.TemporaryDirectory() as directory:
        shared, image, release = (Path(directory, name) for name in ("shared", "image", "release"))
        each_reads_what_the_other_wrote(tool, released_tool, shared)
        a_copy_over_a_released_cache_is_detected(tool, released_tool, image, release)
        the_released_tool_passes_over_what_is_new(tool, released_tool, Path(directory, "new"))
        old = Path(directory, "old")
        what_only_the_released_tool_accepts_is_still_copied(tool, released_tool, old)
    print("ok   the released tool shares a cache with this one")


if __name__ == "__main__":
    main()
