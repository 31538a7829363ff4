"""Integer operations, comparisons and selects."""

from __future__ import annotations

from backend.ir.model import Filler, Instruction, Value
from backend.ir.types import I1, I32, VOID, IntType
from backend.ir.vocabulary import DIVISIONS, SHIFTS
from fuzzer.strategies import constants
from fuzzer.strategies.builder import Builder, width_of
from fuzzer.strategies.features import Build, shape

PREDICATES = ("eq", "ne", "ult", "ugt", "slt", "sgt", "ule", "uge", "sle", "sge")
UNSIGNED = ("ult", "ugt", "ule", "uge")
_COMBINING = ("add", "add", "sub", "sub", "and", "or", "xor")
_CHEAP_WIDTH = 8


def _ordered(b: Builder, x: Value, other: Value) -> tuple[Value, Value]:
    return (other, x) if b.sometimes("constants-left", 0.4) else (x, other)


def affordable(b: Builder, width: int) -> bool:
    """Whether to multiply or divide two unknowns: wide ones, and chains, cost the prover most."""
    return (width <= _CHEAP_WIDTH or b.dice.chance(0.5)) and b.once("product")


@shape(10, 8, 5, 8, link=True)
def offset(b: Builder, x: Value) -> Value:
    opcode = b.dice.choice(("add", "add", "add", "add", "sub", "sub", "or", "xor"))
    return b.flagged(opcode, *_ordered(b, x, b.constant(x.type)))


@shape(1, 1, 7, 1, link=True)
def wide_offset(b: Builder, x: Value) -> Value:
    """A constant that an instruction holds only shifted, or in two parts."""
    x = x if width_of(x) >= 32 else b.variable(I32)
    number = constants.shifted_immediate(b.dice, 32) + b.dice.choice((0, 0, 1, 1234))
    return b.plain(b.dice.choice(("add", "sub")), x, number)


@shape(8, 5, 8, 12, link=True)
def combine(b: Builder, x: Value) -> Value:
    return b.flagged(b.dice.choice(_COMBINING), *_ordered(b, x, b.partner(x, constant=0.1)))


def _add_term(b: Builder, x: Value) -> Instruction:
    terms = [x, b.partner(x, constant=0.15)]
    return b.flagged(b.dice.choice(("add", "sub")), *terms[:: b.dice.choice((1, -1))])


@shape(1, 1, 2, 3, link=True)
def long_sum(b: Builder, x: Value) -> Instruction:
    """Three or four terms, which a pass may put in another order."""
    for _ in range(b.dice.choice((1, 1, 1, 2))):
        x = _add_term(b, x)
    return _add_term(b, x)


@shape(2, 0, 8, 3)
def rejoin(b: Builder, x: Value) -> Value:
    """Two values from one, which are live together and then meet."""
    first = offset(b, x) if b.dice.chance(0.6) else b.resize(b.link(x), IntType(width_of(x)))
    second = b.flagged(b.dice.choice(_COMBINING), x, b.partner(first, constant=0.2))
    return b.plain(b.dice.choice(_COMBINING), *_ordered(b, first, second))


@shape(4, 2, 4, 6, link=True)
def mask(b: Builder, x: Value) -> Value:
    return b.plain("and", *_ordered(b, x, b.number(x.type, constants.mask(b.dice, width_of(x)))))


@shape(5, 2, 6, 8, link=True)
def shift(b: Builder, x: Value) -> Value:
    return b.flagged(b.dice.choice(SHIFTS), x, b.amount(x))


@shape(2, 4, 1, 3, link=True)
def scale(b: Builder, x: Value) -> Value:
    if b.dice.chance(0.3):
        return b.flagged("shl", x, (1 + b.dice.below(4)) % width_of(x))
    kind = b.dice.early((constants.small, constants.small, constants.negative, constants.power))
    return b.flagged("mul", *_ordered(b, x, b.number(x.type, kind(b.dice, width_of(x)))))


@shape(1, 0, 1, 3)
def variable_shift(b: Builder, x: Value) -> Value:
    count = b.variable(x.type)
    if b.dice.chance(0.6):
        count = b.plain("and", count, width_of(x) - 1)
    shifted = b.constant(x.type) if count is x else x
    return b.plain(b.dice.choice(SHIFTS), shifted, count)


@shape(1, 1, 1, 2, link=True)
def multiply(b: Builder, x: Value) -> Value:
    if not affordable(b, width_of(x)):
        return scale(b, x)
    return b.flagged("mul", x, b.partner(x, constant=0))


@shape(2, 0, 1, 4, link=True)
def divide(b: Builder, x: Value) -> Value:
    """Code generators divide by multiplying, which is hard to prove unless the type is narrow."""
    opcode, width = b.dice.choice(DIVISIONS), width_of(x)
    if width == 1 or not b.once("division"):
        return offset(b, x)
    if b.dice.chance(0.4) and affordable(b, width) and b.has_room(x.type):
        return b.plain(opcode, x, b.argument(x.type))
    if b.recipe.machine and width > _CHEAP_WIDTH:
        return b.flagged(opcode, x, constants.power(b.dice, width))
    return b.flagged(opcode, x, b.constant(x.type).value or 1)


def comparison(b: Builder, x: Value) -> Instruction:
    test = b.icmp(b.dice.early(PREDICATES), *_ordered(b, x, b.partner(x, constant=0.65)))
    test.flags = b.flags("icmp") if b.dice.chance(0.4) else frozenset()
    return test


def condition(b: Builder, x: Value) -> Value:
    """A comparison that is already there, a new one of `x`, or any other bit."""
    known = [value for value in b.visible if value.type == I1]
    if known and (known[-1] in b.unused or b.dice.chance(0.4)):
        return known[-1]
    return b.variable(I1) if b.dice.chance(0.15) else comparison(b, x)


@shape(2, 1, 2, 1, link=True)
def guard(b: Builder, x: Value) -> Value:
    """An early return, which puts a block's edge in the middle of any chain."""
    if not b.recipe.corpus:
        waiting, leaving, staying = b.unused & {x}, b.new_block(), b.new_block()
        b.emit("br", VOID, condition(b, b.integer(besides=x)), blocks=[leaving, staying])
        b.unused |= waiting
        b.blocks.append(leaving)
        b.exits.append((leaving, list(b.visible)))
        b.enter(staying)
    return x


@shape(3, 1, 2, 4)
def compare(b: Builder, x: Value) -> Value:
    test = comparison(b, x)
    return b.resize(test, b.dice.choice(b.types)) if b.dice.chance(0.4) else test


@shape(2, 1, 4, 5)
def select(b: Builder, x: Value) -> Value:
    test = condition(b, b.integer(besides=x) if b.dice.chance(0.6) else x)
    chosen = b.link(x) if b.dice.chance(0.5) else x
    arms = [chosen, b.partner(chosen)]
    return b.select(test, *(arms[::-1] if b.dice.chance(0.5) else arms))


@shape(1, 1, 3, 3)
def select_constants(b: Builder, x: Value) -> Value:
    test, type_ = condition(b, x), b.dice.choice(b.types)
    arms = [b.constant(type_), b.constant(type_) if b.dice.chance(0.5) else b.number(type_, 0)]
    return b.select(test, *(arms[::-1] if b.dice.chance(0.5) else arms))


def _flag_setter(b: Builder, x: Value) -> Instruction:
    if b.dice.chance(0.4):
        return long_sum(b, x)
    boundary = b.dice.chance(0.45)
    other = b.number(x.type, constants.extreme(b.dice, width_of(x))) if boundary else b.partner(x)
    operands = (x, other) if boundary or b.dice.chance(0.5) else (other, x)
    return b.flagged(b.dice.choice(("sub", "add", "sub", "and")), *operands)


@shape(0, 0, 6, 8)
def sign_test(b: Builder, x: Value) -> Value:
    """A comparison with zero, which the flags of the arithmetic before it could answer."""
    result = _flag_setter(b, x)
    if b.sometimes("flags", 0.7) and result.opcode != "and":
        result.flags = frozenset({"nsw"})
    predicate = b.dice.choice(("eq", "ne", "slt", "sgt", "slt", "sgt", "sle", "sge"))
    test = b.icmp(predicate, result, b.number(x.type, -b.dice.chance(0.15)))
    return b.select(test, result, b.partner(result)) if b.dice.chance(0.6) else test


@shape(1, 1, 2, 6)
def repeat(b: Builder, x: Value) -> Value:
    """The same kind of step twice, which invites a pass to merge the two."""
    return b.link(x, times=2)


@shape(0, 0, 1, 2)
def logic(b: Builder, x: Value) -> Value:
    """Two conditions joined, eagerly or by a select that shields the second."""
    first = condition(b, x)
    second = comparison(b, b.integer(besides=x)) if b.dice.chance(0.7) else b.variable(I1)
    opcode = b.dice.choice(("and", "or", "xor", "select", "select"))
    if opcode != "select":
        return b.plain(opcode, first, second)
    arms = (second, b.number(I1, b.dice.below(2)))
    return b.select(first, *(arms[::-1] if b.dice.chance(0.5) else arms))


@shape(1, 1, 4, 3, link=True, needs="freeze")
def freeze(b: Builder, x: Value) -> Value:
    """What a freeze promises is that its users agree, so it often gets two."""
    frozen = b.emit("freeze", x.type, Filler(x.type, "undef") if b.sometimes("undef", 0.6) else x)
    if b.dice.chance(0.6):
        b.shared.add(frozen)
    return frozen


@shape(2, 0, 1, 3)
def range_check(b: Builder, x: Value) -> Value:
    """Whether a value lies between two constants, by one unsigned comparison."""
    moved = b.flagged(b.dice.choice(("add", "sub")), *_ordered(b, x, b.constant(x.type)))
    return b.icmp(b.dice.choice(UNSIGNED), *_ordered(b, moved, b.constant(x.type)))


def related(b: Builder, x: Value) -> Value:
    """An operation whose constant goes with the last one."""
    opcode = b.dice.choice(("add", "add", "sub", "sub", "and", "xor", "shl", "shl", "lshr", "ashr"))
    other = b.amount(x, echo=True) if opcode in SHIFTS else b.constant(x.type, echo=True)
    return b.flagged(opcode, x, other)


_USERS: tuple[tuple[Build, ...], ...] = (
    (Builder.link, Builder.link, comparison),
    (Builder.link, related),
)


def _view(b: Builder, x: Value, part: int) -> Value:
    """The low `part` bits in place, at the top or as a narrow value, or else the other bits."""
    rest = width_of(x) - part
    opcode = b.dice.choice(("and", "and", "and", "shl", "shl", "trunc", "lshr", "ashr"))
    if opcode == "trunc":
        return b.resize(x, IntType(part))
    return b.flagged(
        opcode, x, {"and": (1 << part) - 1, "shl": rest}.get(opcode, part % width_of(x))
    )


@shape(3, 1, 3, 3)
def fan_out(b: Builder, x: Value) -> None:
    """One value with two users."""
    part = constants.part_width(b.dice, width_of(x))
    if part < width_of(x) and b.dice.chance(0.5):
        _view(b, x, part)
        _view(b, x, part)
    else:
        for uses in _USERS:
            b.dice.choice(uses)(b, x)
