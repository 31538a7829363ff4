"""Change a function in place, or copy it. Values keep no use lists: `users` builds them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from backend.ir.intrinsics import is_pure
from backend.ir.model import Argument, Block, Function, Instruction, Signature, Value
from backend.ir.vocabulary import TERMINATORS


def users(function: Function) -> defaultdict[Value, list[Instruction]]:
    """For each argument and instruction, its users in order, once for each use."""
    found: defaultdict[Value, list[Instruction]] = defaultdict(list)
    for node in function.instructions():
        for operand in node.uses():
            if isinstance(operand, Instruction | Argument):
                found[operand].append(node)
    return found


def homes(function: Function) -> dict[Instruction, Block]:
    return {node: block for block in function.blocks for node in block.instructions}


def substitute(node: Instruction, replacements: Mapping[Value, Value]) -> None:
    """Replace the operands of one instruction."""
    node.operands = [replacements.get(operand, operand) for operand in node.operands]
    if node.site and node.site.bundles:
        bundles = tuple(
            (tag, tuple(replacements.get(value, value) for value in values))
            for tag, values in node.site.bundles
        )
        node.site = replace(node.site, bundles=bundles)


def replace_uses(function: Function, old: Value, new: Value) -> None:
    """Make every instruction but `new` itself use `new` instead of `old`."""
    for node in function.instructions():
        if node is not new and old in node.uses():
            substitute(node, {old: new})


def insert_before(function: Function, anchor: Instruction, *nodes: Instruction) -> None:
    body = next(block.instructions for block in function.blocks if anchor in block.instructions)
    at = body.index(anchor)
    body[at:at] = nodes


def erase(function: Function, nodes: Collection[Instruction]) -> None:
    doomed = set(nodes)
    for block in function.blocks:
        block.instructions = [node for node in block.instructions if node not in doomed]


def has_effect(node: Instruction) -> bool:
    """Whether the instruction matters even when nothing uses its result."""
    if node.opcode == "call":
        callee = node.operands[-1]
        return not (isinstance(callee, Signature) and is_pure(callee.name))
    if node.opcode == "load":
        return bool(node.flags)
    return node.opcode == "store" or node.opcode in TERMINATORS


def remove_dead_code(function: Function) -> bool:
    """Erase all that no effect depends on, and say whether there was any."""
    dead = set(function.instructions())
    work: list[Value] = [node for node in dead if has_effect(node)]
    while work:
        value = work.pop()
        if isinstance(value, Instruction) and value in dead:
            dead.remove(value)
            work += value.uses()
    erase(function, dead)
    return bool(dead)


def clone(function: Function) -> Function:
    """A copy that shares only constants, globals, declarations and metadata."""
    old = function.signature
    signature = replace(old, arguments=[replace(argument) for argument in old.arguments])
    blocks = {block: Block(block.name) for block in function.blocks}
    copies: dict[Value, Value] = dict(zip(old.arguments, signature.arguments, strict=True))
    copies[old] = signature
    for block, new_block in blocks.items():
        for node in block.instructions:
            copy = copies[node] = replace(node, blocks=[blocks[each] for each in node.blocks])
            new_block.instructions.append(copy)
    result = replace(function, signature=signature, blocks=list(blocks.values()))
    for node in result.instructions():
        substitute(node, copies)
    return result


class FreshNames:
    """Hands out names that the function does not use yet."""

    def __init__(self, function: Function) -> None:
        self._taken = {node.name for node in function.instructions()}
        self._taken.update(block.name for block in function.blocks)
        self._taken.update(argument.name for argument in function.signature.arguments)
        self._counts: defaultdict[str, int] = defaultdict(int)

    def __call__(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._counts[stem] += 1
            name = f"{stem}.{self._counts[stem]}"
        self._taken.add(name)
        return name
