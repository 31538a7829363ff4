"""The edits that the reducer tries, boldest first. One that makes invalid code is just dropped."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise, product

from backend.ir import edit
from backend.ir.model import Argument, Constant, Function, Global, Instruction, Value
from backend.ir.types import I1, I8, I16, I32, I64, PTR, VOID, IntType, Type
from backend.ir.vocabulary import TERMINATORS
from fuzzer.shrinking.rewriting import Edit, values_of, zero

USUAL_TYPES = (I64, I32, I8, I16, I1)
"""Simplest first."""
_SHORTEST_RUN = 8
_CASTS = ("zext", "sext", "trunc")
_NO_WRAP = frozenset({"nsw", "nuw"})
_PLAINER = {
    **dict.fromkeys(("sub", "or", "xor"), ("add",)),
    **dict.fromkeys(("shl", "and"), ("add", "mul")),
    **dict.fromkeys(("sdiv", "urem", "srem"), ("udiv",)),
    "ashr": ("lshr",),
}
OPCODE_RANKS = {
    **dict.fromkeys(("switch", "call", "mul", "lshr", "udiv"), 1),
    **dict.fromkeys(("indirectbr", *_PLAINER), 2),
}
_ARITHMETIC = {*_PLAINER, "mul", "lshr", "udiv"}


def _body(function: Function) -> list[Instruction]:
    """Last first, since what goes there takes its operands with it."""
    return [node for node in function.instructions() if node.opcode not in TERMINATORS][::-1]


def _cut(node: Instruction) -> Argument | None:
    return None if node.type == VOID else Argument(node.type, node.name)


def _with_operand(node: Instruction, position: int, value: Value) -> Edit:
    operands = [*node.operands[:position], value, *node.operands[position + 1 :]]
    return {node: replace(node, operands=operands)}


def _store(function: Function, value: Value) -> Instruction:
    output = Argument(PTR, edit.FreshNames(function)("p0"))
    return Instruction("store", VOID, [value, output], align=1)


def _slices(function: Function) -> Iterator[Edit]:
    """Return one of the values that the function shows, and do nothing else."""
    effects = dict.fromkeys(node for node in _body(function) if node.type == VOID)
    for block in function.blocks:
        last = block.instructions[-1]
        for node in block.instructions:
            if node.operands and node.type == VOID and isinstance(node.operands[0], Instruction):
                yield effects | {last: Instruction("ret", VOID, node.operands[:1])}


def _branches(function: Function) -> Iterator[Edit]:
    for last in (block.instructions[-1] for block in function.blocks):
        for successor in dict.fromkeys(last.blocks) if last.operands else ():
            yield {last: Instruction("br", VOID, [], blocks=[successor])}
        for case in range(1, len(last.operands)) if last.opcode == "switch" else ():
            operands, blocks = list(last.operands), list(last.blocks)
            del operands[case], blocks[case]
            yield {last: replace(last, operands=operands, blocks=blocks)}


def _runs(function: Function) -> Iterator[Edit]:
    """Halves, quarters and so on, which bring a large function down in few steps."""
    body = _body(function)
    length = len(body) // 2
    while length >= _SHORTEST_RUN:
        for start in range(0, len(body), length):
            yield {node: _cut(node) for node in body[start : start + length]}
        length //= 2


def _results(function: Function) -> Iterator[Edit]:
    """Return sooner: an inner value, without or with the effects after it, or nothing."""
    for block in function.blocks:
        *body, last = block.instructions
        for position, node in enumerate(body):
            if node.type != VOID:
                effects = dict.fromkeys(each for each in body[position:] if each.type == VOID)
                yield effects | {last: Instruction("ret", VOID, [node])}
                yield {last: Instruction("ret", VOID, [node])}
        yield {last: Instruction("ret", VOID, [])}


def _exposures(function: Function) -> Iterator[Edit]:
    """Where two values meet, store one and return the other, in place of all that follows."""
    for block in function.blocks:
        *body, last = block.instructions
        for position, node in enumerate(body):
            inner = [operand for operand in node.operands if isinstance(operand, Instruction)]
            if len(inner) == 2 and node.opcode != "phi":
                yield dict.fromkeys(body[position:]) | {
                    node: _store(function, inner[0]),
                    last: Instruction("ret", VOID, [inner[1]]),
                }


def _early_exits(function: Function) -> Iterator[Edit]:
    """Store an inner value and leave, where returning it would upset the other returns."""
    result = function.signature.result
    leave = Instruction("ret", VOID, [] if result == VOID else [zero(result)])
    for block in function.blocks if len(function.blocks) > 1 else ():
        *body, last = block.instructions
        for position, (node, following) in enumerate(pairwise(body), 1):
            if node.type != VOID and following.opcode != "phi":
                yield dict.fromkeys(body[position:]) | {
                    following: _store(function, node),
                    last: leave,
                }


def _removals(function: Function) -> Iterator[Edit]:
    for node in _body(function):
        yield {node: _cut(node)}
        for operand in node.operands:
            if operand.type == node.type and isinstance(operand, Instruction | Argument):
                yield {node: operand}


def _shortcuts(function: Function) -> Iterator[Edit]:
    """Skip an operand for one of its own, of another type, where the user does not mind."""
    for node in function.instructions():
        for position, operand in enumerate(node.operands):
            for deeper in operand.operands if isinstance(operand, Instruction) else ():
                if deeper.type != operand.type and isinstance(deeper, Instruction | Argument):
                    yield _with_operand(node, position, deeper)


def _folds(function: Function) -> Iterator[Edit]:
    """Constants for instructions, and for what only keeps them live."""
    for node in function.instructions():
        if isinstance(node.type, IntType):
            yield from ({node: Constant(node.type, number)} for number in (0, 1))
        if node.opcode in ("phi", "ret", "store"):
            for position, operand in enumerate(
                node.operands[: 1 if node.opcode == "store" else None]
            ):
                if isinstance(operand, Instruction):
                    yield _with_operand(node, position, zero(operand.type))


def _addresses(function: Function) -> Iterator[Edit]:
    """One index over a plain element: for each GEP, and for all at once, to keep twins alike."""
    geps = [node for node in function.instructions() if node.opcode == "getelementptr"]
    for group in (geps, *([gep] for gep in geps)):
        positions = range(1, min((len(gep.operands) for gep in group), default=0))
        for element, at in product((I8, I32), positions):
            yield {
                gep: replace(gep, element=element, operands=[gep.operands[0], gep.operands[at]])
                for gep in group
            }


def _flags(function: Function) -> Iterator[Edit]:
    for node in _body(function):
        for flag in sorted(node.flags):
            yield {node: replace(node, flags=node.flags - {flag})}
        if node.metadata:
            yield {node: replace(node, metadata={})}


def _opcodes(function: Function) -> Iterator[Edit]:
    """The plainest operation that shows the bug, so that its cases look alike."""
    for node in _body(function):
        for opcode in _PLAINER.get(node.opcode, ()):
            yield {node: replace(node, opcode=opcode, flags=node.flags & _NO_WRAP)}
        if "disjoint" in node.flags:
            yield {node: replace(node, opcode="add", flags=_NO_WRAP)}


def _exact_sums(function: Function) -> Iterator[Edit]:
    """A sum that cannot wrap, which passes see through as readily as any operation."""
    for node in _body(function):
        if node.opcode in _ARITHMETIC:
            yield {node: replace(node, opcode="add", flags=_NO_WRAP)}


def _signature(function: Function) -> Iterator[Edit]:
    signature, used = function.signature, edit.users(function)
    unused = [argument for argument in signature.arguments if argument not in used]
    yield dict.fromkeys(unused)
    yield from ({argument: None} for argument in unused)
    yield {signature: replace(signature, attributes={})}
    yield {signature: replace(signature, result_attributes={})}
    for argument in signature.arguments:
        for name in argument.attributes:
            kept = {key: value for key, value in argument.attributes.items() if key != name}
            yield {argument: replace(argument, attributes=kept)}


def _retyped(value: Value, old: IntType, new: IntType) -> Value:
    if isinstance(value, Constant) and value.type == old:
        minimum = value.value == 1 << old.width - 1
        return Constant(new, 1 << new.width - 1 if minimum else value.signed % (1 << new.width))
    return value


def _retyping(function: Function, old: IntType, new: IntType) -> Edit:
    def moved(type_: Type) -> Type:
        return new if type_ == old else type_

    change: dict[Value, Value] = {
        argument: replace(argument, type=new)
        for argument in function.signature.arguments
        if argument.type == old
    }
    for node in function.instructions():
        if node.opcode in _CASTS and moved(node.type) == moved(node.operands[0].type):
            change[node] = _retyped(node.operands[0], old, new)
        else:
            operands = [_retyped(operand, old, new) for operand in node.operands]
            change[node] = replace(node, type=moved(node.type), operands=operands)
    return change


def _types(function: Function) -> Iterator[Edit]:
    """A more usual type, or one that is there already, which may make casts needless."""
    types = dict.fromkeys(value.type for value in values_of(function))
    present = [type_ for type_ in types if isinstance(type_, IntType) and type_ != I1]
    for old in present:
        for new in dict.fromkeys((*present, I64, I32, I8)):
            yield _retyping(function, old, new)


def _operands(function: Function) -> Iterator[Edit]:
    """Small numbers for large ones, and arguments for globals."""
    for node in function.instructions():
        for position, operand in enumerate(node.operands):
            if isinstance(operand, Global):
                name = edit.FreshNames(function)("p0")
                yield _with_operand(node, position, Argument(operand.type, name))
            elif isinstance(operand, Constant) and isinstance(operand.type, IntType):
                for number in (1, 2, 8, -1):
                    bits = number % (1 << operand.type.width)
                    yield _with_operand(node, position, Constant(operand.type, bits))


Families = tuple[Callable[[Function], Iterator[Edit]], ...]

BLURRING: Families = (_exact_sums, _flags)
"""For a reduced case: these erase the choice of an operation for which others would do."""

FAMILIES: Families = (
    _runs,
    _slices,
    _branches,
    _results,
    _exposures,
    _flags,  # Early: with fewer flags, a later edit slides less often into another bug.
    _removals,
    _shortcuts,
    _early_exits,
    _addresses,
    _opcodes,
    _signature,
    _types,
    _folds,
    _operands,
)
