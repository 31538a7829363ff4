from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from backend.compiler import Options
from fuzzer.campaign.observer import Observer
from fuzzer.campaign.plan import DEFAULT_SECONDS, Entry, Plan, Summary, fresh_seed
from fuzzer.cli import options as shared
from fuzzer.cli.output import ExitStatus, print_json
from fuzzer.cli.verdicts import warn_of_own_bugs
from fuzzer.findings.finding import Finding
from fuzzer.findings.store import DEFAULT_FOLDER
from fuzzer.reports import campaign as reports
from fuzzer.reports.progress import StatusLine


def fuzz(
    *,
    focus: shared.Focus = None,
    time: Annotated[
        float | None,
        Option(metavar="SECONDS", help=f"How long. Default, without --cases: {DEFAULT_SECONDS:g}."),
    ] = None,
    cases: Annotated[int | None, Option(min=1, metavar="N", help="How many cases.")] = None,
    max_findings: Annotated[
        int | None, Option(min=1, metavar="N", help="Stop at this many findings.")
    ] = None,
    seed: shared.Seed = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where findings go.")] = DEFAULT_FOLDER,
    save_cases: Annotated[
        Path | None, Option(metavar="FILE", help="Write all the cases as one module.")
    ] = None,
    corpus: Annotated[
        Path | None, Option(metavar="DIR", help="Mutate the .ll files there instead.")
    ] = None,
    options: Options,
    baseline: shared.Baseline = None,
    only_pass: shared.OnlyPass = None,
    proving: shared.Proving,
    jobs: shared.Jobs = None,
    cluster: shared.Cluster = None,
    as_json: shared.AsJson = False,
) -> None:
    """Generate functions, compile them, and prove every pass."""
    from fuzzer.campaign.run import run_campaign

    plan = Plan(
        proving.setup(options, only_pass, baseline),
        focuses=shared.focuses_in(focus),
        seconds=shared.positive("--time", time) or (None if cases else DEFAULT_SECONDS),
        cases=cases,
        max_findings=max_findings,
        seed=fresh_seed() if seed is None else seed,
        out=out,
        corpus=corpus,
        save_cases=save_cases,
        jobs=jobs,
        cluster=cluster,
        hasty=proving.timeout is None,
    )
    with closing(StatusLine()) as line:
        summary = run_campaign(plan, LiveReport(line))
    if as_json:
        print_json(reports.summary_json(summary))
    else:
        print(reports.summary_text(summary))
    warn_of_own_bugs(summary.tally)
    raise Exit(_exit_status(summary))


def _exit_status(summary: Summary) -> ExitStatus:
    if summary.entries:
        return ExitStatus.WRONG
    return ExitStatus.FINE if summary.tested else ExitStatus.UNDECIDED


class LiveReport(Observer):
    def __init__(self, line: StatusLine) -> None:
        self._line = line
        self._announced: Plan | None = None

    def progress(self, summary: Summary) -> None:
        if self._announced is not summary.plan:
            self._announced = summary.plan
            self._line.say(f"Fuzzing with seed {summary.plan.seed}")
        self._line.update(lambda: reports.progress_text(summary))

    def found(self, entry: Entry) -> None:
        self._line.say(reports.headline(entry.finding, entry.path))

    def unsaved(self, finding: Finding, problem: str) -> None:
        self._line.say("\n".join((f"passproof: {problem}", *reports.finding_text(finding))))

    def notice(self, message: str) -> None:
        self._line.say(f"passproof: {message}")
