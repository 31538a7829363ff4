"""What a register holds. Bits become terms only when something reads them, and at the width that
it reads, so copies and dead bits leave no trace and most snapshots give the very same terms."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from backend.errors import UnsupportedError
from smt import terms as bv
from smt.terms import Term

_FLAG_BITS = "nzcvp"
_DERIVED_FLAGS: dict[str, Callable[[Callable[[str], Term]], Term]] = {
    "lt": lambda flag: flag("n") ^ flag("v"),
    "le": lambda flag: flag("lt") | flag("z"),
    "be": lambda flag: flag("c") | flag("z"),
    "hi": lambda flag: flag("c") & ~flag("z"),
}

Seal = Callable[[Term], Term]
"""Gives the same value, perhaps sealed: see `smt.ir.sealing`."""


def unsealed(value: Term) -> Term:
    return value


class Unknowns:
    """Names junk in the order in which it is first read."""

    def __init__(self, prefix: str = "junk") -> None:
        self.prefix = prefix
        self.variables: list[Term] = []

    def new(self, width: int) -> Term:
        self.variables.append(bv.var(f"{self.prefix}{len(self.variables)}.{width}", width))
        return self.variables[-1]

    def word(self, _index: int) -> Term:
        return self.new(64)


class Content:
    """A string of bits with no upper end."""

    __slots__ = ()

    def read(self, low: int, width: int) -> Term:
        raise NotImplementedError

    def flag(self, name: str) -> Term:
        """One of n, z, c, v and p, or of lt (n ≠ v), le (lt or z), be (c or z), hi (c, not z)."""
        if name in _DERIVED_FLAGS:
            return _DERIVED_FLAGS[name](self.flag)
        return self.read(_FLAG_BITS.index(name), 1)


class _Zero(Content):
    def read(self, low: int, width: int) -> Term:
        return bv.const(0, width)


ZERO = _Zero()


class Junk(Content):
    """Any bits, but the same ones at each read. `word` makes the unknown for each 64 of them."""

    __slots__ = ("word", "words")

    def __init__(self, word: Callable[[int], Term]) -> None:
        self.word = word
        self.words: dict[int, Term] = {}

    def read(self, low: int, width: int) -> Term:
        indexes = range(low // 64, (low + width + 63) // 64)
        for index in indexes:
            if index not in self.words:
                self.words[index] = self.word(index)
        return bv.extract(bv.concat(*[self.words[i] for i in reversed(indexes)]), low % 64, width)


class _Over(Content):
    """`width` bits of its own from bit `low` on, over what is under them."""

    __slots__ = ("low", "under", "width")
    low: int
    width: int
    under: Content

    def read(self, low: int, width: int) -> Term:
        high = low + width
        start, end = max(low, self.low), min(high, self.low + self.width)
        if start >= end:
            return self.under.read(low, width)
        own = self._own(start - self.low, end - start)
        if own.width == width:
            return own
        above = [self.under.read(end, high - end)] if end < high else []
        below = [self.under.read(low, start - low)] if low < start else []
        return bv.concat(*above, own, *below)

    def _own(self, low: int, width: int) -> Term:
        raise NotImplementedError


class Layer(_Over):
    """A value that was written."""

    __slots__ = ("value",)

    def __init__(self, value: Term, low: int, under: Content) -> None:
        self.value, self.low, self.width, self.under = value, low, value.width, under

    def _own(self, low: int, width: int) -> Term:
        return bv.extract(self.value, low, width)


class Moved(_Over):
    """Bits that were copied, from bit `start` of another content."""

    __slots__ = ("source", "start")

    def __init__(self, source: Content, start: int, low: int, width: int, under: Content) -> None:
        self.source, self.start = source, start
        self.low, self.width, self.under = low, width, under

    def _own(self, low: int, width: int) -> Term:
        return self.source.read(self.start + low, width)


class Choice(Content):
    """One of two contents. `condition` is asked for only where they differ."""

    __slots__ = ("condition", "otherwise", "seal", "seen", "then")

    def __init__(
        self, condition: Term | Content, then: Content, otherwise: Content, seal: Seal = unsealed
    ) -> None:
        self.seal = seal
        self.condition = condition
        self.then = then
        self.otherwise = otherwise
        self.seen: dict[object, Term] = {}

    def read(self, low: int, width: int) -> Term:
        return self._choose((low, width), lambda content: content.read(low, width))

    def flag(self, name: str) -> Term:
        return self._choose(name, lambda content: content.flag(name))

    def _choose(self, key: object, look: Callable[[Content], Term]) -> Term:
        if key not in self.seen:
            then, otherwise, condition = look(self.then), look(self.otherwise), self.condition
            if then is not otherwise:
                test = condition if isinstance(condition, Term) else condition.read(0, 1)
                then = self.seal(bv.ite(test, then, otherwise))
            self.seen[key] = then
        return self.seen[key]


class Flags(Content):
    """Condition flags, each computed only if something tests it. One that is not given is junk.

    Giving a derived flag as well, such as `lt` after a subtraction, keeps the terms simple.
    """

    __slots__ = ("given", "junk")

    def __init__(self, given: Mapping[str, Callable[[], Term]], junk: Content) -> None:
        self.given = given
        self.junk = junk

    def read(self, low: int, width: int) -> Term:
        raise UnsupportedError("reading the flags as a number")

    def flag(self, name: str) -> Term:
        if name in self.given:
            return self.given[name]()
        return super().flag(name) if name in _DERIVED_FLAGS else self.junk.flag(name)
