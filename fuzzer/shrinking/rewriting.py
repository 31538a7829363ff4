"""Applying an edit to a copy of a function, and mending what the edit leaves untidy."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from backend.ir import cfg, edit
from backend.ir.model import (
    Argument,
    Block,
    Constant,
    Filler,
    Function,
    Instruction,
    Signature,
    Value,
)
from backend.ir.types import VOID, IntType, PointerType, Type

Edit = Mapping[Any, Value | None]
"""What becomes of some instructions, arguments or the signature: an old value, a new one that
is written in terms of old ones, or nothing."""

_NUMBERED = re.compile(r"(?:[abpvx]|extra)[\d.]+")


def zero(type_: Type) -> Value:
    scalar = isinstance(type_, IntType | PointerType)
    return Constant(type_, 0) if scalar else Filler(type_, "zeroinitializer")


def values_of(function: Function) -> list[Value]:
    return [function.signature, *function.signature.arguments, *function.instructions()]


def rewritten(function: Function, change: Edit) -> Function:
    """The edited copy. It need not be valid."""
    copy = edit.clone(function)
    twins = dict(zip(values_of(function), values_of(copy), strict=True))
    blocks = dict(zip(function.blocks, copy.blocks, strict=True))
    replacements: dict[Value, Value] = {}
    gone: set[Value] = set()
    inputs: list[Value] = []
    for old, new in change.items():
        target = twins[old]
        if new is not None and type(new) is type(old) and new not in twins:
            _overwrite(target, new)
            if isinstance(target, Instruction):
                inputs += target.operands
                edit.substitute(target, twins)
                target.blocks = [blocks[block] for block in target.blocks]
            continue
        gone.add(target)
        if new is not None:
            replacements[target] = twins.get(new, new)
            inputs.append(new)
    for block in copy.blocks:
        block.instructions = [node for node in block.instructions if node not in gone]
        for node in block.instructions:
            edit.substitute(node, replacements)
    copy.signature.arguments = [each for each in copy.signature.arguments if each not in gone]
    _tidy(copy)
    _admit(copy, [each for each in inputs if isinstance(each, Argument) and each not in twins])
    return copy


def renamed(function: Function) -> Function:
    """A copy whose numbered names have no gaps. Names that a person chose stay."""
    copy = edit.clone(function)
    arguments = copy.signature.arguments
    groups: dict[str, Sequence[Argument | Instruction | Block]] = {
        "p": [each for each in arguments if isinstance(each.type, PointerType)],
        "x": [each for each in arguments if not isinstance(each.type, PointerType)],
        "v": [node for node in copy.instructions() if node.type != VOID],
        "b": copy.blocks,
    }
    for stem, group in groups.items():
        numbered = [each for each in group if _NUMBERED.fullmatch(each.name)]
        for number, each in enumerate(numbered, 1):
            each.name = f"{stem}{number}"
    return copy


def _overwrite(target: Value, source: Value) -> None:
    for field in target.__slots__:
        if not (isinstance(target, Signature) and field == "arguments"):
            setattr(target, field, getattr(source, field))


def _admit(function: Function, inputs: list[Argument]) -> None:
    """New arguments take the places of unused ones, so the others stay in their registers."""
    used, arguments = edit.users(function), function.signature.arguments
    vacant = [at for at, argument in enumerate(arguments) if argument not in used]
    for argument in inputs:
        if argument in used and vacant:
            arguments[vacant.pop()] = argument
        elif argument in used:
            arguments.append(argument)


def _tidy(function: Function) -> None:
    if len(function.blocks) > 1:
        _drop_lost_edges(function)
        _merge_blocks(function)
    _agree_on_result(function)
    edit.remove_dead_code(function)


def _drop_lost_edges(function: Function) -> None:
    reachable = set(cfg.reverse_postorder(function))
    function.blocks = [block for block in function.blocks if block in reachable]
    for block, sources in cfg.predecessors(function).items():
        for phi in [node for node in block.instructions if node.opcode == "phi"]:
            incoming = dict(zip(phi.blocks, phi.operands, strict=True))
            phi.blocks = [source for source in sources if source in incoming]
            phi.operands = [incoming[source] for source in phi.blocks]
            if len(phi.operands) == 1:
                edit.replace_uses(function, phi, phi.operands[0])
                block.instructions.remove(phi)


def _merge_blocks(function: Function) -> None:
    """Join each block to its only predecessor, if that leads nowhere else."""
    entries = Counter(successor for block in function.blocks for successor in block.successors)
    merged = set()
    for block in function.blocks:
        while block not in merged and _jumps(block.instructions[-1]):
            (following,) = block.successors
            if entries[following] != 1 or following is block:
                break
            block.instructions[-1:] = following.instructions
            merged.add(following)
            for node in (node for after in block.successors for node in after.instructions):
                if node.opcode == "phi":
                    node.blocks = [block if each is following else each for each in node.blocks]
    function.blocks = [block for block in function.blocks if block not in merged]


def _jumps(node: Instruction) -> bool:
    return node.opcode == "br" and not node.operands


def _agree_on_result(function: Function) -> None:
    """If one return has changed its type, the signature and the other returns follow it."""
    signature = function.signature
    returns = {
        node: node.operands[0].type if node.operands else VOID
        for node in function.instructions()
        if node.opcode == "ret"
    }
    result = next((each for each in returns.values() if each != signature.result), None)
    if result is not None:
        signature.result, signature.result_attributes = result, {}
        for node, type_ in returns.items():
            if type_ != result:
                node.operands = [] if result == VOID else [zero(result)]
