"""What a campaign is asked to do, and what it comes to."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from fuzzer.checking.examine import Setup
from fuzzer.checking.tally import Tally
from fuzzer.findings.finding import Finding
from fuzzer.findings.store import DEFAULT_FOLDER

DEFAULT_SECONDS = 60.0
LEAST_DECIDED = 0.05
"""A run that decides a smaller share of its cases has tested next to nothing."""


def fresh_seed() -> int:
    return int.from_bytes(os.urandom(4))


@dataclass(frozen=True)
class Plan:
    setup: Setup = field(default_factory=Setup)
    focuses: tuple[str, ...] = ()
    seconds: float | None = DEFAULT_SECONDS
    cases: int | None = None
    max_findings: int | None = None
    """The run ends at the first of these three limits."""
    seed: int = field(default_factory=fresh_seed)
    out: Path = DEFAULT_FOLDER
    corpus: Path | None = None
    save_cases: Path | None = None
    jobs: int | None = None
    cluster: str | None = None
    hasty: bool = True
    """Give a hard case the full budget only while the run can afford it."""


@dataclass(eq=False)
class Entry:
    """A finding of this run."""

    finding: Finding
    seconds: float
    """When its cause was first seen."""
    path: Path | None
    """None if it could not be saved."""
    hits: int = 0
    known: bool = False
    """The folder held it before this run."""
    forms: list[Finding] = field(default_factory=list)
    """Each different case of this cause that shrinking has given."""


@dataclass
class Summary:
    """It grows while the campaign runs."""

    plan: Plan
    tally: Tally = field(default_factory=Tally)
    entries: list[Entry] = field(default_factory=list)
    distinct: int = 0
    instructions: int = 0
    seconds: float = 0.0
    interrupted: bool = False

    @property
    def mean_instructions(self) -> float:
        return self.instructions / max(1, self.tally.total)

    @property
    def tested(self) -> bool:
        return self.tally.decided > LEAST_DECIDED * self.tally.total
