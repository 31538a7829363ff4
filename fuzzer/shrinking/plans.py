"""Shrinking by Hypothesis: the run that drew the case is repeated, and this time it fails."""

from __future__ import annotations

import time
from contextlib import suppress
from itertools import count

from backend.ir.model import Function
from backend.ir.printer import print_module
from fuzzer.shrinking.reducer import StillFails, size_of
from fuzzer.strategies.drawing import RUN_LENGTH, Plan, build, run
from fuzzer.strategies.recipe import Case, Recipe


class _StillFailsError(Exception):
    pass


class _OutOfTime(BaseException):
    """Hypothesis takes any `Exception` for one more failure to shrink."""


def shrink(
    recipe: Recipe, seed: int, index: int, still_fails: StillFails, seconds: float
) -> Function:
    """The smallest failing function that Hypothesis reaches from case `index` of a batch."""
    deadline = time.monotonic() + seconds
    case, (number, position) = Case.of(recipe, seed, index), divmod(index, RUN_LENGTH)
    visits = count()
    failing: list[Function] = []
    verdicts: dict[str, bool] = {}  # Many plans give the same function.

    def visit(plan: Plan) -> None:
        if not failing and next(visits) < position:
            return
        function = build(case, plan)
        function.signature.name = f"f{index}"
        text = print_module([function], recipe.release)
        if text not in verdicts:
            verdicts[text] = not failing or still_fails([function]) is not None
            failing.extend([function] * verdicts[text])
        if time.monotonic() >= deadline:
            raise _OutOfTime
        if verdicts[text]:
            raise _StillFailsError

    with suppress(_StillFailsError, _OutOfTime):
        run(recipe, seed, number, visit)
    return min(reversed(failing), key=size_of)
