from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from backend.compiler import Options
from fuzzer.checking.modules import file_tasks
from fuzzer.cli.options import AsJson, Baseline, Jobs, OnlyPass, Proving
from fuzzer.cli.verdicts import report, run_with_progress


def check(
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    options: Options,
    proving: Proving,
    only_pass: OnlyPass = None,
    baseline: Baseline = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Compile your .ll, .bc or .mir files, and prove every pass."""
    setup = proving.setup(options, only_pass, baseline)
    tasks = [task for path in files for task in file_tasks(path, setup)]
    raise Exit(report(run_with_progress(tasks, jobs), setup, as_json))
