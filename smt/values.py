"""Symbolic values: bits that may be poison, and that may be based on an object."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from smt import terms as bv
from smt.terms import Term


@dataclass(slots=True)
class Scalar:
    bits: Term
    """What a machine would compute. Where the value is poison, these mean nothing."""
    poison: Term = bv.FALSE
    origin: Term | None = None
    """The provenance of a pointer, or of an integer that was computed from one."""

    def poisoned_if(self, condition: Term) -> Scalar:
        if condition is bv.FALSE:
            return self
        return Scalar(self.bits, self.poison | condition, self.origin)

    def map(self, change: Callable[[Term], Term]) -> Scalar:
        return Scalar(change(self.bits), change(self.poison), self.origin and change(self.origin))


Value = Scalar | list["Value"]
"""A vector, array or struct is the list of its members. `void` is the empty list."""


def leaves(value: Value) -> list[Scalar]:
    if isinstance(value, Scalar):
        return [value]
    return [leaf for member in value for leaf in leaves(member)]


def scalar(value: Value) -> Scalar:
    assert isinstance(value, Scalar)
    return value


def members(value: Value) -> list[Value]:
    assert isinstance(value, list)
    return value


def lanewise(operation: Callable[..., Value], *values: Value) -> Value:
    """Apply an operation on scalars member by member. A scalar among lists is repeated."""
    for value in values:
        if isinstance(value, list):
            columns = [each if isinstance(each, list) else [each] * len(value) for each in values]
            return [lanewise(operation, *row) for row in zip(*columns, strict=True)]
    return operation(*values)


def choose(condition: Term, then: Value, otherwise: Value) -> Value:
    def pick(a: Scalar, b: Scalar) -> Scalar:
        origin = a.origin and b.origin and bv.ite(condition, a.origin, b.origin)
        return Scalar(
            bv.ite(condition, a.bits, b.bits), bv.ite(condition, a.poison, b.poison), origin
        )

    return then if then is otherwise else lanewise(pick, then, otherwise)
