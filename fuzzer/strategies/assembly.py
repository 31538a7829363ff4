"""From a plan, which is what Hypothesis draws, to a whole function."""

from __future__ import annotations

from collections.abc import Sequence

from backend.ir.layout import DataLayout
from backend.ir.model import Function, Signature
from backend.ir.types import I64, VOID
from fuzzer.strategies.builder import Builder
from fuzzer.strategies.dice import Dice
from fuzzer.strategies.features import Shape
from fuzzer.strategies.recipe import Recipe
from fuzzer.strategies.sinks import gather, supply

_REGISTER_LIMITS = ("6", "5", "4", "4", "3", "3", "3")
_ARGUMENT_REGISTERS = 8


def assemble(recipe: Recipe, menu: Sequence[Shape], plan: Sequence[bytes]) -> Function:
    """The plan's first entry settles what is common to the function. Each other is one shape."""
    header, *steps = plan
    b = Builder(recipe, menu, Dice(header), steps)
    attributes = {}
    if b.sometimes("register-limit", 0.9):
        attributes['"passproof-registers"'] = b.dice.choice(_REGISTER_LIMITS)
    if b.on("stack-arguments"):
        for _ in range(b.dice.below(_ARGUMENT_REGISTERS + 1)):
            b.unlisted_argument(I64)

    b.advance(len(steps))
    result = gather(b) or b.integer()
    b.emit("ret", VOID, result)
    for b.block, b.visible in b.exits:  # noqa: B020
        b.emit("ret", VOID, supply(b, result.type, gather(b)))

    signature = Signature(
        "f",
        result.type,
        b.unlisted + b.arguments,
        attributes,
        b.extension_attributes(result.type),
        frozenset({"define"}),
    )
    return Function(signature, b.blocks, DataLayout.parse(recipe.layout), recipe.triple)
