"""Integer arithmetic and comparisons, on scalars and lane by lane.

Where the IR's operation gives poison whatever its flags, the generic one gives junk.
"""

from collections.abc import Callable
from functools import partial

from backend.errors import InputError
from smt import terms as bv
from smt.ir.integers import BINARY, breaks_flag
from smt.ir.intrinsics import PURE
from smt.machine import lanes
from smt.machine.cpu import Cpu
from smt.machine.generic.values import (
    any_extended,
    argument,
    below,
    boolean,
    is_true,
    junk_unless,
    lane_width,
    lanewise,
    read,
)
from smt.machine.opcodes import family
from smt.terms import Term

_FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("nsw", "nuw")),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), ("exact",)),
    "or": ("disjoint",),
}
_PREDICATES = ("eq", "ne", *[sign + order for sign in "su" for order in ("lt", "le", "gt", "ge")])


def _high_product(sign: str, a: Term, b: Term) -> Term:
    product = lanes.extend(sign, a, 2 * a.width) * lanes.extend(sign, b, 2 * a.width)
    return bv.extract(product, a.width, a.width)


_TOTAL: dict[str, Callable[..., Term]] = {
    **{name.upper(): PURE[name] for name in ("ctpop", "bswap", "bitreverse")},
    **{name.upper(): PURE[name] for name in ("smin", "smax", "umin", "umax")},
    **{f"{s}{op}SAT": PURE[f"{s}{op}.sat".lower()] for s in "SU" for op in ("ADD", "SUB")},
    **{f"{sign}MULH": partial(_high_product, sign) for sign in "SU"},
    **{f"ABD{sign}": partial(lanes.distance, sign) for sign in "SU"},
    **{f"{sign}AVGFLOOR": partial(lanes.halved, sign, "add", 0) for sign in "SU"},
    **{f"{sign}AVGCEIL": partial(lanes.halved, sign, "add", 1) for sign in "SU"},
    "ABS": lambda a: PURE["abs"](a, bv.FALSE),
    "CTLZ": bv.clz,
    "CTTZ": bv.ctz,
}


def _binary(cpu: Cpu, opcode: str, a: Term, b: Term) -> Term:
    broken = {flag: partial(breaks_flag, opcode, flag, a, b) for flag in _FLAGS.get(opcode, ())}
    return cpu.promising(BINARY[opcode](a, b), **broken)


@family("generic", r"G_(ADD|SUB|MUL|AND|OR|XOR)")
def binary(cpu: Cpu, name: str) -> None:
    lanewise(cpu, partial(_binary, cpu, name.lower()), 1, 2)


@family("generic", rf"G_({'|'.join(_TOTAL)})")
def total(cpu: Cpu, name: str) -> None:
    """A count may have another width than its operand."""

    def lane(*operands: Term) -> Term:
        return bv.zext(_TOTAL[name](*operands), lane_width(cpu))

    lanewise(cpu, lane, *range(1, len(cpu.operands)))


@family("generic", r"G_(CTLZ|CTTZ)_ZERO_(?:UNDEF|POISON)")
def count_in_nonzero(cpu: Cpu, name: str) -> None:
    def lane(a: Term) -> Term:
        return junk_unless(cpu, bv.ne(a, 0), bv.zext(_TOTAL[name](a), lane_width(cpu)))

    lanewise(cpu, lane, 1)


@family("generic", r"G_([SU])(DIV|REM|DIVREM)")
def divide(cpu: Cpu, sign: str, results: str) -> None:
    def lane(opcode: str, a: Term, b: Term) -> Term:
        cpu.world.fault_if(bv.eq(b, 0), "divides by zero")
        if sign == "S":
            cpu.world.fault_if(bv.eq(a, 1 << a.width - 1) & bv.eq(b, -1), "overflows a division")
        return _binary(cpu, opcode, a, b)

    for position, name in enumerate(name for name in ("DIV", "REM") if name in results):
        lanewise(cpu, partial(lane, f"{sign}{name}".lower()), -2, -1, into=position)


@family("generic", r"G_(SHL|LSHR|ASHR)|G_([SU])SHLSAT")
def shift(cpu: Cpu, name: str, saturating: str) -> None:
    """The amount has a width of its own."""
    compute = partial(_binary, cpu, name.lower()) if name else PURE[f"{saturating.lower()}shl.sat"]

    def lane(a: Term, amount: Term) -> Term:
        return junk_unless(cpu, below(amount, a.width), compute(a, bv.zext(amount, a.width)))

    lanewise(cpu, lane, 1, 2)


@family("generic", r"G_(?:FSH|ROT)([LR])")
def funnel_shift(cpu: Cpu, direction: str) -> None:
    """A rotation has one operand for both halves."""

    def lane(high: Term, low: Term, amount: Term) -> Term:
        if amount.width > high.width:
            amount = bv.urem(amount, high.width)
        return (bv.fshl if direction == "L" else bv.fshr)(high, low, bv.zext(amount, high.width))

    lanewise(cpu, lane, 1, -2, -1)


@family("generic", r"G_([SU])BFX")
def bitfield(cpu: Cpu, sign: str) -> None:
    """The field must have at least one bit, and lie within the value."""

    def lane(a: Term, low: Term, size: Term) -> Term:
        wide = max(a.width, low.width, size.width) + 1
        fits = bv.ne(size, 0) & bv.ule(bv.zext(low, wide) + bv.zext(size, wide), a.width)
        low, spare = bv.zext(low, a.width), bv.like(a, a.width) - bv.zext(size, a.width)
        field = (bv.ashr if sign == "S" else bv.lshr)(bv.shl(a, spare - low), spare)
        if spare.op == low.op == "const" and fits is bv.TRUE:
            field = lanes.extend(sign, bv.extract(a, low.data, size.data), a.width)
        return junk_unless(cpu, fits, field)

    lanewise(cpu, lane, 1, 2, 3)


@family("generic", r"G_([SU])(ADD|SUB|MUL)O")
def with_overflow(cpu: Cpu, sign: str, name: str) -> None:
    operation = f"{sign}{name}".lower()
    lanewise(cpu, BINARY[name.lower()], 2, 3)
    lanewise(cpu, lambda a, b: boolean(cpu, 1, bv.overflows(operation, a, b)), 2, 3, into=1)


@family("generic", r"G_([SU])(ADD|SUB)E")
def with_carry(cpu: Cpu, sign: str, name: str) -> None:
    operation = BINARY[name.lower()]

    def result(a: Term, b: Term, carry: Term) -> Term:
        return operation(operation(a, b), bv.zext(is_true(carry), a.width))

    def overflow(a: Term, b: Term, carry: Term) -> Term:
        width = a.width + 1
        exact = result(lanes.extend(sign, a, width), lanes.extend(sign, b, width), carry)
        top = bv.sign_bit(exact)
        return boolean(cpu, 1, top ^ bv.extract(exact, a.width - 1, 1) if sign == "S" else top)

    lanewise(cpu, result, 2, 3, 4)
    lanewise(cpu, overflow, 2, 3, 4, into=1)


@family("generic", r"G_ICMP")
def compare(cpu: Cpu) -> None:
    predicate = argument(cpu, 1)
    if predicate not in _PREDICATES:
        raise InputError(f"{cpu.word(1)} is no integer predicate")

    def lane(a: Term, b: Term) -> Term:
        truth = bv.compare(predicate, a, b)
        return boolean(cpu, 0, cpu.promising(truth, samesign=lambda: bv.sign_bit(a ^ b)))

    lanewise(cpu, lane, 2, 3)


@family("generic", r"G_([SU])CMP")
def three_way(cpu: Cpu, sign: str) -> None:
    less, width = bv.slt if sign == "S" else bv.ult, lane_width(cpu)
    lanewise(cpu, lambda a, b: bv.zext(less(b, a), width) - bv.zext(less(a, b), width), 1, 2)


@family("generic", r"G_SELECT")
def select(cpu: Cpu) -> None:
    lanewise(cpu, lambda condition, a, b: bv.ite(is_true(condition), a, b), 1, 2, 3)


@family("generic", r"G_VECREDUCE_(ADD|MUL|AND|OR|XOR|[SU]MIN|[SU]MAX)")
def reduction(cpu: Cpu, name: str) -> None:
    result = bv.fold(BINARY.get(name.lower()) or PURE[name.lower()], read(cpu, 1))
    cpu.write(0, any_extended(cpu, result, cpu.width(0)))
