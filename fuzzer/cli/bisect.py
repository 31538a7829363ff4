from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from fuzzer.checking.examine import Outcome
from fuzzer.cli.options import AsJson, Jobs, LlvmArguments, Passes, Proving
from fuzzer.cli.output import ExitStatus, print_json
from fuzzer.cli.verdicts import run_with_progress
from fuzzer.findings import history, store
from fuzzer.findings.replay import Overrides
from fuzzer.reports.layout import paragraphs, table
from fuzzer.reports.results import blame_words

HEADINGS = {
    "wrong": "Wrong on",
    "other": "Wrong in another way on",
    "right": "Right on",
    "undecided": "Undecided on",
}


def bisect(
    path: Annotated[Path, Argument(metavar="FINDING")],
    llvm: Annotated[
        list[str] | None,
        Option(metavar="RELEASE|DIR", help="Try only these builds. Repeatable."),
    ] = None,
    *,
    passes: Passes = None,
    arguments: LlvmArguments = None,
    proving: Proving,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Say which of the installed releases of LLVM get a finding wrong."""
    path = store.locate_one(path)
    finding, builds = store.load(path), history.builds_to_try(llvm or ())
    given = {"command": None, "arguments": arguments or ()} | ({"passes": passes} if passes else {})
    tasks = history.tasks_on(builds, path, Overrides(given, proving.settings, proving.audit))
    outcomes = run_with_progress(tasks, jobs)
    states = [history.state_of(outcome, finding) for outcome in outcomes]
    rows = [
        {"release": build.release, "build": build.title, "state": state, "detail": _detail(outcome)}
        for build, state, outcome in zip(builds, states, outcomes, strict=True)
    ]
    if as_json:
        by_state = {s: [row["release"] for row in rows if row["state"] == s] for s in HEADINGS}
        print_json({"releases": rows, **by_state})
    else:
        spans = {words: history.spans(builds, states, state) for state, words in HEADINGS.items()}
        closing = " ".join(f"{words} {span}." for words, span in spans.items() if span)
        print(paragraphs([table(list(row.values())[1:] for row in rows), [closing]]))
    if any(outcome.fails for outcome in outcomes):
        raise Exit(ExitStatus.WRONG)
    raise Exit(ExitStatus.UNDECIDED if "undecided" in states else ExitStatus.FINE)


def _detail(outcome: Outcome) -> str:
    result = outcome.result
    if outcome.error:
        return outcome.error.removeprefix(outcome.file).lstrip(":/ ").partition("\n")[0]
    if result.blame:
        return f"{result.status}{blame_words(result.blame)}"
    return f"{result.status}{'' if result.changed else ' (unchanged)'}"
