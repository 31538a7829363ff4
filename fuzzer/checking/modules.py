"""`check`: compile a user's files, and judge every pass on every function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from backend.compiler import Compiler, MachineTester, Trace
from backend.errors import InputError
from backend.ir.limits import check_size
from backend.ir.listing import ModuleText
from backend.reading import read_module
from fuzzer.checking.examine import Outcome, Setup, compile_module, compile_with
from fuzzer.checking.tasks import Task

SMALLEST_BATCH, LARGEST_BATCH = 10, 100
SHARES = 8
"""A compiler's start-up favours large batches, and even shares for the workers small ones."""


def file_tasks(path: Path, setup: Setup) -> list[Task]:
    if path.suffix.lower() == ".mir":
        return [_machine_task(path, setup)]
    return module_tasks(read_module(path), setup)


def _machine_task(path: Path, setup: Setup) -> Task:
    check_size(path.stat().st_size, path)
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    text = "".join(f"{line.rstrip()}\n" for line in lines)  # Its documents are cut at exact lines.

    def run_passes(compiler: Compiler) -> list[Trace]:
        if not isinstance(compiler, MachineTester):
            raise InputError(f"{path}: a .mir file needs an installed LLVM: give --llvm RELEASE")
        return compiler.compile_mir(text, str(path))

    compiled = {each.trace.source.name: each for each in compile_with(setup, run_passes)}
    if not compiled:
        raise InputError(f"{path}: holds no machine function")
    return Task(str(path), list(compiled), lambda names: (compiled[n].outcome() for n in names))


def module_tasks(module: ModuleText, setup: Setup, only: str | None = None) -> list[Task]:
    """The batches do not depend on the number of workers, so neither do the results."""
    if not module.definitions:
        raise InputError(f"{module.origin}: defines no function")

    def run(names: Sequence[str]) -> Iterator[Outcome]:
        return (each.outcome() for each in compile_module(setup, module, names))

    size = min(max(len(module.definitions) // SHARES, SMALLEST_BATCH), LARGEST_BATCH)
    return Task(module.origin, [only] if only else list(module.definitions), run).split(size)
