"""Saved findings to work on."""

import json
import shutil
from pathlib import Path

from tests.fuzzer.commands import passproof, written

FORMATS = Path(__file__).parent / "findings" / "formats"
"""A finding of each format, as it was first saved. None may ever change."""

MARKUP = "<script>alert(1)</script> ]]> & | `x` ```\n# [a](b) \x1b\x00\udc80"


def copied(folder, name="one", **changes):
    """A finding of the built-in compiler with a fault in GEP splitting."""
    finding = Path(shutil.copytree(FORMATS / "1", folder / name))
    edit(finding, **changes)
    return finding


def edit(finding, **changes):
    record = json.loads((finding / "finding.json").read_text())
    for key, value in changes.items():
        record[key] = record[key] | value if isinstance(value, dict) else value
    (finding / "finding.json").write_text(json.dumps(record))


def reduced(folder, text, *compiler):
    """The finding that `reduce` saves when it has next to no time."""
    out = folder / "crashes"
    ran = passproof("reduce", written(folder, text), *compiler, "--time", 0.001, "--out", out)
    assert ran.status == 1, ran.err
    [finding] = out.iterdir()
    return finding
