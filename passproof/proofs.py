"""`prove`, on text or on the model."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from backend.errors import InputError
from backend.ir.listing import ModuleText
from backend.ir.model import Function
from backend.ir.printer import print_module
from fuzzer.checking.examine import Outcome
from fuzzer.checking.pairs import paired_by_name
from fuzzer.judge import Settings, judge_pair
from fuzzer.reports.results import result_text
from passproof.specimens import Specimen
from smt.verdict import Kind, Limits, Status, Verdict, Witness, worst

Code: TypeAlias = str | Function
"""A module of LLVM IR as text, or one function of the model."""


@dataclass(frozen=True)
class Proof:
    """What came of a proof. It is true only if the verdict is `proved`."""

    verdict: Status
    """Equal to one of `proved`, `bounded`, `refuted`, `unknown` and `unsupported`."""
    function: str
    changed: bool
    """Whether the target differs from the source at all."""
    kind: Kind | None = None
    """For `refuted`: equal to `value`, `poison`, `ub` or `memory`."""
    reason: str = ""
    witness: Witness | None = None
    vacuous: bool = False
    """The source is never defined, so anything refines it."""
    explanation: str = field(default="", repr=False)

    def __bool__(self) -> bool:
        return self.verdict is Status.PROVED

    def __str__(self) -> str:
        return self.explanation


def prove(
    source: Code, target: Code, *, timeout: float = Limits.timeout, unroll: int = Limits.unroll
) -> Proof:
    """Decide whether `target` refines `source`. Invalid code raises InputError.

    Modules of several functions are paired by name, and the worst verdict is given. `timeout` is in
    CPU seconds for each function, and `unroll` is how often a loop may go round again.
    """
    if not (0 < timeout < float("inf") and unroll >= 0):
        raise InputError("`timeout` must be positive, and `unroll` at least 0")
    if isinstance(source, Specimen) and source.original:
        source = source.original
    elif source is target and isinstance(source, Function):
        raise InputError(
            "source and target are one object, so a pass that changed it in place left no source. "
            "Give the pass a passproof.ir.clone(), or a function from passproof.parse()"
        )
    before, after = _module(source, "source"), _module(target, "target")
    if len(before.definitions) == len(after.definitions) == 1:
        pairs = list(zip(before.definitions.values(), after.definitions.values(), strict=True))
    else:
        pairs = list(paired_by_name(before, after).values())
    results = [judge_pair(*pair, Settings(Limits(timeout, unroll))) for pair in pairs]
    status = worst(each.status for each in results)
    result = next(each for each in results if each.status is status)
    text = result_text(Outcome(result, bound=unroll if status is Status.BOUNDED else None))
    verdict = result.blame.step.verdict if result.blame else Verdict(status)
    changed = any(each.changed for each in results)
    facts = verdict.kind, verdict.reason, verdict.witness
    return Proof(status, result.function, changed, *facts, result.vacuous, text)


def _module(code: Code, role: str) -> ModuleText:
    if not isinstance(code, str | Function):
        raise TypeError(
            f"the {role} must be LLVM IR text or a function, not {type(code).__name__}. "
            "A pass that works in place must still return the function"
        )
    return ModuleText(code if isinstance(code, str) else print_module([code]), f"<{role}>")
