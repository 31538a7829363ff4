from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fuzzer.cli.options import AsJson, Ignored
from fuzzer.cli.output import complain, print_json
from fuzzer.findings import store
from fuzzer.reports.layout import counted

DEFAULT_PAGE = Path("report.html")


def report(
    paths: Annotated[list[Path] | None, Argument(metavar="[PATH]...")] = None,
    *,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The page.")] = DEFAULT_PAGE,
    runs: Annotated[
        list[Path] | None,
        Option(
            "--run", metavar="FILE", help="Show the verdicts in this --json output. Repeatable."
        ),
    ] = None,
    _: Ignored,
    as_json: AsJson = False,
) -> None:
    """Write findings as one HTML page.

    Each PATH is a finding or a folder of them, by default crashes/.
    """
    from fuzzer.reports.page import Page

    if not paths:
        paths = [] if runs and not store.DEFAULT_FOLDER.exists() else [store.DEFAULT_FOLDER]
    found = dict.fromkeys(each for path in paths for each in store.locate(path))
    page = Page.of(found, runs or ())
    out.write_text(page.html(), encoding="utf-8")
    for problem in page.problems:
        complain(problem)
    if as_json:
        print_json({"path": str(out), "findings": len(page.cards), "errors": page.problems})
    else:
        print(f"{out}: {counted(len(page.cards), 'finding')}")
