"""What backends match: the intrinsics, and their spellings in plain operations.

The spellings are often a little off, since a matcher goes wrong on what it should have refused.
"""

from __future__ import annotations

from backend.ir.model import Constant, Instruction, Value
from backend.ir.types import I1, I8, I16, I32, I64, IntType, StructType
from fuzzer.strategies import constants
from fuzzer.strategies.builder import ODD_WIDTHS, Builder, width_of
from fuzzer.strategies.features import Build, shape
from fuzzer.strategies.shapes.arithmetic import PREDICATES, divide, mask, variable_shift
from fuzzer.strategies.shapes.casts import narrower, truncate
from fuzzer.strategies.sinks import store


def _join(b: Builder, left: Value, right: Value) -> Value:
    operands = (right, left) if b.dice.chance(0.5) else (left, right)
    return b.plain(b.dice.choice(("or", "or", "or", "or", "add", "xor")), *operands)


@shape(0, 0, 1, 2)
def rotate(b: Builder, x: Value) -> Value:
    width, other = width_of(x), b.variable(x.type) if b.dice.chance(0.3) else x
    if b.dice.chance(0.25):
        count = b.variable(x.type)
        back = b.plain("sub", b.number(x.type, b.dice.choice((0, width))), count)
        up, down = (b.plain("and", each, width - 1) for each in (count, back))
        return _join(b, b.plain("shl", x, up), b.plain("lshr", other, down))
    amount = b.amount(x)
    rest = b.amount(x) if b.dice.chance(0.2) else -amount.value % width
    return _join(b, b.plain("shl", x, amount), b.plain("lshr", other, rest))


@shape(0, 0, 1, 4, link=True)
def funnel_shift(b: Builder, x: Value) -> Value:
    """A variable count is taken modulo the width, which at an odd one is a costly division."""
    other, width = b.partner(x) if b.dice.chance(0.3) else x, width_of(x)
    cheap = not b.recipe.machine or width.bit_count() == 1 or (width < 8 and b.once("division"))
    count = b.partner(x, constant=0.2) if b.dice.chance(0.4) and cheap else b.amount(x)
    return b.intrinsic(b.dice.choice(("fshl", "fshr")), x, other, count)


@shape(0, 0, 3, 5)
def byte_swap(b: Builder, x: Value) -> Value:
    if width_of(x) % 16:
        x = b.resize(x, b.dice.choice((I32, I16, I64)))
    if b.dice.chance(0.3):
        return b.intrinsic("bswap", x)
    distance = 8 * (b.dice.early(range(1, width_of(x) // 8, 2)) if b.dice.chance(0.4) else 1)
    up, down = b.plain("shl", x, distance), b.plain("lshr", x, distance)
    lanes = b.dice.choice((0xFF, 0x00FF00FF00FF00FF))
    up = b.plain("and", up, lanes << distance) if b.dice.chance(0.4) else up
    down = b.plain("and", down, lanes) if b.dice.chance(0.4) else down
    swapped = _join(b, up, down)
    if b.dice.chance(0.4):
        return b.plain("and", swapped, (1 << distance + 8) - 1)
    return truncate(b, swapped) if b.dice.chance(0.5) else swapped


@shape(1, 0, 3, 2, link=True)
def extract_field(b: Builder, x: Value) -> Value:
    if b.dice.chance(0.5):
        return mask(b, b.plain(b.dice.choice(("lshr", "ashr")), x, b.amount(x)))
    up = b.amount(x)
    down = b.amount(x) if b.dice.chance(0.4) else up
    return b.plain(b.dice.choice(("ashr", "ashr", "lshr")), b.plain("shl", x, up), down)


@shape(0, 0, 5, 2, link=True)
def insert_field(b: Builder, x: Value) -> Value:
    """Replace a byte, a halfword or some other run of bits."""
    part, whole = narrower(b, x) or I1, IntType(width_of(x))
    position = b.amount(x).value if b.dice.chance(0.25) else 0
    if b.dice.chance(0.3):
        source: Value = b.emit("load", b.dice.choice((I8, I16)), b.pointer(), align=1)
    else:
        source = b.variable(part)
    field = b.resize(source, whole, "zext")
    field = b.plain("shl", field, position) if position else field
    return _join(b, b.plain("and", x, ~((1 << width_of(source)) - 1 << position)), field)


@shape(3, 0, 3, 2)
def concatenate(b: Builder, x: Value) -> None:
    low = x if width_of(x) <= 32 else b.resize(x, I32)
    whole = IntType(2 * width_of(low))
    high = b.resize(b.partner(low, constant=0), whole, "zext")
    pair = _join(b, b.resize(low, whole, "zext"), b.plain("shl", high, width_of(low)))
    if b.dice.chance(0.5):
        store(b, pair, b.pointer())


@shape(1, 0, 1, 2)
def clamp(b: Builder, x: Value) -> Value:
    """A minimum or a maximum, or one of each, which saturates."""
    limit = constants.narrow_boundary(b.dice, width_of(x))
    for bound in (limit, b.dice.choice((0, ~limit)))[: 1 + b.dice.below(2)]:
        other = b.variable(x.type) if b.dice.chance(0.25) else b.number(x.type, bound)
        if b.dice.chance(0.5) and b.has("llvm.smin"):
            x = b.intrinsic(b.dice.choice(("smin", "smax", "umin", "umax")), x, other)
        else:
            x = b.select(b.icmp(b.dice.choice(PREDICATES[2:]), x, other), x, other)
    return x


@shape(0, 0, 1, 1)
def absolute(b: Builder, x: Value) -> Value:
    if b.dice.chance(0.5) and b.has("llvm.abs"):
        return b.intrinsic("abs", x, Constant(I1, b.dice.below(2)))
    zero = b.number(x.type, 0)
    return b.select(b.icmp(b.dice.choice(("slt", "sgt")), x, zero), b.flagged("sub", zero, x), x)


@shape(0, 0, 1, 2, link=True)
def saturate(b: Builder, x: Value) -> Value:
    if b.dice.chance(0.2) and b.has("llvm.ushl.sat"):
        return b.intrinsic(b.dice.choice(("ushl.sat", "sshl.sat")), x, b.amount(x))
    return b.intrinsic(b.dice.choice(("uadd", "usub", "sadd", "ssub")) + ".sat", x, b.partner(x))


@shape(1, 0, 1, 2)
def overflow_check(b: Builder, x: Value) -> Value:
    """The test for an unsigned carry or borrow, spelt out."""
    other = b.partner(x)
    result = b.flagged(b.dice.choice(("add", "sub")), x, other)
    left, right = b.dice.choice(((result, x), (result, other), (x, other), (x, result)))
    wrapped = b.icmp(b.dice.choice(("ult", "ugt", "eq")), left, right)
    return b.select(wrapped, b.constant(x.type), result) if b.dice.chance(0.5) else wrapped


@shape(0, 0, 1, 2)
def overflow_intrinsic(b: Builder, x: Value) -> None:
    operation = b.dice.choice(("add", "sub", "mul"))
    if operation != "mul" or width_of(x) <= 8:
        other = b.partner(x)
    else:
        other = b.number(x.type, b.dice.choice((2, 3, 4, -1, -2)))
    name = f"llvm.{b.dice.choice('us')}{operation}.with.overflow.{x.type}"
    fields = (x.type, I1)
    pair = b.call(name, StructType(fields), x, other)
    for index in b.dice.choice(((1,), (0, 1), (1, 0), (0,))):
        b.emit("extractvalue", fields[index], pair, indices=(index,))


@shape(0, 0, 0, 1, link=True)
def count_bits(b: Builder, x: Value) -> Value:
    name = b.dice.choice(("ctlz", "cttz", "ctpop", "bitreverse"))
    if b.recipe.machine and name != "bitreverse" and width_of(x) > 16:
        x = b.resize(x, I16)
    zero_is_poison = [Constant(I1, b.dice.below(2))] if name in ("ctlz", "cttz") else []
    return b.intrinsic(name, x, *zero_is_poison)


@shape(0, 0, 0, 1, needs="llvm.scmp")
def three_way_compare(b: Builder, x: Value) -> Value:
    result = b.dice.choice((I32, I8, I64))
    return b.call(f"llvm.{b.dice.choice('us')}cmp.{result}.{x.type}", result, x, b.partner(x))


_WIDTH_BOUND: tuple[Build, ...] = (
    *(funnel_shift,) * 3,
    *(variable_shift, saturate, overflow_intrinsic, overflow_intrinsic),
    *(count_bits, absolute, clamp, divide),
)
"""Operations whose result would differ in a wider type, so that promoting them takes care."""


@shape(0, 0, 2, 9)
def illegal_type(b: Builder, x: Value) -> None:
    """Such an operation, once or twice, in a type that no register has."""
    x = b.resize(x, IntType(b.dice.choice([1, *(width for width in ODD_WIDTHS if width < 32)])))
    operation = b.dice.choice(_WIDTH_BOUND)
    result = operation(b, x)
    if b.dice.chance(0.5):
        operation(b, result if isinstance(result, Instruction) else x)
