"""Guesses at which terms are equal, from their values on samples. A wrong guess only costs time.

Few samples satisfy a whole premise. So terms over the same unknowns are compared on those that
satisfy the facts about these unknowns. Passes move constants from one addend to another, so such
terms may also be a constant apart.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

from smt import terms as bv
from smt.proof.context import Context, is_opaque
from smt.terms import Term
from smt.terms.evaluate import Columns
from smt.terms.meaning import DIVISIONS

SIDES, BOTH = (1, 2), 3
"""Of an equation, as bits."""
ALL_LEAVES = -1
TELLING = 8
"""Terms that agree on so many different values seldom do so by chance."""
NEAR = 1 << 16
"""On one sample, any two terms are a constant apart. Only such a small one is worth a try."""


class Rivals:
    def __init__(self, context: Context, samples: Columns) -> None:
        self.context = context
        self.samples = samples
        self.sides: dict[Term, int] = {}
        """The terms so far."""
        self._alike: defaultdict[object, list[Term]] = defaultdict(list)
        self._quotients: defaultdict[object, list[Term]] = defaultdict(list)
        broken = [fact for fact in bv.conjuncts(context.premise) if not all(samples[fact])]
        self._broken = Context(bv.all_of(broken), context.leaves)
        self._usable: dict[int, list[bool]] = {}

    def add(self, term: Term, side: int) -> None:
        self.sides[term] = side
        for leaves in (self.context.leaves[term], ALL_LEAVES):
            if values := self._values(term, leaves):
                self._alike[_key(term, leaves, values)].append(term)
        if term.op in DIVISIONS:
            self._quotients[tuple(self._values(term, ALL_LEAVES))].append(term)

    def of(self, term: Term, side: int) -> Iterator[Term]:
        """Terms over the earlier ones that may equal this one, the likeliest first."""
        found = [
            rival
            for leaves in (self.context.leaves[term], ALL_LEAVES)
            for rival in self._at_a_distance(term, side, leaves)
        ]
        for old, distance in sorted(found, key=lambda rival: abs(rival[1])):
            yield old + distance
        values = self._values(term, ALL_LEAVES)
        if len(set(values)) > 1 or len(values) == 1:
            quotients = self._quotients[tuple(values)]
            yield from (bv.zext(old, term.width) for old in quotients if old.width <= term.width)

    def _at_a_distance(self, term: Term, side: int, leaves: int) -> Iterator[tuple[Term, int]]:
        values = self._values(term, leaves)
        variety = len(set(values))
        for old in reversed(self._alike[_key(term, leaves, values)] if values else ()):
            if self._is_likely(term, old, not self.sides[old] & side, variety >= TELLING, leaves):
                difference = values[0] - self._values(old, leaves)[0]
                distance = bv.signed(difference % (1 << term.width), term.width)
                if abs(distance) <= NEAR or variety > 1:
                    yield old, distance

    def operands(self, term: Term) -> list[Term]:
        """In an order that is the same for equal terms."""
        if term.op not in ("mul", "smulo", "umulo"):
            return list(term.args)
        return sorted(term.args, key=lambda arg: self._values(arg, ALL_LEAVES))

    def _is_likely(self, new: Term, old: Term, across: bool, telling: bool, leaves: int) -> bool:
        if conditions := [each.args[0] for each in (new, old) if each.op == "ite"]:
            return across and telling and all(len({*self.samples[c]}) > 1 for c in conditions)
        weighty = leaves != ALL_LEAVES or new.op == "sum" or is_opaque(new)
        return telling or (across and weighty and new.op == old.op)

    def _values(self, term: Term, leaves: int) -> list[int]:
        """On the samples that satisfy the facts about these leaves."""
        if leaves not in self._usable:
            facts = (bv.TRUE, *self._broken.facts_about(leaves))
            truths = zip(*[self.samples[fact] for fact in facts], strict=True)
            self._usable[leaves] = [*map(all, truths)]
        return [*compress(self.samples[term], self._usable[leaves])]


def _key(term: Term, leaves: int, values: list[int]) -> object:
    if leaves == ALL_LEAVES:
        return term.width, leaves, *values
    first, mask = values[0], (1 << term.width) - 1
    return term.width, leaves, *[value - first & mask for value in values]
