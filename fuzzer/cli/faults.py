from fuzzer.cli.options import AsJson, Ignored
from fuzzer.cli.output import print_json
from fuzzer.reports.layout import table

COLUMNS = ("name", "pass", "focus", "target", "description")


def faults(_: Ignored, as_json: AsJson = False) -> None:
    """List the faults that --inject knows."""
    from backend.builtin.faults import FAULTS

    rows = [
        (each.name, each.pass_name, each.focus, each.target, each.description) for each in FAULTS
    ]
    if as_json:
        print_json({"faults": [dict(zip(COLUMNS, row, strict=True)) for row in rows]})
    else:
        print("\n".join(table([COLUMNS, *rows])))
