"""Mutants of a user's own functions. The empty plan gives the original, so mutants shrink to it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from backend.errors import InputError, UnsupportedError
from backend.ir import edit
from backend.ir.listing import ModuleText
from backend.ir.model import Function, Instruction
from backend.ir.types import IntType
from backend.reading import read_module
from fuzzer.strategies.builder import Builder
from fuzzer.strategies.dice import Dice
from fuzzer.strategies.features import Shape
from fuzzer.strategies.recipe import Recipe
from fuzzer.strategies.shapes.twins import can_vary, free_positions, vary

_MOST_INSTRUCTIONS = 200
_BATCH_NAME = re.compile(r"(?<=\s)(@f\d*)(?![-\w$.])")


def _seeds(module: ModuleText) -> dict[str, Function]:
    """The functions that are worth mutating."""
    seeds = {}
    for name, listing in module.definitions.items():
        with suppress(UnsupportedError):
            nodes = list(listing.function.instructions())
            if len(nodes) <= _MOST_INSTRUCTIONS and any(map(can_vary, nodes)):
                seeds[name] = listing.function
    return seeds


def read_corpus(path: Path | str) -> tuple[str, ...]:
    """A module for each .ll file at or under `path` that has functions to mutate."""
    root = Path(path)
    modules = map(read_module, sorted(root.rglob("*.ll")) if root.is_dir() else [root])
    corpus = tuple(module.extract(seeds) for module in modules if (seeds := _seeds(module)))
    if not corpus:
        raise InputError(
            f"{path}: no .ll file here has a function to mutate: one with integer or address "
            f"arithmetic and at most {_MOST_INSTRUCTIONS} instructions"
        )
    return corpus


@lru_cache(maxsize=16)
def _originals(text: str, triple: str, layout: str) -> list[Function]:
    renamed = _BATCH_NAME.sub(r"\1.original", text)
    module = ModuleText(renamed, "<corpus>").retargeted(triple, layout)
    return list(_seeds(module).values())


def _detach(original: Function) -> Function:
    """A copy that can stand beside other copies. A recursive call goes on calling the original."""
    function = edit.clone(original)
    edit.replace_uses(function, function.signature, original.signature)
    function.signature.name = "f"
    function.signature.keywords = frozenset({"define"})
    return function


def _change(b: Builder, node: Instruction) -> None:
    """Vary the instruction, or pass one of its operands through a new step."""
    integers = [at for at in free_positions(node) if isinstance(node.operands[at].type, IntType)]
    if not integers or b.dice.chance(0.5):
        vary(b, node)
        return
    position = b.dice.choice(integers)
    operand = node.operands[position]
    assert isinstance(operand.type, IntType)
    node.operands[position] = b.resize(b.link(operand), operand.type)


def mutate(recipe: Recipe, menu: Sequence[Shape], text: str, plan: Sequence[bytes]) -> Function:
    header, *steps = plan
    b = Builder(recipe, menu, Dice(header), ())
    function = _detach(b.dice.choice(_originals(text, recipe.triple, recipe.layout)))
    b.arguments = list(function.signature.arguments)
    inherited, fresh = len(b.arguments), edit.FreshNames(function)
    sites = [pair for pair in edit.homes(function).items() if can_vary(pair[0])]
    for number, step in enumerate(steps):
        b.dice = Dice(step)
        if b.dice.chance(0.5 if number else 0.99):
            node, block = b.dice.choice(sites)
            b.visible = list(block.instructions[: block.instructions.index(node)])
            b.block.instructions = []
            _change(b, node)
            for added in b.block.instructions:
                added.name = fresh("mutation")
            edit.insert_before(function, node, *b.block.instructions)
    for argument in b.arguments[inherited:]:
        argument.name = fresh("input")
    function.signature.arguments = b.arguments
    return function
