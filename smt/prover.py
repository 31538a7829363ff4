"""The seam between the prover and the rest: two functions go in, a verdict comes out."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial

from backend.errors import UnsupportedError
from backend.ir.model import Function
from smt import terms as bv
from smt.ir.behaviour import Behaviour
from smt.ir.execute import execute
from smt.ir.run import Guide
from smt.ir.sealing import needs_seals
from smt.proof.decide import decide
from smt.proof.search import Search
from smt.refinement.functions import check_comparable, refinement
from smt.refinement.mirror import Follower, Recorder, is_large
from smt.terms import Term
from smt.terms.core import forget_terms, watched, without_rewrites
from smt.terms.solver import Budget, UndecidedError
from smt.verdict import Limits, Status, Verdict
from smt.witness import Describer
from smt.world import World

SIDE_QUESTION_SECONDS = 0.25
"""For asking whether a proof was empty, or whether a loop bound covers every execution."""

MIRROR_SHARE = 0.75
"""Of the budget. The mirror can only prove, so some is kept for a refutation."""

GRACE_SECONDS = 1.0
"""Past the budget, for the side questions and for making a witness simple."""


class Prover:
    """Judges IR functions against one source."""

    def __init__(self, source: Function, limits: Limits) -> None:
        self.source = source
        self.limits = limits
        self._execute = partial(execute, unroll=limits.unroll, seals=needs_seals(source, limits))
        self._latest: tuple[Search, Behaviour] | None = None

    def check(self, target: Function) -> Verdict:
        return guarded(lambda: self._check(target), self.limits)

    def vacuous(self) -> bool:
        """After a proof: whether the source is shown to be undefined on every input."""
        assert self._latest
        search, source = self._latest
        return is_vacuous(search, source.defined)

    def _check(self, function: Function) -> Verdict:
        check_comparable(self.source, function)
        budget = Budget.of(self.limits.timeout, self.limits.plain)
        if not self.limits.plain and is_large(self.source):
            with suppress(UndecidedError):
                if verdict := self._mirrored(function, budget.at_most(budget.left * MIRROR_SHARE)):
                    return verdict
        search, source = self._run_source("source")
        search.budget = budget
        target = self._execute(function, search.world, "target")
        found = decide(search, refinement(search.world, source, target), self.limits)
        if found is None:
            return coverage(search, source.defined, source.cut | target.cut, self.limits)
        words = found.obligation.explain(found.model)
        witness = Describer(search.world, found.model).witness(source, target, words)
        return Verdict(Status.REFUTED, found.obligation.kind, witness=witness)

    def _mirrored(self, function: Function, budget: Budget) -> Verdict | None:
        """A proof in which the source makes the target's own choices, or else None."""
        recorder = Recorder()
        search, source = self._run_source("both", recorder)
        search.budget = budget
        follower = Follower(recorder, search, source.assumed)
        target = self._execute(function, search.world, "both", guide=follower)
        if search.first_broken(refinement(search.world, source, target).obligations):
            return None
        return coverage(search, source.defined, source.cut | target.cut, self.limits)

    def _run_source(self, side: str, guide: Guide | None = None) -> tuple[Search, Behaviour]:
        forget_terms()
        search = Search(World(self.source), plain=self.limits.plain)
        source = self._execute(self.source, search.world, side, guide=guide)
        self._latest = search, source
        return self._latest


def guarded(prove: Callable[[], Verdict], limits: Limits) -> Verdict:
    """Run a proof in the encoding that the limits ask for, and name what stopped it."""
    try:
        with (
            watched(Budget.of(limits.timeout + GRACE_SECONDS).check),
            without_rewrites() if limits.plain else nullcontext(),
        ):
            return prove()
    except UnsupportedError as error:
        return Verdict(Status.UNSUPPORTED, reason=str(error))
    except UndecidedError:
        return Verdict(Status.UNKNOWN, reason=f"no answer in {limits.timeout:g} s")
    except RecursionError:
        return Verdict(Status.UNKNOWN, reason="the terms are nested too deeply")


def coverage(search: Search, defined: Term, cut: Term, limits: Limits) -> Verdict:
    """The verdict of a proof that left out the executions in `cut`."""
    if cut is bv.FALSE:
        return Verdict(Status.PROVED)
    bound = f"loops repeat at most {limits.unroll} times"
    if _is_never(search, defined & cut):
        return Verdict(Status.PROVED)
    if _is_never(search, defined & ~cut):
        return Verdict(Status.UNKNOWN, reason=f"no execution ends if {bound}")
    return Verdict(Status.BOUNDED, reason=bound)


def is_vacuous(search: Search, defined: Term) -> bool:
    with suppress(RecursionError):
        return not search.seems_possible(defined) and _is_never(search, defined)
    return False


def _is_never(search: Search, condition: Term) -> bool:
    """Whether a short search shows that no input meets the condition."""
    search.allow(SIDE_QUESTION_SECONDS)
    with suppress(UndecidedError, RecursionError):
        return search.example(condition) is None
    return False
