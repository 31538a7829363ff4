"""Canonical forms of a case. With the pass and the kind, they stand for its cause.

Whatever survives reduction is needed for the failure, but not every detail of it is: widths,
constants, order, and how values are kept live vary between cases of one bug, so they are left out.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, product

from backend.ir.intrinsics import family
from backend.ir.model import Argument, Constant, Filler, Function, Instruction, Signature, Value
from backend.ir.types import IntType, VectorType

_KEEPING_LIVE = ("ret", "store", "call", "unreachable")
_EXTENSIONS = ("zext", "sext")
_BINARY = ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr")
_SUMS = {"sub": ("add",), "or disjoint": ("add", "add nsw", "add nuw")}
"""Operations that reduction turns into an add wherever the bug allows it."""


def _operation(node: Instruction) -> str:
    callee = node.operands[-1] if node.opcode == "call" else None
    if isinstance(callee, Signature) and callee.name.startswith("llvm."):
        return family(callee.name)
    return node.opcode


def _core(function: Function) -> list[Instruction]:
    nodes = list(function.instructions())
    return [node for node in nodes if _operation(node) not in _KEEPING_LIVE] or nodes


def _is_narrow_index(value: Value, user: Instruction, function: Function) -> bool:
    """Such an index is sign-extended, just as if the function said so."""
    return (
        user.opcode == "getelementptr"
        and isinstance(value, Instruction)
        and isinstance(value.type, IntType)
        and value.type.width < function.layout.index_width()
    )


def _notable(value: Value) -> Iterator[str]:
    if isinstance(value, Filler):
        yield value.word
    elif isinstance(value, Argument):
        yield from {"signext", "zeroext"} & value.attributes.keys()
    if isinstance(value.type, VectorType):
        yield "vector"


def _takes_undef(value: Value) -> bool:
    return (
        isinstance(value, Instruction)
        and value.opcode in _BINARY
        and any(isinstance(operand, Filler) for operand in value.operands)
    )


def cause_of(function: Function) -> str:
    """What a shrunk case is made of, such as `add nsw, getelementptr, sext, trunc`.

    A pass that mistreats `undef` does so under whichever operation and extension let it through.
    """
    parts = set()
    for node in _core(function):
        if node.opcode in _EXTENSIONS and _takes_undef(node.operands[0]):
            parts.add("extension")
        elif not _takes_undef(node):
            parts.add(" ".join([_operation(node), *sorted(node.flags)]))
        for operand in node.operands:
            parts.update(_notable(operand))
            if _is_narrow_index(operand, node, function):
                parts.add("sext")
    return ", ".join(sorted(parts))


def _aspects(node: Instruction) -> set[str]:
    """The operation, alone and with each of its flags."""
    operation = _operation(node)
    aspects = {operation, *(f"{operation} {flag}" for flag in node.flags)}
    if operation == "sub":
        aspects.update(f"add {flag}" for flag in node.flags)
    if any(isinstance(operand, Constant) for operand in node.operands[:2]):
        aspects.add(f"{'add' if operation in ('sub', 'or') else operation} constant")
    return aspects.union(*(_SUMS.get(aspect, ()) for aspect in aspects))


def outline_of(function: Function) -> frozenset[str]:
    """Which operation feeds which.

    A failing case whose outline includes that of a shrunk finding is probably a repeat of it.
    """
    aspects = {node: _aspects(node) for node in _core(function)}
    links = set[str]().union(*aspects.values())
    for node, users in aspects.items():
        for operand in node.operands:
            sources = aspects.get(operand) if isinstance(operand, Instruction) else None
            hops = [sources or set(_notable(operand)), users]
            if _is_narrow_index(operand, node, function):
                hops.insert(1, {"sext"})
                links.add("sext")
            for earlier, later in pairwise(hops):
                links.update(map(" > ".join, product(earlier, later)))
    return frozenset(links)
