"""How each command's cost grows with its input, in CPU time, start-up included.

python -m benchmarks.scaling LLVM_BIN

A figure in brackets belongs to a run that left something undecided.
"""

import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import typer

from benchmarks.shapes import SHAPES, Body, arithmetic, function
from benchmarks.timing import PASSPROOF, timed

Commands = Iterator[tuple[str, list[object]]]

FROM_PYTHON = """
import sys, pathlib, passproof
source, target = (pathlib.Path(name).read_text() for name in sys.argv[1:])
passproof.assert_refines(source, target)
"""
FAULT = ("--inject", "gep-any-or")
ONE = ("--jobs", 1)
UNDECIDED = 3


def pair(llvm: Path, folder: Path, text: str) -> tuple[Path, Path]:
    source, target = folder / "source.ll", folder / "target.ll"
    source.write_text(text)
    timed(llvm / "opt", "-S", "-passes=instcombine<no-verify-fixpoint>", source, "-o", target)
    return source, target


def proofs(llvm: Path, source: Path, target: Path) -> Commands:
    check = [PASSPROOF, "check", source, *ONE]
    yield "prove", [PASSPROOF, "prove", source, target, *ONE]
    yield "check, built-in", check
    for name in ("aarch64", "x86_64"):
        yield f"check --llvm, {name}", [*check, "--llvm", llvm, "--target", name]


def with_a_bug(length: int) -> Callable[[Body], None]:
    """Arithmetic, and in its middle an `or` that the fault takes for an `add`."""

    def shape(body: Body) -> None:
        arithmetic(body)
        if body.size >= length // 2 and not any("load" in line for line in body.lines):
            wide = body.let(f"sext i32 {body.let('or i32 %a, 3')} to i64")
            body.mix(
                body.let(f"load i32, ptr {body.let(f'getelementptr i32, ptr %p, i64 {wide}')}")
            )

    return shape


def on_instructions(llvm: Path, folder: Path, length: int, rng: Random) -> Commands:
    for shape in SHAPES:
        files = pair(llvm, folder, function("f", shape, length, rng))
        for label, command in proofs(llvm, *files):
            yield f"{label}: {shape.__name__}", command
    source, target = pair(llvm, folder, function("f", arithmetic, length, rng))
    yield "assert_refines", [sys.executable, "-c", FROM_PYTHON, source, target]
    yield "compile", [PASSPROOF, "compile", source]
    source.write_text(function("f", with_a_bug(length), length, rng))
    yield "reduce", [PASSPROOF, "reduce", source, *FAULT]


def on_functions(llvm: Path, folder: Path, count: int, rng: Random) -> Commands:
    functions = (function(f"f{index}", rng.choice(SHAPES), 10, rng) for index in range(count))
    source, target = pair(llvm, folder, "".join(functions))
    yield from proofs(llvm, source, target)
    instcombine = ("--llvm", llvm, "--passes", "instcombine", *ONE)
    yield "check --passes instcombine", [PASSPROOF, "check", source, *instcombine]
    yield "assert_refines", [sys.executable, "-c", FROM_PYTHON, source, target]
    yield "compile", [PASSPROOF, "compile", source]
    cases = ("--cases", count, "--seed", rng.randrange(1000))
    yield "generate", [PASSPROOF, "generate", *cases]
    out = ("--out", folder / "found")
    yield "fuzz --passes instcombine", [PASSPROOF, "fuzz", *cases, *instcombine, *out]


def on_findings(llvm: Path, folder: Path, count: int, rng: Random) -> Commands:
    first, many = folder / f"first-{count}", folder / f"findings-{count}"
    trial = ("--llvm", llvm, "--passes", "separate-const-offset-from-gep", "--focus", "gep")
    fuzz = [PASSPROOF, "fuzz", *trial, "--max-findings", 1, "--seed", rng.randrange(1000), *ONE]
    timed(*fuzz, "--out", first)
    finding = min(first.glob("*/finding.json")).parent
    for index in range(count):
        shutil.copytree(finding, many / f"finding-{index}")
    replay = (many, "--llvm", llvm, *ONE)
    yield "replay", [PASSPROOF, "replay", *replay]
    yield "report", [PASSPROOF, "report", many, "--out", folder / "report.html"]
    yield "fuzz, to its first finding", [*fuzz, "--out", many]
    config = folder / "passproof.toml"
    config.write_text('[[campaign]]\nllvm = "builtin"\n')
    night = ("--config", config, "--time", 1, "--out", many, "--reports", folder / "reports", *ONE)
    yield "nightly --time 1", [PASSPROOF, "nightly", *night]
    yield "accept", [PASSPROOF, "accept", many]
    one = many / "finding-0"
    yield "export", [PASSPROOF, "export", one, "--llvm", llvm, "--out", folder / f"export-{count}"]
    yield "bisect", [PASSPROOF, "bisect", one, "--llvm", llvm, *ONE]


TABLES = {
    "instructions": (on_instructions, (10, 100, 1000)),
    "functions": (on_functions, (100, 10_000)),
    "findings": (on_findings, (10, 1000)),
}


def main(llvm: Path, seed: int = 1, only: str = "") -> None:
    for unit in [only] if only else TABLES:
        commands, sizes = TABLES[unit]
        rows: defaultdict[str, list[str]] = defaultdict(list)
        for size in sizes:
            with TemporaryDirectory() as folder:
                for label, command in commands(llvm, Path(folder), size, Random(seed)):
                    run = timed(*command)
                    cell = f"{run.seconds:.2f}"
                    rows[label].append(f"({cell})" if run.status == UNDECIDED else cell)
        print("\n| Command |", " | ".join(f"{size:,} {unit}" for size in sizes), "|")
        print("|---" * (1 + len(sizes)) + "|")
        for label, cells in rows.items():
            print(f"| {label} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
