"""What the prover answers. Plain data, so that it crosses processes and goes into JSON."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum


class Status(StrEnum):
    """From the worst to the best."""

    REFUTED = "refuted"
    CRASHED = "crashed"
    UNSUPPORTED = "unsupported"
    UNKNOWN = "unknown"
    BOUNDED = "bounded"
    PROVED = "proved"


WRONG = (Status.REFUTED, Status.CRASHED)
UNDECIDED = (Status.UNSUPPORTED, Status.UNKNOWN)
RIGHT = (Status.PROVED, Status.BOUNDED)


class Kind(StrEnum):
    """How the target goes wrong."""

    UB = "ub"
    POISON = "poison"
    VALUE = "value"
    MEMORY = "memory"


@dataclass(frozen=True)
class Witness:
    """Inputs on which the target goes wrong, and what each side does on them, ready to show."""

    inputs: dict[str, str]
    """Arguments, then the objects, memory and call results that matter."""
    expected: str
    seen: str
    source_values: dict[str, str] = field(default_factory=dict)
    """What each executed instruction gave, by the name of its result, such as `%sum`."""
    target_values: dict[str, str] = field(default_factory=dict)
    parting: str = ""
    """The first value that both sides name and that the target has wrong."""


@dataclass(frozen=True)
class Verdict:
    status: Status
    kind: Kind | None = None
    reason: str = ""
    witness: Witness | None = None


@dataclass(frozen=True)
class Limits:
    timeout: float = 3.0
    """Seconds of CPU time for one function and pass."""
    unroll: int = 2
    """How often a loop may go round again."""
    simplify: bool = True
    """Look for a simple witness. That is wasted where nobody will read it."""
    seal: bool = True
    """Seal the values of a long chain: see `smt.ir.sealing`."""
    plain: bool = False
    """Use no rewrite and no shortcut: hand the plain encoding to Z3. This is for audits."""


def worst(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=list(Status).index, default=Status.PROVED)
