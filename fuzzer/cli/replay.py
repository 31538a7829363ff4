from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from backend.errors import InputError
from fuzzer.checking.examine import Outcome, Setup
from fuzzer.checking.modules import file_tasks
from fuzzer.cli.options import AsJson, Given, Jobs, OnlyPass, Proving
from fuzzer.cli.output import ExitStatus, complain
from fuzzer.cli.verdicts import report, run_with_progress
from fuzzer.findings import store
from fuzzer.findings.finding import fails_alike
from fuzzer.findings.replay import Overrides, replay_tasks, setup_for
from smt.verdict import RIGHT

BISECT_GOOD, BISECT_BAD, BISECT_SKIP = 0, 1, 125


def replay(
    paths: Annotated[list[Path] | None, Argument(metavar="[PATH]...")] = None,
    *,
    given: Given,
    only_pass: OnlyPass = None,
    proving: Proving,
    bisect: Annotated[
        bool, Option("--bisect", help="Exit as `git bisect run` wants: 0, 1, or 125 if undecided.")
    ] = False,
    interesting: Annotated[
        Path | None,
        Option(metavar="FILE", help="For llvm-reduce: exit 0 if FILE fails as the finding does."),
    ] = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Run saved findings again.

    Each PATH is a finding or a folder of them, by default crashes/. A finding runs on its own
    compiler and options, but for those that you name.
    """
    overrides = Overrides(given, lambda own: proving.settings(own, only_pass), proving.audit)
    paths = paths or [store.DEFAULT_FOLDER]
    if interesting:
        raise Exit(0 if _is_interesting(interesting, paths, overrides, jobs) else 1)
    outcomes = run_with_progress(replay_tasks(paths, overrides), jobs)
    errors = [outcome.error for outcome in outcomes if outcome.error]
    status = report([each for each in outcomes if not each.error], Setup(), as_json, errors=errors)
    for error in errors:
        complain(error)
    if bisect:
        raise Exit(_bisect_status(outcomes))
    raise Exit(ExitStatus.BAD_INPUT if errors else status)


def _bisect_status(outcomes: list[Outcome]) -> int:
    if any(outcome.fails for outcome in outcomes):
        return BISECT_BAD
    cleared = outcomes and all(outcome.result.status in RIGHT for outcome in outcomes)
    return BISECT_GOOD if cleared else BISECT_SKIP


def _is_interesting(file: Path, paths: list[Path], overrides: Overrides, jobs: int | None) -> bool:
    if len(paths) != 1:
        raise InputError("--interesting needs exactly one finding")
    finding = store.load(store.locate_one(paths[0]))
    outcomes = run_with_progress(file_tasks(file, setup_for(finding, overrides)), jobs)
    return any(fails_alike(outcome, finding.blame) for outcome in outcomes)
