"""The strategy and the assertion that make a property test of a pass."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterable

import hypothesis
from hypothesis.control import cleanup, current_build_context
from hypothesis.strategies import SearchStrategy

from backend.releases import LATEST
from fuzzer import strategies
from passproof.proofs import Code, Proof, prove
from passproof.specimens import Specimen
from smt.verdict import RIGHT, WRONG, Limits


class _ProofError(AssertionError):
    def __init__(self, proof: Proof) -> None:
        super().__init__(proof)
        self.proof = proof


class RefinementError(_ProofError):
    """The target is wrong. `proof` has the witness."""


class UndecidedError(_ProofError):
    """The target is neither proved nor refuted. `proof` has the reason."""


def functions(
    focus: str | Iterable[str] = strategies.FOCUSES,
    *,
    target: str = "aarch64",
    release: int = LATEST,
    without: Iterable[str] = (),
) -> SearchStrategy[Specimen]:
    """Valid functions named `f`. For text, use `str(f)` or `functions().map(str)`.

    `focus` is one or more of `ext`, `gep`, `subreg` and `arith`. `release` is the oldest LLVM that
    must read them. `without` names features to leave out, such as `loop` or `calls`.
    """
    drawn = strategies.functions(focus, target=target, release=release, without=without)
    return drawn.map(lambda function: Specimen.of(function, release))


def assert_refines(
    source: Code,
    target: Code,
    *,
    timeout: float = Limits.timeout,
    unroll: int = Limits.unroll,
    discard_undecided: bool = False,
) -> None:
    """Pass if `target` is proved to refine `source`, within `unroll` where they have loops.

    Raises RefinementError if it does not, and UndecidedError if the proof is `unknown` or
    `unsupported`. In a Hypothesis test, `discard_undecided` warns and draws anew instead.
    """
    __tracebackhide__ = True
    started = time.perf_counter()
    proof = prove(source, target, timeout=timeout, unroll=unroll)
    in_test = hypothesis.currently_in_test_context()
    if in_test:
        _exempt_from_deadline(time.perf_counter() - started)
        hypothesis.event("unchanged" if proof and not proof.changed else proof.verdict.value)
    if proof.verdict in WRONG:
        raise RefinementError(proof)
    if proof.verdict in RIGHT:
        return
    if discard_undecided and in_test:
        warnings.warn(f"passproof discarded an undecided example: {proof}", stacklevel=2)
        hypothesis.reject()
    raise UndecidedError(proof)


def _exempt_from_deadline(seconds: float) -> None:
    """A proof has its own budget, and would often break Hypothesis's deadline of 0.2 s.

    No public call stops that clock, but time spent on drawing is taken off it. The entry must be
    gone again before the health check for slow drawing reads it.
    """
    booked = getattr(current_build_context().data, "draw_times", {})
    booked["proofs"] = booked.get("proofs", 0.0) + seconds
    cleanup(lambda: booked.pop("proofs", None))
