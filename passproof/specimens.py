"""Functions that a pass may change in place, and that still know what they were."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from backend.errors import InputError
from backend.ir.listing import ModuleText
from backend.ir.model import Function
from backend.ir.printer import print_module
from backend.releases import LATEST


@dataclass(eq=False, repr=False)
class Specimen(Function):
    """A function to run a pass on. `str()` gives it as a module of LLVM IR, as it is now."""

    release: int = LATEST
    original: str = field(default="", init=False)
    """The module as it was drawn or parsed, for which it stands as a proof's source. A clone has
    none, and stands for itself."""

    @classmethod
    def of(cls, function: Function, release: int = LATEST) -> Specimen:
        parts = function.signature, function.blocks, function.layout, function.triple
        specimen = cls(*parts, release)
        specimen.original = str(specimen)
        return specimen

    def __str__(self) -> str:
        return print_module([self], self.release)

    def __repr__(self) -> str:
        return f"parse(r'''\n{self.original or self}''')"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """How Hypothesis shows a failing example: as code to paste into `@example`."""
        printer.text(repr(self))


def parse(text: str, name: str | None = None) -> Specimen:
    """The function `name` of a module of LLVM IR, by default its only one.

    Raises InputError for invalid text, and UnsupportedError for what the model cannot hold.
    """
    definitions = ModuleText(text).definitions
    if name is None and len(definitions) == 1:
        [name] = definitions
    if name not in definitions:
        raise InputError(f"name one of the functions that the text defines: {list(definitions)}")
    return Specimen.of(definitions[name].parse())
