"""Which findings are new, known or fixed. None of this needs a compiler."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from backend.errors import InputError, UnsupportedError
from fuzzer.checking.examine import Outcome
from fuzzer.findings.causes import covers, same_cause
from fuzzer.findings.finding import Finding
from fuzzer.shrinking import outline_of
from smt.verdict import RIGHT


class State(StrEnum):
    """From the most pressing."""

    NEW = "new"
    KNOWN = "known"
    FIXED = "fixed"
    UNDECIDED = "undecided"


@dataclass(eq=False)
class Item:
    """A finding, as it stands tonight."""

    finding: Finding | None
    """None if it is damaged."""
    path: Path | None
    """None if it could not be saved."""
    state: State
    remark: str
    accepted: bool = False
    inherited: bool = False
    hits: int = 0
    """How many of tonight's cases had its cause."""

    @property
    def name(self) -> str:
        return self.path.name if self.path else "(not saved)"


@dataclass
class Ledger:
    items: list[Item] = field(default_factory=list)

    def of(self, state: State) -> list[Item]:
        return [item for item in self.items if item.state is state]

    def add_replayed(
        self, finding: Finding | None, path: Path, outcome: Outcome, note: str | None, compiler: str
    ) -> None:
        """`note` is None unless the finding has been accepted. Add those that have first."""
        result, accepted = outcome.result, note is not None
        if result.status in RIGHT:
            state, remark = State.FIXED, f"{result.status} on {compiler}"
            remark += ". Run `passproof accept --undo` on it, to hear if it returns" * accepted
        elif outcome.inherited:
            state, remark = State.KNOWN, "the baseline is wrong too"
        elif not outcome.fails:
            reason = result.blame.step.verdict.reason if result.blame else "a bug in passproof"
            state, remark = State.UNDECIDED, outcome.error or f"{result.status}: {reason}"
        elif accepted:
            state, remark = State.KNOWN, ": ".join(filter(None, ("accepted", (note or "").strip())))
        elif finding and (twin := self._twin(finding)) and twin.accepted:
            state, remark = State.KNOWN, f"has the cause of {twin.name}"
        else:
            state, remark = State.NEW, "saved earlier, and not accepted"
        self.items.append(Item(finding, path, state, remark, accepted, outcome.inherited))

    def add_found(self, finding: Finding, path: Path | None, hits: int, campaign: str) -> Item:
        """Gives the item that counts the hits: an earlier one, if the cause is no news."""
        item = self._twin(finding)
        if item is None:
            self.items = [each for each in self.items if not path or each.path != path]
            self.items.append(item := Item(finding, path, State.NEW, f"found by {campaign}"))
        elif item.state is State.UNDECIDED:
            item.state, item.remark = State.KNOWN, "accepted, and found again"
        item.hits += hits
        return item

    def _twin(self, finding: Finding) -> Item | None:
        """The open bug that a finding repeats.

        A fixed one hides nothing. Nor does one that the baseline shares, since a campaign with a
        baseline reports only cases that the baseline gets right.
        """
        for item in self.items:
            is_open = item.state is not State.FIXED if item.accepted else item.state is State.NEW
            if is_open and not item.inherited and item.finding and _repeats(finding, item.finding):
                return item
        return None


def family_of(kind: str) -> str:
    """The bundled LLVM and an installed one have the same bugs."""
    return "llvm" if kind == "bundled" else kind


def _repeats(finding: Finding, earlier: Finding) -> bool:
    if finding.pass_name != earlier.pass_name:
        return False
    with suppress(InputError, UnsupportedError, KeyError):  # A damaged case explains nothing.
        if finding.shrunk:
            alike = same_cause(earlier, finding)
        else:
            alike = earlier.shrunk and covers(_outlined(earlier), _outlined(finding))
        return (alike or finding.case == earlier.case) and _home(finding) == _home(earlier)
    return False


def _outlined(finding: Finding) -> Finding:
    return replace(finding, outline=finding.outline or outline_of(finding.parse()))


def _home(finding: Finding) -> tuple[str, str]:
    """Where the bug lives. Each target has machine passes of its own, under the same names."""
    machine = finding.parse().triple.partition("-")[0] if finding.blame.machine else ""
    return family_of(finding.compiler.kind), machine
