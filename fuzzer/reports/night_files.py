"""The files that a night leaves for CI."""

from __future__ import annotations

import json
from pathlib import Path

from fuzzer.nightly.run import Night
from fuzzer.reports.junit import junit_xml
from fuzzer.reports.night import night_json, night_markdown, problem_of
from fuzzer.reports.page import Card, Page


def write_reports(night: Night, folder: Path) -> None:
    """Raises OSError."""
    files = {
        "junit.xml": junit_xml(night),
        "summary.md": night_markdown(night),
        "nightly.json": json.dumps(night_json(night), indent=2) + "\n",
        "report.html": _page(night).html(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def _page(night: Night) -> Page:
    items = night.ledger.items
    problems = [f"{run.name}: {problem}" for run in night.runs if (problem := problem_of(run))]
    return Page(
        [Card(each.finding, each.path, each.state, each.remark) for each in items if each.finding],
        night.passes,
        sum(run.summary.tally.total for run in night.runs),
        problems + [each.remark for each in items if each.finding is None],
    )
