"""A reducer on the IR itself, for any function. It asks about many candidates at once."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from itertools import islice

from backend.errors import InputError
from backend.ir.model import Constant, Function, Global
from backend.ir.printer import print_module
from backend.ir.types import I8, IntType, Type
from backend.ir.verifier import verify
from fuzzer.shrinking.edits import FAMILIES, OPCODE_RANKS, USUAL_TYPES, Families
from fuzzer.shrinking.rewriting import renamed, rewritten, values_of

StillFails = Callable[[list[Function]], int | None]
"""The index of the first candidate that fails as the original did. Their names are distinct."""

_Place = tuple[int, int]
"""A family of edits, and a position in it."""

_INSTRUCTIONS_A_BATCH = 160
_LARGEST_BATCH = 24


def size_of(function: Function) -> int:
    return sum(len(block.instructions) for block in function.blocks)


def _type_rank(type_: Type) -> int:
    return USUAL_TYPES.index(type_) if type_ in USUAL_TYPES else 5 * isinstance(type_, IntType)


def _complexity(function: Function) -> tuple[int, ...]:
    """What each accepted edit must lower, so that reduction ends."""
    signature, nodes = function.signature, list(function.instructions())
    operands = [operand for node in nodes for operand in node.operands]
    attributes = [signature.attributes, signature.result_attributes]
    attributes += [argument.attributes for argument in signature.arguments]
    return (
        len(nodes),
        sum(len(node.blocks) for node in nodes),
        sum(OPCODE_RANKS.get(node.opcode, 0) for node in nodes),
        len(operands) + sum(isinstance(operand, Global) for operand in operands),
        sum(len(node.flags) + len(node.metadata) for node in nodes) + sum(map(len, attributes)),
        sum(len(str(node.element)) for node in nodes if node.element not in (None, I8)),
        len(signature.arguments),
        sum(_type_rank(value.type) for value in values_of(function)),
        sum(abs(4 * _signed(each) - 1) for each in operands if isinstance(each, Constant)),
    )


def _signed(constant: Constant) -> int:
    """A null pointer or a float counts as 64 bits."""
    bits = constant if isinstance(constant.type, IntType) else Constant(IntType(64), constant.value)
    return bits.signed


def _candidates(
    function: Function, families: Families, start: _Place, tried: set[str], deadline: float
) -> Iterator[tuple[_Place, str, Function]]:
    """The valid, simpler and untried results of the edits from `start` on."""
    complexity = _complexity(function)
    offered = set()
    for family in range(start[0], len(families)):
        first = start[1] if family == start[0] else 0
        for position, change in islice(enumerate(families[family](function)), first, None):
            if time.monotonic() >= deadline:
                return
            candidate = rewritten(function, change)
            if _complexity(candidate) >= complexity:
                continue
            try:
                verify(candidate)
            except InputError:
                continue
            text = print_module([candidate])
            if text not in tried and text not in offered:
                offered.add(text)
                yield (family, position), text, candidate


def reduce(
    function: Function, still_fails: StillFails, seconds: float, families: Families = FAMILIES
) -> Function:
    """The simplest function found in time that still fails. The original is not changed."""
    deadline, name = time.monotonic() + seconds, function.signature.name
    tried: set[str] = set()
    start = (0, 0)
    candidates = _candidates(function, families, start, tried, deadline)
    while time.monotonic() < deadline:
        room = min(_LARGEST_BATCH, 2 + _INSTRUCTIONS_A_BATCH // size_of(function))
        batch = list(islice(candidates, room))
        if not batch and start == (0, 0):
            break
        for number, (_, _, candidate) in enumerate(batch):
            candidate.signature.name = f"{name}.candidate{number}"
        hit = still_fails([candidate for _, _, candidate in batch]) if batch else None
        tried.update(text for _, text, _ in batch[:hit])
        if hit is not None:
            # What failed before this place will most likely fail again, so go on from here.
            start, _, function = batch[hit]
            function.signature.name = name
        elif not batch:
            start = (0, 0)
        if hit is not None or not batch:
            candidates = _candidates(function, families, start, tried, deadline)
    return renamed(function)
