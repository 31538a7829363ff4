"""The findings as one HTML page that loads nothing and runs no script."""

from __future__ import annotations

import json
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from backend.errors import InputError
from fuzzer.findings import store
from fuzzer.findings.command import check_arguments
from fuzzer.findings.finding import Finding
from fuzzer.reports import witness
from fuzzer.reports.counts import BEST_FIRST
from fuzzer.reports.layout import counted
from fuzzer.reports.markup import printable
from fuzzer.reports.plot import plot_of
from smt.verdict import Status

Verdicts = dict[str, Counter[Status]]
"""By pass."""


@dataclass(frozen=True, eq=False)
class Card:
    """A finding on the page."""

    finding: Finding
    path: Path | None
    state: str = ""
    remark: str = ""


@dataclass
class Page:
    cards: list[Card] = field(default_factory=list)
    verdicts: Verdicts = field(default_factory=dict)
    cases: int = 0
    """How many cases the verdicts come from."""
    problems: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, paths: Iterable[Path], runs: Iterable[Path]) -> Page:
        """Saved findings, with the verdicts of `runs`, or else of the runs that made them."""
        page, attached = cls(), {}
        for path in paths:
            try:
                note = store.attachment(path, store.ACCEPTED)
                state = "" if note is None else "accepted"
                page.cards.append(Card(store.load(path), path, state, (note or "").strip()))
                attached[store.attachment(path, store.RUN) or ""] = path
            except InputError as error:
                page.problems.append(str(error))
        for run in runs:
            page._add_run(run.read_text(encoding="utf-8-sig", errors="replace"), run)
            attached.clear()
        for text, path in attached.items():
            with suppress(InputError):
                page._add_run(text, path)
        return page

    def _add_run(self, text: str, origin: Path) -> None:
        try:
            run = json.loads(text)
            cases = _count(run["cases"]) if "cases" in run else len(run["results"])
            verdicts = {
                name: {status: _count(counts[status]) for status in Status}
                for name, counts in run["passes"].items()
            }
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{origin}: not the --json output of fuzz, check or nightly") from None
        self.cases += cases
        for name, counts in verdicts.items():
            self.verdicts.setdefault(name, Counter()).update(counts)

    def html(self) -> str:
        cards = sorted(self.cards, key=_order)
        groups = [(name, list(own)) for name, own in groupby(cards, lambda c: c.finding.pass_name)]
        groups.sort(key=lambda group: all(card.state != "new" for card in group[1]))
        environment = Environment(
            loader=PackageLoader("fuzzer.reports"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        text = environment.get_template("page.html").render(
            page=self,
            groups=groups,
            anchors={card: f"finding-{number}" for number, card in enumerate(cards, 1)},
            rows=_rows(self.verdicts, dict(groups)),
            statuses=[s for s in BEST_FIRST if any(each[s] for each in self.verdicts.values())],
            plot=plot_of(cards, lambda card: card.finding.found) if cards else None,
            witness=witness,
            counted=counted,
            check_line=_check_line,
        )
        return printable(text) + "\n"


def _count(value: object) -> int:
    if type(value) is not int or not 0 <= value < 1 << 63:
        raise ValueError(value)
    return value


def _order(card: Card) -> tuple[object, ...]:
    finding = card.finding
    return finding.pass_name, card.state != "new", -finding.standing, finding.instructions


def _rows(
    verdicts: Verdicts, cards: Mapping[str, list[Card]]
) -> list[tuple[str, Counter[Status], list[Card]]]:
    """The passes with the most findings come first, and then the busiest."""
    names = {**verdicts, **cards}
    rows = [(name, verdicts.get(name, Counter()), cards.get(name, [])) for name in names]
    return sorted(rows, key=lambda row: (-len(row[2]), -row[1].total()))


def _check_line(finding: Finding) -> str:
    return shlex.join(["passproof", "check", store.CASE, *check_arguments(finding)])
