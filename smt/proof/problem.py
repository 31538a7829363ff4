"""What there is to prove, at any level of code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from smt import terms as bv
from smt.choices import Choice
from smt.ir.behaviour import Doubt
from smt.terms import Assignment, Term
from smt.verdict import Kind

Goal = tuple[Term, Term]
"""A premise and a claim."""

Wish = Sequence[Term]
"""Conditions that make a witness simpler, of which the first that can be had is wanted."""

Explanation = Callable[[Assignment], tuple[str, str]]
"""What was expected and what was seen, in words."""


def says(expected: str, seen: str) -> Explanation:
    """The same words for every witness."""
    return lambda _: (expected, seen)


@dataclass(frozen=True)
class Obligation:
    """Wherever the premise holds, the claim must."""

    kind: Kind
    premise: Term
    claim: Term
    explain: Explanation
    sufficient: Callable[[], Sequence[Goal] | None] | None = None
    """Easier goals that together imply this one, if there are such."""

    @property
    def violation(self) -> Term:
        return self.premise & ~self.claim


@dataclass(frozen=True)
class Problem:
    """For all inputs and choices of the target, some choices of the source meet all obligations."""

    obligations: Sequence[Obligation]
    choices: Sequence[Choice] = ()
    """The source's."""
    target_choices: Sequence[Choice] = ()
    answers: Sequence[Term] = ()
    """Values of the target that a choice of the source may have to match."""
    probes: Sequence[Term] = ()
    """Unknowns that say where to look for a difference. The source chooses without seeing them."""
    doubts: Callable[[], Sequence[Doubt]] = tuple
    placements: Sequence[Term] = ()
    """Where the source's stack objects lie, if it looks. A refutation must hold for any place."""
    wishes: Callable[[], Sequence[Wish]] = tuple
    """The most wanted first."""

    @property
    def violation(self) -> Term:
        return bv.any_of([obligation.violation for obligation in self.obligations])


@dataclass(frozen=True)
class Counterexample:
    model: Assignment
    obligation: Obligation
