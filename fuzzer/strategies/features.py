"""The features that a swarm switches: shapes, which add instructions, and traits, which tint them.

Each has four numbers, one for each of the focuses ext, gep, subreg and arith.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeVar

from backend.ir.model import Value
from backend.releases import has
from fuzzer.strategies.recipe import FOCUSES, Recipe

if TYPE_CHECKING:
    from fuzzer.strategies.builder import Builder

TRAITS: dict[str, tuple[float, float, float, float]] = {
    "i1": (0.05, 0.03, 0.05, 0.15),
    "i8": (0.7, 0.6, 0.5, 0.5),
    "i16": (0.6, 0.4, 0.5, 0.4),
    "i32": (0.8, 0.7, 1.0, 0.7),
    "i64": (0.6, 0.8, 1.0, 0.6),
    "i128": (0.04, 0.04, 0.02, 0.06),
    "odd-widths": (0.15, 0.1, 0.1, 0.4),
    "flags": (0.9, 0.9, 0.6, 0.8),
    "dense-flags": (0.5, 0.5, 0.1, 0.2),
    "constants-left": (0.3, 0.2, 0.2, 0.4),
    "constant-subjects": (0.08, 0.04, 0.08, 0.15),
    "truncated-subjects": (0.05, 0.03, 0.35, 0.1),
    "extended-results": (0.3, 0.1, 0.5, 0.15),
    "shared-results": (0.25, 0.15, 0.25, 0.25),
    "echoes": (0.4, 0.4, 0.4, 0.5),
    "undef": (0.12, 0.02, 0.2, 0.2),
    "extended-arguments": (0.5, 0.3, 0.7, 0.4),
    "defined-arguments": (0.2, 0.2, 0.2, 0.2),
    "stack-arguments": (0.03, 0.03, 0.05, 0.03),
    "vector-arguments": (0.5, 0.5, 0.5, 0.5),
    "narrow-indices": (0.4, 0.5, 0.3, 0.3),
    "aggregates": (0.3, 0.6, 0.2, 0.2),
    "globals": (0.15, 0.25, 0.05, 0.1),
    "calls": (0.4, 0.6, 0.1, 0.3),
    "register-limit": (0.4, 0.4, 0.7, 0.5),
}
"""The chance that each trait is on in a batch."""

Build = Callable[["Builder", Value], object]
B = TypeVar("B", bound=Build)
Subject = Literal["integer", "pointer"]


@dataclass(frozen=True)
class Shape:
    name: str
    build: Build
    """Adds instructions that use the given value."""
    weights: tuple[int, ...]
    subject: Subject
    link: bool
    """A short step from one integer to another, which larger shapes chain."""
    needs: str
    """What the release must have."""


SHAPES: dict[str, Shape] = {}


def shape(
    *weights: int, subject: Subject = "integer", link: bool = False, needs: str = ""
) -> Callable[[B], B]:
    def register(build: B) -> B:
        name = build.__name__.replace("_", "-")
        SHAPES[name] = Shape(name, build, weights, subject, link, needs)
        return build

    return register


def menu(recipe: Recipe) -> list[Shape]:
    """The shapes that are on, each repeated by its weight."""
    return [
        shape
        for shape in SHAPES.values()
        if shape.name not in recipe.without
        and (not shape.needs or has(recipe.release, shape.needs))
        for focus in recipe.focuses
        for _ in range(shape.weights[FOCUSES.index(focus)])
    ]
