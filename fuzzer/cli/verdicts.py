"""What `check`, `prove` and `replay` share: run the tasks, report, and choose the exit status."""

import sys
from collections.abc import Sequence
from contextlib import closing

from fuzzer.checking.examine import Outcome, Setup
from fuzzer.checking.tally import Tally
from fuzzer.checking.tasks import Task, run_tasks
from fuzzer.cli.output import ExitStatus, print_json
from fuzzer.reports.counts import own_bug_report
from fuzzer.reports.progress import StatusLine
from fuzzer.reports.results import results_json, results_text


def run_with_progress(tasks: Sequence[Task], jobs: int | None) -> list[Outcome]:
    with closing(StatusLine()) as line:
        return run_tasks(
            tasks, jobs, lambda done, total: line.update(lambda: f"{done:,} of {total:,} functions")
        )


def report(outcomes: Sequence[Outcome], setup: Setup, as_json: bool, **more: object) -> ExitStatus:
    tally = Tally.of(outcomes)
    if as_json:
        print_json(results_json(outcomes, tally, setup) | more)
    else:
        print(results_text(outcomes, tally, setup))
    warn_of_own_bugs(tally)
    if any(outcome.fails for outcome in outcomes):
        return ExitStatus.WRONG
    return ExitStatus.FINE if tally.decided == tally.total else ExitStatus.UNDECIDED


def warn_of_own_bugs(tally: Tally) -> None:
    for line in own_bug_report(tally):
        print(line, file=sys.stderr)
