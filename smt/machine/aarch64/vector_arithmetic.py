"""Integer vector arithmetic. An opcode spells its lanes as `v4i32`.

An instruction that accumulates, or that fills only the top half, has the old value as operand 1.
"""

import operator
from collections.abc import Callable
from functools import partial

from smt import terms as bv
from smt.ir.integers import BINARY
from smt.ir.intrinsics import PURE
from smt.machine import lanes
from smt.machine.aarch64.vector_operands import SHAPE, indexed, read_half, write_narrowed
from smt.machine.cpu import Cpu
from smt.machine.lanes import read_lanes, write_bitwise, write_lanes
from smt.machine.opcodes import family
from smt.terms import Term

_PREDICATES = {"EQ": "eq", "GE": "sge", "GT": "sgt", "LE": "sle", "LT": "slt"}
_PREDICATES |= {"HI": "ugt", "HS": "uge"}


def _mask(predicate: str, a: Term, b: Term) -> Term:
    return bv.sext(bv.compare(predicate, a, b), a.width)


_UNARY: dict[str, Callable[[Term], Term]] = {
    "NEG": operator.neg,
    "ABS": lambda a: PURE["abs"](a, bv.FALSE),
    "CNT": bv.popcount,
    "CLZ": bv.clz,
    "CLS": lambda a: bv.clz(a ^ bv.ashr(a, a.width - 1)) - 1,
    "RBIT": PURE["bitreverse"],
    "SQNEG": lambda a: PURE["ssub.sat"](bv.like(a, 0), a),
    "SQABS": lambda a: bv.ite(bv.sign_bit(a), _UNARY["SQNEG"](a), a),
}
_BINARY: dict[str, Callable[[Term, Term], Term]] = {
    **{name.upper(): BINARY[name] for name in ("add", "sub", "mul")},
    **{name.upper(): PURE[name] for name in ("smin", "smax", "umin", "umax")},
    **{f"CM{name}": partial(_mask, predicate) for name, predicate in _PREDICATES.items()},
    "CMTST": lambda a, b: bv.sext(bv.ne(a & b, 0), a.width),
    **{f"{s}Q{op}": PURE[f"{s}{op}.sat".lower()] for s in "SU" for op in ("ADD", "SUB")},
    **{f"{sign}ABD": partial(lanes.distance, sign) for sign in "SU"},
    **{f"{sign}HADD": partial(lanes.halved, sign, "add", 0) for sign in "SU"},
    **{f"{sign}RHADD": partial(lanes.halved, sign, "add", 1) for sign in "SU"},
    **{f"{sign}HSUB": partial(lanes.halved, sign, "sub", 0) for sign in "SU"},
}
_ACCUMULATING = {
    "MLA": ("ADD", "MUL"),
    "MLS": ("SUB", "MUL"),
    "SABA": ("ADD", "SABD"),
    "UABA": ("ADD", "UABD"),
}
"""How the old value takes in the result of which operation."""
_BITWISE: dict[str, Callable[..., Term]] = {
    "NOT": operator.invert,
    "AND": operator.and_,
    "ORR": operator.or_,
    "EOR": operator.xor,
    "BIC": lambda a, b: a & ~b,
    "ORN": lambda a, b: a | ~b,
    "BSL": lanes.blend,
    "BSP": lanes.blend,
    "BIT": lambda old, new, mask: lanes.blend(mask, new, old),
    "BIF": lambda old, new, mask: lanes.blend(mask, old, new),
}


@family("aarch64", rf"({'|'.join(_BITWISE)})v(?:8|16)i8")
def bitwise(cpu: Cpu, name: str) -> None:
    write_bitwise(cpu, _BITWISE[name], range(1, len(cpu.operands)))


@family("aarch64", rf"({'|'.join(_UNARY)}){SHAPE}")
def unary(cpu: Cpu, name: str, width: str) -> None:
    write_lanes(cpu, 0, map(_UNARY[name], read_lanes(cpu, 1, int(width))))


@family("aarch64", rf"({'|'.join([*_BINARY, *_ACCUMULATING])}){SHAPE}(rz|_indexed|)")
def binary(cpu: Cpu, name: str, width: str, form: str) -> None:
    accumulate, name = _ACCUMULATING.get(name, ("", name))
    first = 2 if accumulate else 1
    left = read_lanes(cpu, first, int(width))
    if form:
        lane = bv.const(0, int(width)) if form == "rz" else indexed(cpu, first + 1, int(width))
        right = [lane] * len(left)
    else:
        right = read_lanes(cpu, first + 1, int(width))
    _write_accumulated(cpu, accumulate, [*map(_BINARY[name], left, right)])


def _write_accumulated(cpu: Cpu, operation: str, results: lanes.Lanes) -> None:
    if operation:
        results = [*map(_BINARY[operation], read_lanes(cpu, 1, results[0].width), results)]
    write_lanes(cpu, 0, results)


@family("aarch64", rf"([SU])(ADD|SUB|MUL|ABD|MLA|MLS|ABA)([LW]){SHAPE}_(?:v\d+i\d+|(indexed))")
def widening(cpu: Cpu, sign: str, name: str, form: str, lane_width: str, by_lane: str) -> None:
    """In a W form, the first operand is wide already."""
    width, name = int(lane_width), sign + name if name.startswith("AB") else name
    accumulate, name = _ACCUMULATING.get(name, ("", name))
    first = 2 if accumulate else 1
    left = read_lanes(cpu, 1, 2 * width) if form == "W" else read_half(cpu, first, width)
    if by_lane:
        right = [indexed(cpu, first + 1, width)] * len(left)
    else:
        right = read_half(cpu, first + 1, width)
    left, right = ([lanes.extend(sign, lane, 2 * width) for lane in side] for side in (left, right))
    _write_accumulated(cpu, accumulate, [*map(_BINARY[name], left, right)])


@family("aarch64", rf"(R?)(ADD|SUB)HN{SHAPE}_v\d+i\d+")
def high_halves(cpu: Cpu, rounds: str, name: str, wide: str) -> None:
    width = int(wide) // 2
    exact = map(_BINARY[name], read_lanes(cpu, -2, 2 * width), read_lanes(cpu, -1, 2 * width))
    rounding = bool(rounds) << width - 1
    write_narrowed(cpu, [bv.extract(lane + rounding, width, width) for lane in exact])


@family("aarch64", rf"(ADD|[SU]MIN|[SU]MAX)P{SHAPE}p?")
def pairwise(cpu: Cpu, name: str, width: str) -> None:
    sources = range(1, len(cpu.operands))
    both = [lane for position in sources for lane in read_lanes(cpu, position, int(width))]
    write_lanes(cpu, 0, map(_BINARY[name], both[::2], both[1::2]))


@family("aarch64", rf"([SU])AD([DA])LP{SHAPE}_v\d+i\d+")
def pairwise_widening(cpu: Cpu, sign: str, form: str, width: str) -> None:
    sums = lanes.widened_sums(sign, read_lanes(cpu, -1, int(width)), 2 * int(width), 2)
    _write_accumulated(cpu, "ADD" if form == "A" else "", sums)


@family("aarch64", rf"(ADD|[SU]MIN|[SU]MAX)V{SHAPE}v")
def across(cpu: Cpu, name: str, width: str) -> None:
    cpu.write(0, bv.fold(_BINARY[name], read_lanes(cpu, 1, int(width))))


@family("aarch64", rf"([SU])ADDLV{SHAPE}v")
def across_widening(cpu: Cpu, sign: str, width: str) -> None:
    source = read_lanes(cpu, 1, int(width))
    write_lanes(cpu, 0, lanes.widened_sums(sign, source, 2 * int(width), len(source)))


@family("aarch64", r"(U|S|US|SU)DOT(lane|)v(?:8|16)i8")
def dot_product(cpu: Cpu, signs: str, by_lane: str) -> None:
    sums = read_lanes(cpu, 1, 32)
    right = bv.split(indexed(cpu, 3, 32), 8) * len(sums) if by_lane else read_lanes(cpu, 3, 8)
    write_lanes(cpu, 0, lanes.dot_product(signs, sums, read_lanes(cpu, 2, 8), right))


@family("aarch64", r"F(NEG|ABS)(?:v\df(16|32|64)|[HSD]r)")
def float_sign(cpu: Cpu, name: str, size: str) -> None:
    """They touch only the sign bit, so integer code uses them too."""
    width = int(size or cpu.width(1))
    sign = 1 << width - 1
    values = read_lanes(cpu, 1, width)
    write_lanes(cpu, 0, [a ^ sign if name == "NEG" else a & sign - 1 for a in values])
