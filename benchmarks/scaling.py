"""How each command's cost grows with its input, in CPU time, start-up included.

python -m benchmarks.scaling
"""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.timing import PASSPROOF, timed

OPERATIONS = ("add nsw", "sub", "xor", "and", "or", "shl", "mul")
FROM_PYTHON = """
import sys, pathlib, passproof
source, target = (pathlib.Path(name).read_text() for name in sys.argv[1:])
passproof.assert_refines(source, target)
"""


def chain(name: str, length: int, rng: Random) -> str:
    """A function of this many instructions, in which each feeds the next."""
    lines = [f"define i32 @{name}(i32 %v0, i32 %y) {{"]
    for index in range(1, length):
        operation = rng.choice(OPERATIONS)
        other = rng.randrange(1, 9) if operation in ("shl", "mul") or rng.getrandbits(1) else "%y"
        lines.append(f"  %v{index} = {operation} i32 %v{index - 1}, {other}")
    return "\n".join([*lines, f"  ret i32 %v{length - 1}", "}", ""])


def on_functions(folder: Path, count: int, length: int) -> Iterator[tuple[str, list[object]]]:
    rng, source, target = Random(count), folder / "source.ll", folder / "target.ll"
    source.write_text("".join(chain(f"f{index}", length, rng) for index in range(count)))
    target.write_text(source.read_text().replace(" nsw", ""))
    one = ["--jobs", 1]
    yield "prove", [PASSPROOF, "prove", source, target, *one]
    if count == 1:
        yield "assert_refines", [sys.executable, "-c", FROM_PYTHON, source, target]
    llvm = [PASSPROOF, "check", source, "--llvm", 22, *one]
    yield "check --passes instcombine", [*llvm, "--passes", "instcombine"]
    yield "compile", [PASSPROOF, "compile", source]
    if count < 1000:
        yield "check, built-in", [PASSPROOF, "check", source, *one]
        yield "check --llvm 22", llvm
    if count > 1:
        yield "generate", [PASSPROOF, "generate", "--cases", count, "--seed", 1]


def on_findings(folder: Path, count: int) -> Iterator[tuple[str, list[object]]]:
    seed, many = folder / "seed", folder / f"findings-{count}"
    fault = ("--inject", "gep-any-or", "--focus", "gep", "--max-findings", 1)
    timed(PASSPROOF, "fuzz", *fault, "--seed", 1, "--out", seed)
    for index in range(count):
        shutil.copytree(min(seed.glob("*/finding.json")).parent, many / f"finding-{index}")
    yield "replay", [PASSPROOF, "replay", many, "--jobs", 1]
    yield "report", [PASSPROOF, "report", many, "--out", folder / "report.html"]


def main() -> None:
    print(f"| nothing | --help {timed(PASSPROOF, '--help')[0]:.2f} |")
    with TemporaryDirectory() as name:
        folder = Path(name)
        inputs = {f"{n} instructions": on_functions(folder, 1, n) for n in (10, 100, 1000)}
        inputs |= {f"{n} functions": on_functions(folder, n, 10) for n in (100, 10_000)}
        inputs |= {f"{n} findings": on_findings(folder, n) for n in (10, 1000)}
        for size, commands in inputs.items():
            costs = (f"{label} {timed(*command)[0]:.2f}" for label, command in commands)
            print(f"| {size} | {'; '.join(costs)} |", flush=True)


if __name__ == "__main__":
    main()
