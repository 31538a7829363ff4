from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fuzzer.cli.options import AsJson, Given, Jobs, Proving
from fuzzer.cli.output import print_json
from fuzzer.findings import store
from fuzzer.findings.replay import Overrides

DEFAULT_FOLDER = Path("exported")


def export(
    path: Annotated[Path, Argument(metavar="FINDING")],
    *,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help=f"Default: {DEFAULT_FOLDER}/ and the finding's name."),
    ] = None,
    given: Given,
    proving: Proving,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Write a finding as lit tests, an Alive2 pair and a bug report.

    The finding is replayed for it, on its own compiler or the one that you name.
    """
    from fuzzer.export.bundle import bundle_of

    path = store.locate_one(path)
    bundle = bundle_of(path, Overrides(given, proving.settings, proving.audit), jobs)
    out = out or DEFAULT_FOLDER / path.resolve().name
    out.mkdir(parents=True, exist_ok=True)
    for name, text in bundle.files.items():
        (out / name).write_text(text, encoding="utf-8", errors="surrogateescape")
    written = [str(out / name) for name in bundle.files]
    if as_json:
        print_json({"files": written, "omitted": bundle.omitted})
    else:
        print(*written, *(f"No {name}: {why}" for name, why in bundle.omitted.items()), sep="\n")
