"""What to generate: plain data, so that a batch can be drawn again in any process."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from backend.compiler import Compiler
from backend.errors import InputError
from backend.releases import LATEST

FOCUSES = ("ext", "gep", "subreg", "arith")

_BEYOND_MACHINE_PROOFS = frozenset({"indirect-branch", "vector-arguments", "vector-address"})
_BEYOND_BUILTIN_CODE = _BEYOND_MACHINE_PROOFS | {
    "i128",
    "calls",
    "globals",
    "stack-arguments",
    "stack-slot",
}


@dataclass(frozen=True)
class Recipe:
    focuses: tuple[str, ...] = FOCUSES
    triple: str = "aarch64-unknown-linux-gnu"
    layout: str = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
    release: int = LATEST
    without: frozenset[str] = frozenset({"register-limit", "stack-arguments"})
    """The features that are off: those that the compiler lacks, and those that a swarm drops."""
    machine: bool = False
    """The proofs go on below the IR, where fewer operations are cheap to prove."""
    steps: int = 6
    """The most shapes in one function. A shape has two instructions on average."""
    corpus: tuple[str, ...] = ()
    """Modules whose functions are mutated, in place of building new ones."""
    parents: tuple[Case, ...] = ()
    """Earlier cases whose plans are mutated in turn, in place of drawing new ones."""

    def __post_init__(self) -> None:
        if not self.focuses or not set(self.focuses) <= set(FOCUSES):
            given = ",".join(self.focuses)
            raise InputError(f"unknown focus '{given}': choose from {', '.join(FOCUSES)}")

    @classmethod
    def for_compiler(
        cls, compiler: Compiler, focuses: Iterable[str] = (), corpus: Iterable[str] = ()
    ) -> Recipe:
        """Everything that `compiler` reads."""
        if not compiler.generates_code:
            without = cls.without
        elif compiler.identity.kind == "builtin":
            without = _BEYOND_BUILTIN_CODE
        else:
            without = _BEYOND_MACHINE_PROOFS | {"register-limit"}
        triple, layout = compiler.target_header()
        return cls(
            focuses=tuple(focuses) or FOCUSES,
            triple=triple,
            layout=layout,
            release=compiler.identity.release,
            without=without,
            machine=compiler.generates_code,
            corpus=tuple(corpus),
        )


@dataclass(frozen=True)
class Case:
    """All that it takes to draw one function again."""

    recipe: Recipe
    seed: int
    index: int

    @classmethod
    def of(cls, recipe: Recipe, seed: int, index: int) -> Case:
        """Case `index` of a batch. Of the batch's parents it keeps only its own."""
        if recipe.parents:
            recipe = replace(recipe, parents=(recipe.parents[index % len(recipe.parents)],))
        return cls(recipe, seed, index)

    @property
    def parent(self) -> Case | None:
        return self.recipe.parents[0] if self.recipe.parents else None

    @property
    def founder(self) -> Case:
        return self.parent.founder if self.parent else self

    @property
    def generation(self) -> int:
        return 1 + self.parent.generation if self.parent else 0
