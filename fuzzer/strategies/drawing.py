"""The strategies, and seeded runs of Hypothesis over them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, configuration
from hypothesis import strategies as st

from backend.errors import InputError
from backend.ir.model import Function
from backend.releases import LATEST
from backend.targets import target_of
from fuzzer.strategies.assembly import assemble
from fuzzer.strategies.corpus import mutate
from fuzzer.strategies.dice import Dice
from fuzzer.strategies.features import TRAITS, menu
from fuzzer.strategies.recipe import FOCUSES, Case, Recipe
from fuzzer.strategies.shapes import SHAPES

Plan = tuple[bytes, ...]

# Hypothesis mixes literals from the imported modules into its draws, but none as long as this.
_STEP = st.binary(min_size=48, max_size=48)
_SHAPE_BYTES, _DETAIL_BYTES = 3, 30
"""The start of a step chooses its shape, and few shapes read to its end."""

RUN_LENGTH = 8
"""The cases taken from one run. In a longer run most examples are near copies of the one before."""


@lru_cache
def _plans(steps: int) -> st.SearchStrategy[Plan]:
    return st.tuples(*[_STEP] * (1 + steps))


@lru_cache(maxsize=16)
def _interpreter(recipe: Recipe, seed: int) -> Callable[[Plan], Function]:
    """A batch mutates a single module of the corpus, so that its declarations agree."""
    if recipe.corpus:
        return partial(mutate, recipe, menu(recipe), recipe.corpus[seed % len(recipe.corpus)])
    return partial(assemble, recipe, menu(recipe))


def _cross(inherited: bytes, drawn: bytes) -> bytes:
    """A parent's step as it is, with a few choices made anew, or else the drawn step."""
    dice, step = Dice(drawn[::-1]), bytearray(inherited)
    if dice.chance(0.15):
        return drawn
    for _ in range(dice.choice((0, 3, 3, 5, 5, 8))):
        position = _SHAPE_BYTES + dice.below(_DETAIL_BYTES)
        step[position] = drawn[position]
    return bytes(step)


def _inherit(case: Case, plan: Plan) -> Plan:
    return tuple(map(_cross, _plan_of(case.parent), plan)) if case.parent else plan


@lru_cache(maxsize=64)
def _plan_of(case: Case) -> Plan:
    plans: list[Plan] = []
    run(case.recipe, case.seed, case.index // RUN_LENGTH, plans.append)
    return _inherit(case, plans[case.index % RUN_LENGTH])


def build(case: Case, plan: Plan) -> Function:
    """The function that a case becomes if Hypothesis draws `plan` for it."""
    return _interpreter(case.founder.recipe, case.founder.seed)(_inherit(case, plan))


def functions(
    focus: str | Iterable[str] = FOCUSES,
    *,
    target: str = "aarch64",
    release: int = LATEST,
    without: Iterable[str] = (),
) -> st.SearchStrategy[Function]:
    """Valid functions named `f`, in which every value is live.

    `focus` is one or more of `ext`, `gep`, `subreg` and `arith`. `release` is the oldest LLVM that
    must read them. `without` names features to leave out, such as `loop` or `calls`.
    """
    dropped = frozenset([without] if isinstance(without, str) else without)
    if unknown := sorted(dropped - {*SHAPES, *TRAITS}):
        known = ", ".join(sorted({*SHAPES, *TRAITS}))
        raise InputError(f"unknown feature '{unknown[0]}': choose from {known}")
    machine = target_of(target)
    recipe = Recipe(
        focuses=tuple(focus.split(",") if isinstance(focus, str) else focus),
        triple=machine.triple,
        layout=machine.layout,
        release=release,
        without=Recipe.without | dropped,
    )
    return _plans(recipe.steps).map(_interpreter(recipe, 0))


def run(recipe: Recipe, seed: int, number: int, visit: Callable[[Plan], None]) -> None:
    """Show `visit` the plans of a batch's run `number`. If it raises, Hypothesis shrinks."""

    @hypothesis.seed(f"{seed}/{number}")
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=1 + RUN_LENGTH,
        phases=(Phase.generate, Phase.shrink),
        database=None,
        derandomize=False,
        deadline=None,
        backend="hypothesis",
        verbosity=Verbosity.quiet,
        report_multiple_bugs=False,
        print_blob=False,
        suppress_health_check=list(HealthCheck),
    )
    @hypothesis.given(_plans(recipe.steps))
    def test(plan: Plan) -> None:
        if any(map(any, plan)):  # Every run opens with the empty plan.
            visit(plan)

    # Even with no database, Hypothesis keeps a cache, by default in the current folder.
    home = configuration.storage_directory(intent_to_write=False).home_directory
    caches = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    configuration.set_hypothesis_home_dir(caches / "passproof" / "hypothesis")
    try:
        test()
    finally:
        configuration.set_hypothesis_home_dir(home)


def draw_batch(recipe: Recipe, seed: int, count: int, first: int = 0) -> list[Function]:
    """`count` functions, named from f`first` on. A smaller count gives a prefix of a larger."""
    plans: list[Plan] = []
    for number in range(-(-count // RUN_LENGTH)):
        run(recipe, seed, number, plans.append)
    batch = [build(Case.of(recipe, seed, index), plans[index]) for index in range(count)]
    for number, function in enumerate(batch, first):
        function.signature.name = f"f{number}"
    return batch
