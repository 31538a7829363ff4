"""Hash-consed bit-vector terms: equal structure is one object. A truth value is one bit wide."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from operator import attrgetter
from typing import Any

from smt.terms.meaning import MEANING

# Rewrites and memory reads recurse along chains as long as the function.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 20_000))

TERMS_BETWEEN_CHECKS = 2048

_serials = count()
_watch: list[Callable[[], None]] = [lambda: None]


class Term:
    """An operation on `args`, with its static parameters in `data`.

    `data` is the value of a `const`, the name of a `var` or an `apply`, the lowest bit of an
    `extract`, and for a `sum` the coefficient of each argument followed by the constant.
    """

    __slots__ = ("args", "bounds", "data", "op", "serial", "width")
    args: tuple[Term, ...]
    width: int
    data: Any

    def __init__(self, op: str, width: int, args: tuple[Term, ...], data: Any) -> None:
        self.op = op
        self.width = width
        self.args = args
        self.data = data
        self.serial = next(_serials)
        self.bounds: Any = None

    def __add__(self, other: Term | int) -> Term:
        return self.combine("add", other)

    def __sub__(self, other: Term | int) -> Term:
        return self.combine("sub", other)

    def __mul__(self, other: Term | int) -> Term:
        return self.combine("mul", other)

    def __and__(self, other: Term | int) -> Term:
        return self.combine("and", other)

    def __or__(self, other: Term | int) -> Term:
        return self.combine("or", other)

    def __xor__(self, other: Term | int) -> Term:
        return self.combine("xor", other)

    def __invert__(self) -> Term:
        return make("not", self.width, (self,))

    def __neg__(self) -> Term:
        return const(0, self.width) - self

    def __repr__(self) -> str:
        if self.op in ("const", "var"):
            return f"{self.data}:{self.width}"
        data = "" if self.data is None else f" {self.data}"
        return f"({self.op}:{self.width}{data} {' '.join(map(repr, self.args))})"

    def combine(self, op: str, other: Term | int, width: int = 0) -> Term:
        """Apply a binary operation. A number takes this term's width."""
        if isinstance(other, int):
            other = const(other, self.width)
        elif other.width != self.width:
            raise ValueError(f"{op} of {self.width} and {other.width} bits")
        return make(op, width or self.width, (self, other))


serial_of: Callable[[Term], int] = attrgetter("serial")

Rule = Callable[[Term], Term | None]
"""Gives a term of the same meaning, or None where it does not apply."""

RULES: defaultdict[str, list[Rule]] = defaultdict(list)
_terms: dict[tuple[object, ...], Term] = {}
_constants: dict[tuple[int, int], Term] = {}


def rule(*ops: str) -> Callable[[Rule], Rule]:
    """Register a rewrite for these operations. Rules are tried in the order of their definition."""

    def register(function: Rule) -> Rule:
        for op in ops:
            RULES[op].append(function)
        return function

    return register


def const(value: int, width: int) -> Term:
    key = (value & ((1 << width) - 1), width)
    term = _constants.get(key)
    if term is None:
        term = _constants[key] = Term("const", width, (), key[0])
    return term


FALSE, TRUE = const(0, 1), const(1, 1)


def make(op: str, width: int, args: tuple[Term, ...], data: Any = None) -> Term:
    """The one term for this operation, in normal form."""
    key = (op, width, args, data)
    term = _terms.get(key)
    if term is None:
        term = Term(op, width, args, data)
        if not term.serial % TERMS_BETWEEN_CHECKS:
            _watch[0]()
        term = _terms[key] = _normalise(term)
    return term


def _normalise(term: Term) -> Term:
    for arg in term.args:
        if arg.op != "const":
            break
    else:
        if term.op in MEANING:
            return const(MEANING[term.op](term)(*[arg.data for arg in term.args]), term.width)
    for rewrite in RULES[term.op]:
        result = rewrite(term)
        if result is not None:
            return result
    return term


def forget_terms() -> None:
    """Start afresh, so that memory stays flat and no proof depends on the one before.

    Older terms keep their meaning, but no longer coincide with equal new ones.
    """
    _terms.clear()
    _constants.clear()
    _constants.update({(0, 1): FALSE, (1, 1): TRUE})


@contextmanager
def watched(check: Callable[[], None]) -> Iterator[None]:
    """Call `check` now and then while terms are built, so that it can stop them in time."""
    outer, _watch[0] = _watch[0], check
    try:
        yield
    finally:
        _watch[0] = outer


@contextmanager
def without_rewrites() -> Iterator[None]:
    """Build terms exactly as they are written, but for folding constants."""
    rules = dict(RULES)
    RULES.clear()
    _terms.clear()
    try:
        yield
    finally:
        RULES.update(rules)
        _terms.clear()


def subterms(roots: Iterable[Term], opaque: Container[Term] = ()) -> list[Term]:
    """Every term under the roots, each after its arguments. Opaque terms are not looked into."""
    seen = set(roots)
    pending = list(seen)
    while pending:
        term = pending.pop()
        for arg in () if term in opaque else term.args:
            if arg not in seen:
                seen.add(arg)
                pending.append(arg)
    return sorted(seen, key=serial_of)


def substitute(term: Term, replaced: dict[Term, Term]) -> Term:
    """Rebuild a term with some of its parts replaced. `replaced` also serves as the cache."""
    result = replaced.get(term)
    if result is None:
        args = tuple([substitute(arg, replaced) for arg in term.args])
        result = term if args == term.args else make(term.op, term.width, args, term.data)
        replaced[term] = result
    return result
