"""A shortcut for large functions, which a pass changes in many small places.

While the target runs, each value that it uses is held against those that the source used on the
same path. Where it is proved to refine one, the source's takes its place. So differences do not
pile up, and the two sides end with the same terms. The stand-in is no more defined than the value
that it replaces, so a proof carries over to the real target. A counterexample does not.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from backend.ir.model import Function
from smt import terms as bv
from smt.ir.run import Run
from smt.proof.search import Search
from smt.terms import Term
from smt.values import Scalar

LARGE = 30
"""Instructions. Below this, the direct proof is quicker."""

MAX_CANDIDATES = 2
LEMMA_SECONDS = 0.15


def is_large(function: Function) -> bool:
    sizes = [len(block.instructions) for block in function.blocks]
    return len(sizes) > 1 and sum(sizes) >= LARGE


class _Place(NamedTuple):
    """A stretch of a run between two branches or calls."""

    guard: Term
    calls: Term


class Recorder:
    """The source's guide: it notes what is used, and what holds if the source is defined."""

    def __init__(self) -> None:
        self.used: defaultdict[object, list[Scalar]] = defaultdict(list)
        self.facts: defaultdict[_Place, list[Term]] = defaultdict(list)

    def observe(self, run: Run, role: str, value: Scalar) -> Scalar:
        self.used[role, run.guard, value.bits.width].append(value)
        return value

    def settles(self, run: Run, condition: Term) -> bool:
        self.learn(run, condition)
        return False

    def learn(self, run: Run, fact: Term) -> None:
        self.facts[_Place(run.guard, run.state.calls)] += bv.conjuncts(fact)


class Follower:
    """The target's guide."""

    def __init__(self, source: Recorder, search: Search, assumed: list[Term]) -> None:
        self.source = source
        self.search = search
        self.assumed = assumed
        self._matched: set[int] = set()
        self._known: dict[_Place, dict[Term, None]] = {}

    def observe(self, run: Run, role: str, value: Scalar) -> Scalar:
        used = self.source.used[role, run.guard, value.bits.width]
        for old in self._candidates(used, value):
            if old == value or (not run.choices.varies(value) and self._refines(run, old, value)):
                self._matched.add(id(old))
                return old
        return value

    def settles(self, run: Run, condition: Term) -> bool:
        return self._follows(run, bv.TRUE, condition)

    def learn(self, run: Run, fact: Term) -> None:
        """What follows from the target's requirements cannot be assumed."""

    def _candidates(self, used: list[Scalar], value: Scalar) -> Iterator[Scalar]:
        """The same value, else the same bits, else the next ones that have no match yet."""
        comparable = [old for old in used if (old.origin is None) == (value.origin is None)]
        fresh = [old for old in comparable if id(old) not in self._matched]
        if value.bits.width == 1:
            comparable += [Scalar(~old.bits, old.poison) for old in comparable]
        alike = [old for old in fresh + comparable if old.bits is value.bits]
        if alike:
            yield next((old for old in alike if old == value), alike[0])
            return
        for old in fresh[:MAX_CANDIDATES]:
            yield old
            if value.bits.width == 1:
                yield Scalar(~old.bits, old.poison)

    def _refines(self, run: Run, old: Scalar, new: Scalar) -> bool:
        same = bv.eq(old.bits, new.bits)
        if old.origin and new.origin:
            same &= bv.eq(old.origin, new.origin)
        return same is not bv.FALSE and self._follows(run, ~old.poison, same & ~new.poison)

    def _follows(self, run: Run, given: Term, claim: Term) -> bool:
        """Whether the claim holds whenever the run gets here and the source is defined."""
        known, leaves = self._known_at(run), self.search.leaves
        own = bv.conjuncts(given)
        for part in bv.conjuncts(claim):
            if part in known or part in own:
                continue
            about = leaves[part]
            related = [fact for fact in (*own, *known) if leaves[fact] & about]
            if not self.search.holds((bv.all_of(related), part), LEMMA_SECONDS):
                return False
        return True

    def _known_at(self, run: Run) -> dict[Term, None]:
        """The path condition, and the facts of every place that the source must have reached."""
        here = _Place(run.guard, run.state.calls)
        if here not in self._known:
            path = bv.conjuncts(run.guard)
            taken, counts = set(path), run.state.passed | {run.state.calls}
            known = dict.fromkeys([*path, *self.assumed])
            for place, facts in self.source.facts.items():
                if place.calls in counts and taken.issuperset(bv.conjuncts(place.guard)):
                    known.update(dict.fromkeys(facts))
            self._known[here] = known
        return self._known[here]
