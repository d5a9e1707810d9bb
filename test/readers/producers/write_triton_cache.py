"""Has the installed Triton compile the test kernels into a cache, with no GPU."""

import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import triton
from triton.backends.compiler import GPUTarget

from cases import save_cases
from triton_kernels import calls

HOPPER = GPUTarget("cuda", 90, 32)


def compile_call(call, target):
    """Goes through the JIT, which specialises the kernel for its arguments as a launch would."""
    driver = SimpleNamespace(
        get_current_device=lambda: target.backend,
        get_current_stream=lambda _device: 0,
        get_current_target=lambda: target,
    )
    triton.runtime.driver.set_active(driver)
    return call.kernel.warmup(*call.arguments, grid=call.grid, **call.options)


def key_of(compiled):
    return Path(triton.runtime.cache.get_cache_manager(compiled.hash).cache_dir).name


def parameter_sizes(compiled):
    """As the PTX has them. The fixtures' stand-ins for cubins are made from these."""
    pattern = rf"\.param .*?\.[a-z](\d+) .*?{compiled.name}_param_\d+(?:\[(\d+)\])?"
    declarations = re.findall(pattern, compiled.asm.get("ptx", ""))
    return [int(bits) // 8 * int(count or 1) for bits, count in declarations]


def line_for(label, compiled):
    sizes = ", ".join(map(str, parameter_sizes(compiled)))
    return f"{label} {key_of(compiled)} {compiled.name}({sizes})\n"


def main():
    names = Path(sys.argv[1])
    os.environ["TRITON_CACHE_DIR"] = str(names.with_name("cache"))
    lines = []
    for label, call in calls().items():
        compiled = compile_call(call, HOPPER)
        save_cases(names.with_name("cases"), label, call.cases, f"@{key_of(compiled)}")
        lines.append(line_for(label, compiled))
    names.write_text("".join(lines))


if __name__ == "__main__":
    main()
