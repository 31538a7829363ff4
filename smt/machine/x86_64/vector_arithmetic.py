"""Arithmetic on the lanes of vectors."""

import operator
from collections.abc import Callable
from functools import reduce

from smt import terms as bv
from smt.machine.x86_64.flags import clear
from smt.machine.x86_64.vectors import BLOCK, LANE_WIDTHS, Lanes, Vector, vector_family
from smt.terms import Term

Binary = Callable[[Term, Term], Term]


def saturate(value: Term, width: int, is_signed: bool) -> Term:
    """The nearest number of that width to a wider, signed one."""
    least, most = (
        (-1 << (width - 1), (1 << (width - 1)) - 1) if is_signed else (0, (1 << width) - 1)
    )
    capped = bv.ite(bv.sle(value, most), bv.trunc(value, width), bv.const(most, width))
    return bv.ite(bv.slt(value, least), bv.const(least, width), capped)


def _widely(operation: Binary, is_signed: bool) -> Binary:
    return lambda a, b: operation(*[bv.extend(x, 2 * x.width, is_signed) for x in (a, b)])


def _saturating(operation: Binary, is_signed: bool) -> Binary:
    return lambda a, b: saturate(_widely(operation, is_signed)(a, b), a.width, is_signed)


def _least(less: Binary) -> Binary:
    return lambda a, b: bv.ite(less(a, b), a, b)


_LANEWISE: dict[str, Binary] = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "ADDS": _saturating(operator.add, True),
    "SUBS": _saturating(operator.sub, True),
    "ADDUS": _saturating(operator.add, False),
    "SUBUS": _saturating(operator.sub, False),
    "MULL": operator.mul,
    "MULH": lambda a, b: bv.extract(_widely(operator.mul, True)(a, b), 16, 16),
    "MULHU": lambda a, b: bv.extract(_widely(operator.mul, False)(a, b), 16, 16),
    "MULHRS": lambda a, b: bv.extract(_widely(operator.mul, True)(a, b) + 0x4000, 15, 16),
    "AVG": lambda a, b: bv.extract(_widely(operator.add, False)(a, b) + 1, 1, a.width),
    "MINS": _least(bv.slt),
    "MINU": _least(bv.ult),
    "MAXS": _least(lambda a, b: bv.slt(b, a)),
    "MAXU": _least(lambda a, b: bv.ult(b, a)),
    "CMPEQ": lambda a, b: bv.sext(bv.eq(a, b), a.width),
    "CMPGT": lambda a, b: bv.sext(bv.slt(b, a), a.width),
}
_LOGIC: dict[str, Binary] = {
    "AND": operator.and_,
    "ANDN": lambda a, b: ~a & b,
    "OR": operator.or_,
    "XOR": operator.xor,
}
_SHIFTS: dict[str, Binary] = {"LL": bv.shl, "RL": bv.lshr, "RA": bv.ashr}


def _lanewise(vector: Vector, width: int, operation: Binary) -> list[Term]:
    a, b = vector.pair()
    return list(map(operation, bv.split(a, width), bv.split(b, width)))


def _pairwise(operation: Binary, lanes: list[Term]) -> Lanes:
    return map(operation, lanes[::2], lanes[1::2])


@vector_family(rf"P({'|'.join(_LANEWISE)})([BWDQ])")
def lanewise(vector: Vector, name: str, lane: str) -> Lanes:
    return _lanewise(vector, LANE_WIDTHS[lane], _LANEWISE[name])


@vector_family(r"P(ANDN?|X?OR)|(ANDN?|X?OR)P[SD]")
def logic(vector: Vector, name: str, float_name: str) -> Lanes:
    return [_LOGIC[name or float_name](*vector.pair())]


@vector_family(r"PABS([BWD])")
def absolute(vector: Vector, lane: str) -> Lanes:
    return [bv.ite(bv.sign_bit(x), -x, x) for x in bv.split(vector.source(1), LANE_WIDTHS[lane])]


@vector_family(r"PMUL(U?)DQ")
def multiply_even_lanes(vector: Vector, unsigned: str) -> Lanes:
    product = _widely(operator.mul, not unsigned)
    return _lanewise(vector, 64, lambda a, b: product(bv.trunc(a, 32), bv.trunc(b, 32)))


@vector_family(r"PMADDWD")
def multiply_add_words(vector: Vector) -> Lanes:
    return _pairwise(operator.add, _lanewise(vector, 16, _widely(operator.mul, True)))


@vector_family(r"PMADDUBSW")
def multiply_add_bytes(vector: Vector) -> Lanes:
    products = _lanewise(vector, 8, lambda a, b: bv.zext(a, 16) * bv.sext(b, 16))
    return _pairwise(_LANEWISE["ADDS"], products)


def _distance(a: Term, b: Term) -> Term:
    """The same term for both orders, since LLVM commutes the operands."""
    a, b = sorted((a, b), key=lambda term: (term.op == "const", term.serial))
    return bv.zext(bv.ite(bv.ult(a, b), b - a, a - b), 64)


@vector_family(r"PSADBW")
def sum_of_distances(vector: Vector) -> Lanes:
    distances = _lanewise(vector, 8, _distance)
    return [reduce(operator.add, distances[at : at + 8]) for at in range(0, len(distances), 8)]


@vector_family(r"PH(ADDS?|SUBS?)([WD])")
def horizontal(vector: Vector, name: str, lane: str) -> Lanes:
    for a, b in vector.blocks():
        yield from _pairwise(_LANEWISE[name], bv.split(bv.concat(b, a), LANE_WIDTHS[lane]))


@vector_family(r"PHMINPOSUW")
def least_and_its_position(vector: Vector) -> Lanes:
    least, *others = bv.split(vector.source(1), 16)
    position = bv.const(0, 16)
    for index, word in enumerate(others, 1):
        is_less = bv.ult(word, least)
        least, position = (
            bv.ite(is_less, word, least),
            bv.ite(is_less, bv.const(index, 16), position),
        )
    return least, position


@vector_family(r"PS(LL|RL|RA)([WDQ])")
def shift_all_lanes(vector: Vector, name: str, lane: str) -> Lanes:
    """The count is not masked: a large one shifts everything out."""
    width = LANE_WIDTHS[lane]
    is_immediate = vector.form == "ri"
    count = bv.const(vector.control, 64) if is_immediate else bv.trunc(vector.source(2, BLOCK), 64)
    count = bv.ite(bv.ult(count, width), bv.trunc(count, width), bv.const(width, width))
    return [_SHIFTS[name](x, count) for x in bv.split(vector.cpu.read(1, vector.width), width)]


@vector_family(r"PS(LL|RL|RA)V([DQ])")
def shift_each_lane(vector: Vector, name: str, lane: str) -> Lanes:
    return _lanewise(vector, LANE_WIDTHS[lane], _SHIFTS[name])


@vector_family(r"CVTTPS2DQ")
def truncate_floats(vector: Vector) -> Lanes:
    """SSE has no shift by lane, so LLVM builds the float 2^n, converts it and multiplies."""
    for number in bv.split(vector.source(1), 32):
        exponent = bv.zext(bv.extract(number, 23, 8), 32)
        significand = bv.shl(number, 8) | 1 << 31
        size = bv.lshr(significand, -exponent + 158)
        exact = bv.ite(bv.sign_bit(number), -size, size)
        yield bv.ite(bv.ult(exponent, 158), exact, bv.const(1 << 31, 32))


@vector_family(r"PTEST|TEST(PS|PD)")
def test(vector: Vector, lane: str) -> None:
    a, b = vector.cpu.read(0, vector.width), vector.source(1)
    if lane:
        a, b = (bv.join(map(bv.sign_bit, bv.split(x, LANE_WIDTHS[lane]))) for x in (a, b))
    vector.cpu.set_flags(
        z=lambda: bv.eq(a & b, 0), c=lambda: bv.eq(~a & b, 0), n=clear, v=clear, p=clear
    )


@vector_family(r"PACK(S|U)S(WB|DW)")
def pack(vector: Vector, kind: str, sizes: str) -> Lanes:
    width = LANE_WIDTHS[sizes[0]]
    for a, b in vector.blocks():
        yield from (saturate(x, width // 2, kind == "S") for x in bv.split(bv.concat(b, a), width))
