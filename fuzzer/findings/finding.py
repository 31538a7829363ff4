"""One counterexample, with all that it takes to show and replay it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum
from typing import NamedTuple

from backend.compiler import Identity, Options
from backend.ir.listing import ModuleText
from backend.ir.model import Function
from fuzzer.checking.examine import Outcome
from fuzzer.judge import Blame, Settings
from smt.verdict import Status

FUNCTION = "f"
"""The name of the function in every case."""

_PARTICULARS = re.compile(r"""0x[0-9a-f]+|[%@$][\w.]+|\d+|'[^']*'""")


class Standing(IntEnum):
    """How much a failure matters. One never hides a failure of a higher standing."""

    LATENT = 0
    PLAIN = 1
    EXECUTED = 2

    @classmethod
    def of(cls, blame: Blame) -> Standing:
        if blame.executed:
            return cls.EXECUTED
        return cls.LATENT if blame.latent else cls.PLAIN


def kind_of(blame: Blame) -> str:
    """`value`, `poison`, `ub`, `memory` or `crashed`."""
    verdict = blame.step.verdict
    return (verdict.kind or verdict.status).value


class Symptom(NamedTuple):
    """What must stay the same while a case is shrunk."""

    pass_name: str
    kind: str
    gist: str
    """Of a crash's message. Empty for a miscompile."""


def symptom_of(blame: Blame) -> Symptom:
    verdict = blame.step.verdict
    message = verdict.reason.partition("\n")[0] if verdict.status is Status.CRASHED else ""
    return Symptom(blame.step.pass_name, kind_of(blame), _PARTICULARS.sub("_", message)[:100])


def fails_alike(outcome: Outcome, blame: Blame) -> bool:
    """Whether an outcome has the same symptom, matters no less, and is blamed as surely."""
    own = outcome.result.blame
    if not (outcome.fails and own):
        return False
    if own.suspects and not blame.suspects:
        return False
    return symptom_of(own) == symptom_of(blame) and Standing.of(own) >= Standing.of(blame)


def same_pass_fails(outcome: Outcome, blame: Blame) -> bool:
    """Whether the same pass crashes again, or miscompiles again in whatever way."""
    own = outcome.result.blame
    if not (outcome.fails and own):
        return False
    same_status = own.step.verdict.status is blame.step.verdict.status
    return same_status and own.step.pass_name == blame.step.pass_name


@dataclass(frozen=True)
class Finding:
    case: str
    """A module that stock LLVM reads."""
    instructions: int
    blame: Blame
    compiler: Identity
    options: Options
    settings: Settings
    cause: str = ""
    """What the bug needs, or the gist of a crash's message. Empty until shrinking ends."""
    outline: frozenset[str] = field(default=frozenset(), compare=False)
    """Which operation feeds which, for spotting repeats within a run. It is not saved."""
    seed: int | None = None
    hits: int = 1
    found: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))

    @property
    def pass_name(self) -> str:
        return self.blame.step.pass_name

    @property
    def kind(self) -> str:
        return kind_of(self.blame)

    @property
    def standing(self) -> Standing:
        return Standing.of(self.blame)

    @property
    def shrunk(self) -> bool:
        return bool(self.cause)

    def parse(self) -> Function:
        return ModuleText(self.case, "case.ll").definitions[FUNCTION].parse()
