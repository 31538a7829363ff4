from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from backend.compiler import Options
from backend.reading import read_module
from fuzzer.checking.pairs import pair_tasks
from fuzzer.cli.options import AsJson, Jobs, Proving
from fuzzer.cli.verdicts import report, run_with_progress


def prove(
    source: Annotated[Path, Argument(metavar="SRC")],
    target: Annotated[Path | None, Argument(metavar="[TGT]")] = None,
    *,
    proving: Proving,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Prove that one function refines another.

    Two modules are paired by function name. In one file, @src goes with @tgt, and @srcX with @tgtX.
    """
    setup = proving.setup(Options())
    tasks = pair_tasks(read_module(source), read_module(target) if target else None, setup)
    raise Exit(report(run_with_progress(tasks, jobs), setup, as_json))
