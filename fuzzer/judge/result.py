"""What a function's trip through a compiler comes to. Plain data, so that it crosses processes."""

from __future__ import annotations

from dataclasses import dataclass, field

from smt.verdict import Limits, Status, Verdict

INVALID = "invalid"
"""Opens the reason of a crash in which the compiler wrote code that does not parse or verify."""


@dataclass(frozen=True)
class Settings:
    limits: Limits = field(default_factory=Limits)
    only_pass: str | None = None
    """Judge just this pass, even after an earlier failure."""


@dataclass(frozen=True)
class Step:
    """The verdict on one pass that changed the function."""

    pass_name: str
    verdict: Verdict


@dataclass(frozen=True)
class Blame:
    """The step that gives a function its verdict, where that is worse than `bounded`."""

    step: Step
    before: str = ""
    after: str = ""
    """The code around the pass: for IR a whole module, for machine code a dump."""
    machine: bool = False
    """Whether `after` is machine code."""
    suspects: tuple[str, ...] = ()
    """Earlier passes that were not decided, and so may be the guilty ones."""
    latent: bool | None = None
    """Whether the final code is right all the same. None where that is not known."""
    executed: bool | None = None
    """Whether running the final code confirmed it. None where it was not run."""
    execution: str = ""
    """What that run showed: the expected and the seen value."""


@dataclass(frozen=True)
class Result:
    function: str
    status: Status
    steps: tuple[Step, ...] = ()
    blame: Blame | None = None
    vacuous: bool = False
    """The source is never defined, so anything refines it."""
    own_bug: str = ""
    """Evidence that passproof itself is wrong here. The status is then `unknown`."""

    @property
    def changed(self) -> bool:
        return bool(self.steps)
