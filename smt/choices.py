"""The choices that one side makes: once at a `freeze`, and afresh at every use of an `undef`."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from backend.errors import UnsupportedError
from smt import terms as bv
from smt.terms import Term
from smt.terms.core import make, serial_of
from smt.values import Scalar, Value, lanewise

MAX_UNDEFS = 200
"""In one value. Each use copies them all, so they can double at every instruction."""


@dataclass(frozen=True)
class Choice:
    variable: Term
    place: str
    """Where it is made. The other side's choice at the same place is a good guess for it."""
    natural: Term | None
    """What a machine that ignores poison has there: another good guess."""
    when: Term = bv.TRUE
    """Where it takes the place of that."""


class Choices:
    def __init__(self, side: str) -> None:
        self.made: list[Choice] = []
        self.place = ""
        self._side = side
        self._counts: Counter[str] = Counter()
        self._undefs: dict[Term, frozenset[Term]] = {}

    def pick(self, width: int, natural: Term | None = None, when: Term = bv.TRUE) -> Term:
        """An arbitrary value that stays the same."""
        self._counts[self.place] += 1
        place = f"{self.place}#{self._counts[self.place]}"
        self.made.append(Choice(bv.var(f"{self._side} {place}", width), place, natural, when))
        return self.made[-1].variable

    def undef(self, width: int) -> Term:
        variable = self.pick(width)
        self._undefs[variable] = frozenset([variable])
        return variable

    @property
    def any_undef(self) -> bool:
        return bool(self._undefs)

    def is_undef(self, value: Scalar) -> bool:
        return value.bits.op == "var" and value.poison is bv.FALSE and self.varies(value)

    def varies(self, value: Scalar) -> bool:
        """Whether two uses of the value may differ."""
        return self.any_undef and bool(self._undefs_of(value))

    def use(self, value: Scalar, *, frozen: bool = False) -> Scalar:
        """The value with each `undef` in it chosen again, and if `frozen`, for the last time."""
        return self._renewed(value, {}, frozen) if self.any_undef else value

    def use_whole(self, value: Value, *, frozen: bool = False) -> Value:
        """The same for a vector or an aggregate, whose members choose together."""
        replaced: dict[Term, Term] = {}
        if not self.any_undef:
            return value
        return lanewise(lambda leaf: self._renewed(leaf, replaced, frozen), value)

    def _renewed(self, value: Scalar, replaced: dict[Term, Term], frozen: bool) -> Scalar:
        undefs = self._undefs_of(value)
        if not undefs:
            return value
        if len(undefs) > MAX_UNDEFS:
            raise UnsupportedError(f"a value that depends on over {MAX_UNDEFS} uses of undef")
        again = self.pick if frozen else self.undef
        for old in sorted(undefs - replaced.keys(), key=serial_of):
            replaced[old] = again(old.width)
        return value.map(lambda term: self._rebuild(term, replaced))

    def _undefs_of(self, value: Scalar) -> frozenset[Term]:
        return self._within(value.bits) | self._within(value.poison)

    def _within(self, term: Term) -> frozenset[Term]:
        found = self._undefs.get(term)
        if found is None:
            parts = [self._within(arg) for arg in term.args]
            found = self._undefs[term] = frozenset().union(*parts)
        return found

    def _rebuild(self, term: Term, replaced: dict[Term, Term]) -> Term:
        if term not in replaced:
            if not term.args or not self._within(term):
                return term
            args = tuple([self._rebuild(arg, replaced) for arg in term.args])
            replaced[term] = make(term.op, term.width, args, term.data)
        return replaced[term]
