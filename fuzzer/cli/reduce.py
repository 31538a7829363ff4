import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from backend.compiler import Options
from backend.errors import InputError
from backend.reading import read_module
from fuzzer.checking.modules import module_tasks
from fuzzer.cli.options import AsJson, Baseline, Jobs, OnlyPass, Proving, positive
from fuzzer.cli.output import ExitStatus, print_json
from fuzzer.cli.verdicts import report, run_with_progress
from fuzzer.findings import store
from fuzzer.reports.layout import counted, indented
from fuzzer.reports.results import blame_json, blame_words
from fuzzer.reports.witness import explain


def reduce(
    file: Annotated[Path, Argument(metavar="FILE")],
    options: Options,
    proving: Proving,
    function: Annotated[
        str | None, Option(metavar="NAME", help="Default: the first function that fails.")
    ] = None,
    time: Annotated[float, Option(metavar="SECONDS", help="How long at most.")] = 60,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also save a finding there.")] = None,
    only_pass: OnlyPass = None,
    baseline: Baseline = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Shrink your failing file, and print the small case as a module."""
    from fuzzer.campaign.reduction import reduce_function

    positive("--time", time)
    setup = proving.setup(options, only_pass, baseline)
    module = read_module(file)
    if function and function not in module.definitions:
        raise InputError(f"{file}: defines no @{function}")
    outcomes = run_with_progress(module_tasks(module, setup, function), jobs)
    result = next((outcome.result for outcome in outcomes if outcome.fails), None)
    if result is None or result.blame is None:
        print("Nothing fails, so there is nothing to reduce.", file=sys.stderr)
        raise Exit(report(outcomes, setup, as_json))
    finding = reduce_function(setup, module, result.function, result.blame, time, jobs)
    if as_json:
        facts = {"function": result.function, "instructions": finding.instructions}
        print_json({**facts, **blame_json(finding.blame), "case": finding.case})
    else:
        print(finding.case, end="")
        size = counted(finding.instructions, "instruction")
        headline = f"@{result.function}, in {size}: {result.status}{blame_words(finding.blame)}"
        print("", headline, "", *indented(explain(finding.blame)), sep="\n", file=sys.stderr)
    if out:
        print(f"Saved as {store.save(out, finding)}", file=sys.stderr)
    raise Exit(ExitStatus.WRONG)
