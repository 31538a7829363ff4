"""The counts of a run, which take the same room however long it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from fuzzer.checking.examine import Outcome
from smt.verdict import RIGHT, WRONG, Status

MAX_OWN_BUGS = 20


@dataclass
class OwnBug:
    """Evidence that passproof itself is wrong."""

    evidence: str
    function: str
    """The name of a function that shows it, or a generated one in full."""
    hits: int = 0


@dataclass
class Tally:
    verdicts: Counter[Status] = field(default_factory=Counter)
    passes: dict[str, Counter[Status]] = field(default_factory=dict)
    """The functions that each pass changed, by the pass's verdict. In the pipeline's order."""
    unsupported: Counter[str] = field(default_factory=Counter)
    own_bugs: dict[str, OwnBug] = field(default_factory=dict)
    changed: int = 0
    vacuous: int = 0
    differing: int = 0
    inherited: int = 0
    bounds: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> Tally:
        tally = cls()
        for outcome in outcomes:
            tally.add(outcome)
        return tally

    @property
    def total(self) -> int:
        return self.verdicts.total()

    @property
    def decided(self) -> int:
        return sum(self.verdicts[status] for status in (*RIGHT, *WRONG))

    def add(self, outcome: Outcome, text: str = "", repeat: bool = False) -> None:
        """Count a function. A `repeat` has been seen before, so it is not one more `changed`."""
        result = outcome.result
        self.verdicts[result.status] += 1
        self.changed += result.changed and not repeat
        self.vacuous += result.vacuous
        self.differing += bool(outcome.differs)
        self.inherited += outcome.inherited
        if outcome.bound is not None:
            self.bounds.add(outcome.bound)
        previous = None
        for step in result.steps:
            if step.pass_name not in self.passes:
                self._add_pass(step.pass_name, after=previous)
            previous = step.pass_name
            self.passes[step.pass_name][step.verdict.status] += 1
        if result.status is Status.UNSUPPORTED and result.blame:
            self.unsupported[result.blame.step.verdict.reason] += 1
        if result.own_bug:
            self.add_own_bug(result.own_bug, text or f"@{result.function}")

    def _add_pass(self, name: str, after: str | None) -> None:
        names = list(self.passes)
        names.insert(0 if after is None else names.index(after) + 1, name)
        self.passes = {each: self.passes.get(each, Counter()) for each in names}

    def add_own_bug(self, evidence: str, function: str = "") -> None:
        place = "\n".join(evidence.splitlines()[-4:-1]) or evidence
        if place not in self.own_bugs and len(self.own_bugs) == MAX_OWN_BUGS:
            place = next(reversed(self.own_bugs))
        self.own_bugs.setdefault(place, OwnBug(evidence, function)).hits += 1
