from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from fuzzer.campaign.plan import fresh_seed
from fuzzer.cli import options as shared
from fuzzer.cli.fuzz import LiveReport
from fuzzer.cli.output import ExitStatus, complain, print_json
from fuzzer.cli.verdicts import warn_of_own_bugs
from fuzzer.reports.progress import StatusLine

if TYPE_CHECKING:
    from fuzzer.nightly.run import Night


def nightly(
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Default: passproof.toml, if there is one.")
    ] = None,
    time: Annotated[float | None, Option(metavar="SECONDS", help="For all campaigns.")] = None,
    seed: shared.Seed = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where findings are kept.")] = None,
    reports: Annotated[
        Path | None, Option(metavar="DIR", help="For the JUnit XML, Markdown, HTML and JSON.")
    ] = None,
    llvm: Annotated[
        str | None, Option(metavar="bundled|RELEASE|DIR", help="For every campaign.")
    ] = None,
    baseline: shared.Baseline = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="As for fuzz.")] = None,
    jobs: shared.Jobs = None,
    cluster: shared.Cluster = None,
    as_json: shared.AsJson = False,
) -> None:
    """Run passproof.toml's campaigns, and fail on new findings.

    The saved findings are replayed first. An option replaces what the file says.
    """
    from fuzzer.nightly.config import read_config
    from fuzzer.nightly.run import run_night
    from fuzzer.reports.night import night_json, night_text
    from fuzzer.reports.night_files import write_reports

    given = {"llvm": llvm, "baseline": baseline, "timeout": shared.positive("--timeout", timeout)}
    wanted = read_config(config, {key: value for key, value in given.items() if value})
    seconds = shared.positive("--time", time) or wanted.seconds
    wanted = replace(wanted, seconds=seconds, out=out or wanted.out)
    with closing(StatusLine()) as line:
        seed = fresh_seed() if seed is None else seed
        night = run_night(wanted, seed, LiveReport(line), jobs, cluster)
    if as_json:
        print_json(night_json(night))
    else:
        print(night_text(night))
    errors = [f"campaign `{run.name}`: {run.error}" for run in night.runs if run.error]
    try:
        write_reports(night, reports or wanted.reports)
    except OSError as error:
        errors.append(f"cannot write the reports in {reports or wanted.reports}: {error.strerror}")
    for run in night.runs:
        warn_of_own_bugs(run.summary.tally)
    for message in errors:
        complain(message)
    raise Exit(_exit_status(night, errors))


def _exit_status(night: "Night", errors: list[str]) -> ExitStatus:
    from fuzzer.nightly.ledger import State

    if night.ledger.of(State.NEW):
        return ExitStatus.WRONG
    if errors:
        return ExitStatus.BAD_INPUT
    tested = any(run.summary.tested for run in night.runs)
    return ExitStatus.FINE if tested and not night.interrupted else ExitStatus.UNDECIDED
