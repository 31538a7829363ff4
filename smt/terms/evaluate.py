"""Evaluation of terms on numbers, with no solver."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import repeat

from smt.terms.core import Term
from smt.terms.meaning import MEANING


@dataclass
class Assignment:
    """Values for the unknowns. Those that it lacks are drawn when first read, or else are zero."""

    variables: dict[str, int] = field(default_factory=dict)
    functions: dict[str, dict[tuple[int, ...], int]] = field(default_factory=dict)
    draw: Callable[[Term, tuple[int, ...]], int] | None = None
    _values: dict[Term, int] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __getitem__(self, term: Term) -> int:
        """The term's unsigned value."""
        value = self._values.get(term)
        if value is None:
            if term.op == "const":
                return int(term.data)
            args = [self[arg] for arg in term.args]
            meaning = MEANING.get(term.op)
            value = meaning(term)(*args) if meaning else self.read(term, tuple(args))
            value = self._values[term] = value & ((1 << term.width) - 1)
        return value

    def define(self, unknown: Term, args: tuple[int, ...], value: int) -> None:
        """Give a value to a variable, or to a function at these arguments, before it is read."""
        value &= (1 << unknown.width) - 1
        if unknown.op == "var":
            self.variables[unknown.data] = value
        else:
            self.functions.setdefault(unknown.data, {})[args] = value

    def updated(self, variables: dict[str, int]) -> Assignment:
        return Assignment(self.variables | variables, self.functions)

    def read(self, term: Term, args: tuple[int, ...]) -> int:
        """The value of a variable, or of a function at these arguments."""
        if term.op == "var":
            value = self.variables.get(term.data)
        else:
            value = self.functions.get(term.data, {}).get(args)
        if value is None and self.draw:
            value = self.draw(term, args)
            self.define(term, args, value)
        return value or 0


class Columns:
    """Many assignments at once, which is several times as fast as one after the other."""

    def __init__(self, models: list[Assignment]) -> None:
        self.models = models
        self._values: dict[Term, list[int]] = {}

    def __getitem__(self, term: Term) -> list[int]:
        """The term's unsigned value in each model."""
        values = self._values.get(term)
        if values is None:
            values = self._values[term] = self._evaluate(term)
        return values

    def _evaluate(self, term: Term) -> list[int]:
        if term.op == "const":
            return [term.data] * len(self.models)
        args, mask = [self[arg] for arg in term.args], (1 << term.width) - 1
        if meaning := MEANING.get(term.op):
            return [value & mask for value in map(meaning(term), *args)]
        rows = zip(*args, strict=True) if args else repeat(())
        return [value & mask for value in map(Assignment.read, self.models, repeat(term), rows)]
