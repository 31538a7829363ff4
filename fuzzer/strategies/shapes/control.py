"""Branches and loops. Their arms take up the next steps, so any shape can land in any block."""

from __future__ import annotations

from backend.ir.model import Block, Constant, Instruction, Value
from backend.ir.types import I32, PTR, VOID
from fuzzer.strategies.builder import Builder, width_of
from fuzzer.strategies.features import Build, shape
from fuzzer.strategies.shapes.arithmetic import condition, related
from fuzzer.strategies.shapes.memory import computed_index, displace, load
from fuzzer.strategies.shapes.twins import twin_of
from fuzzer.strategies.sinks import gather, supply

_POINTER_USES: tuple[Build, ...] = (twin_of, load)
_INTEGER_USES: tuple[Build, ...] = (related, related, Builder.link, twin_of)


def _fill(b: Builder, arm: Block, outer: list[Value], subject: Value) -> None:
    """An arm often goes on with the value at hand, or computes one much like it."""
    b.enter(arm)
    b.visible = list(outer)
    if b.dice.chance(0.5):
        b.dice.early(_POINTER_USES if subject.type == PTR else _INTEGER_USES)(b, subject)
    b.advance(b.dice.choice((0, 0, 1, 1, 2)))


def _part(b: Builder, terminator: Instruction, subject: Value) -> None:
    """All arms but one return, and the function goes on in that one."""
    outer = b.visible
    *leaving, staying = terminator.blocks[:: b.dice.choice((1, -1))]
    for arm in leaving:
        _fill(b, arm, outer, subject)
        b.exits.append((b.block, b.visible))
    _fill(b, staying, outer, subject)


def _meet(b: Builder, terminator: Instruction, subject: Value) -> None:
    """The arms meet again, in a phi of what they computed."""
    head, outer, join = b.block, b.visible, b.new_block()
    ends = []
    for arm in terminator.blocks:
        _fill(b, arm, outer, subject)
        result = gather(b, len(outer))
        ends.append((b.block, b.visible, result))
    type_ = next((result.type for _, _, result in ends if result), subject.type)
    values, sources = [], []
    for block, visible, result in ends:
        b.block, b.visible = block, visible
        values.append(supply(b, type_, result))
        if not block.instructions and block in terminator.blocks and head not in sources:
            terminator.blocks[terminator.blocks.index(block)] = join
            b.blocks.remove(block)
            sources.append(head)
        else:
            b.emit("br", VOID, blocks=[join])
            sources.append(block)
    b.enter(join)
    b.visible = outer
    b.emit("phi", type_, *values, blocks=sources)


def _fork(b: Builder, opcode: str, operands: list[Value], arms: int, subject: Value) -> None:
    terminator = b.emit(opcode, VOID, *operands, blocks=[b.new_block() for _ in range(arms)])
    b.dice.choice((_part, _meet))(b, terminator, subject)


@shape(6, 4, 8, 6)
def branch(b: Builder, x: Value) -> None:
    """A test does not use up its value, since the arms may want it."""
    tested = b.integer(besides=x) if x.type == PTR or b.dice.chance(0.35) else x
    waiting = b.unused & {x}
    test = condition(b, tested)
    b.unused |= waiting
    _fork(b, "br", [test], 2, x)


@shape(1, 0, 1, 1)
def switch(b: Builder, x: Value) -> None:
    first, dense = b.constant(x.type).value, b.dice.chance(0.5)
    numbers = [
        (first + step) % (1 << width_of(x)) if dense else b.constant(x.type).value
        for step in range(b.dice.early((2, 2, 3, 4)))
    ]
    cases = [Constant(x.type, number) for number in dict.fromkeys(numbers)]
    _fork(b, "switch", [x, *cases], len(cases) + 1, x)


@shape(0, 1, 0, 0)
def indirect_branch(b: Builder, x: Value) -> None:
    if b.once("indirectbr"):
        _fork(b, "indirectbr", [b.unlisted_argument(PTR)], 2, x)


@shape(2, 4, 1, 1, subject="pointer")
def distant_address(b: Builder, pointer: Value) -> None:
    """An address that is computed in one block and used in others."""
    if b.dice.chance(0.5):
        pointer = computed_index(b, b.integer())
    address = displace(b, pointer) if b.dice.chance(0.7) else pointer
    if b.sometimes("indirect-branch", 0.6):
        indirect_branch(b, address)
    elif b.on("branch"):
        branch(b, address)


@shape(1, 1, 1, 1)
def loop(b: Builder, x: Value) -> None:
    """One loop, with a counter and one more value that goes round."""
    if not b.once("loop"):
        return
    before, body, after = b.block, b.new_block(), b.new_block()
    counter_type = x.type if width_of(x) >= 8 else I32
    start = b.number(counter_type, b.dice.choice((0, 0, 1, -1, -2)))
    limit = b.variable(counter_type) if b.dice.chance(0.3) else None
    entering = b.constant(x.type) if b.dice.chance(0.25) else x
    b.emit("br", VOID, blocks=[body])
    b.enter(body)
    counter = b.emit("phi", counter_type, start, blocks=[before])
    carried = b.emit("phi", x.type, entering, blocks=[before])
    b.advance(1 + b.dice.below(2))
    again = supply(b, x.type, b.link(carried) if b.dice.chance(0.5) else b.integer())
    counted = b.plain("add", counter, 1)
    more = b.icmp("ne", counted, limit or b.number(counter_type, start.value + 2))
    for phi, value in ((counter, counted), (carried, again)):
        phi.operands.append(value)
        phi.blocks.append(b.block)
    b.emit("br", VOID, more, blocks=[body, after])
    b.enter(after)
