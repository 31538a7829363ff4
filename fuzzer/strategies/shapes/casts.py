"""Extensions and truncations, alone and around other operations."""

from __future__ import annotations

from backend.ir.model import Instruction, Value
from backend.ir.types import I8, I32, I64, IntType
from fuzzer.strategies.builder import Builder, width_of
from fuzzer.strategies.features import shape
from fuzzer.strategies.shapes.arithmetic import affordable, comparison, freeze, guard, offset


def wider(b: Builder, x: Value) -> IntType | None:
    types = [type_ for type_ in (*b.types, I64) if type_.width > width_of(x)]
    return b.dice.choice(types) if types else None


def narrower(b: Builder, x: Value) -> IntType | None:
    types = [type_ for type_ in b.types if type_.width < width_of(x)]
    types = types or [type_ for type_ in (I32, I8) if type_.width < width_of(x)]
    return b.dice.early(types) if types else None


def _cast(b: Builder, x: Value, type_: IntType | None) -> Value:
    result = b.resize(x, type_) if type_ else x
    if isinstance(result, Instruction) and result is not x and b.dice.chance(0.5):
        result.flags = b.flags(result.opcode)
    return result


@shape(12, 4, 10, 4, link=True)
def extend(b: Builder, x: Value) -> Value:
    return _cast(b, x, wider(b, x) or narrower(b, x))


@shape(3, 2, 7, 3, link=True)
def truncate(b: Builder, x: Value) -> Value:
    return _cast(b, x, narrower(b, x) or wider(b, x))


@shape(5, 3, 2, 1)
def cast_chain(b: Builder, x: Value) -> Value:
    """Up to three casts over an add or subtract of a constant."""
    x = offset(b, x)
    for _ in range(b.dice.choice((1, 1, 1, 2, 2, 3))):
        x = truncate(b, x) if b.dice.chance(0.35) else extend(b, x)
    return x


def _with_known_top(b: Builder, x: Value) -> Value:
    """Its upper bits are zeros or copies of the sign, so that an extension may look needless."""
    spare = width_of(x) - 1 - b.dice.below(max(1, width_of(x) // 2))
    opcode = b.dice.choice(("lshr", "ashr", "ashr", "and"))
    return b.plain(opcode, x, (1 << width_of(x) - spare) - 1 if opcode == "and" else spare)


@shape(2, 1, 8, 2)
def round_trip(b: Builder, x: Value) -> Value:
    """Truncate, do little or nothing, and extend again."""
    wide = x if width_of(x) > 32 or b.dice.chance(0.3) else b.variable(I64)
    if b.dice.chance(0.4):
        wide = _with_known_top(b, wide)
    narrow = b.resize(wide, narrower(b, wide) or I32)
    for _ in range(b.dice.choice((0, 1, 1, 2))):
        if b.sometimes("freeze", 0.3) and b.has("freeze"):
            narrow = freeze(b, narrow)
        else:
            narrow = guard(b, narrow) if b.sometimes("branch", 0.4) else b.link(narrow)
    return b.resize(narrow, IntType(width_of(wide)), "sext" if b.dice.chance(0.3) else "zext")


@shape(3, 0, 2, 2)
def widened(b: Builder, x: Value) -> Value:
    """An operation on two extended values, and often a look at its upper part."""
    type_ = wider(b, x) or IntType(width_of(x))
    extension = b.dice.choice(("zext", "sext", ""))
    left, right = (b.resize(each, type_, extension) for each in (x, b.partner(x, constant=0)))
    multiplies = b.dice.chance(0.3) and affordable(b, type_.width)
    result = b.flagged("mul" if multiplies else b.dice.choice(("add", "sub")), left, right)
    if b.dice.chance(0.6):
        return result
    if b.dice.chance(0.5):
        return comparison(b, result)
    return b.plain(b.dice.choice(("lshr", "ashr")), result, width_of(x) % type_.width)
