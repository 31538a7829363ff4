"""Evaluation of terms on numbers, with no solver."""

from __future__ import annotations

from dataclasses import dataclass, field

from smt.terms.core import Term
from smt.terms.meaning import MEANING


@dataclass
class Assignment:
    """Values for the unknowns. What it leaves out is zero."""

    variables: dict[str, int] = field(default_factory=dict)
    functions: dict[str, dict[tuple[int, ...], int]] = field(default_factory=dict)
    _values: dict[Term, int] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __getitem__(self, term: Term) -> int:
        """The term's unsigned value."""
        value = self._values.get(term)
        if value is None:
            value = self._values[term] = self._compute(term) & ((1 << term.width) - 1)
        return value

    def _compute(self, term: Term) -> int:
        if term.op == "const":
            return int(term.data)
        if term.op == "var":
            return self.variables.get(term.data, 0)
        args = tuple([self[arg] for arg in term.args])
        if term.op == "apply":
            return self.functions.get(term.data, {}).get(args, 0)
        return MEANING[term.op](term)(*args)
