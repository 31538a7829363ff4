"""Vector shifts, with those that widen or narrow. A `d` form has one lane of 64 bits."""

import operator

from smt import terms as bv
from smt.machine.aarch64.vector_operands import SHAPE, read_half, write_narrowed
from smt.machine.cpu import Cpu
from smt.machine.lanes import blend, clamped, extend, read_lanes, write_lanes
from smt.machine.opcodes import family
from smt.terms import Term

_BY_IMMEDIATE = rf"(?:{SHAPE}_shift|d)"
_RIGHT = {"S": bv.ashr, "U": bv.lshr}


def _shifted_right(sign: str, rounds: str, lane: Term, amount: int) -> Term:
    shifted = _RIGHT[sign](lane, amount)
    return shifted + (bv.lshr(lane, amount - 1) & 1) if rounds else shifted


@family("aarch64", rf"SHL{_BY_IMMEDIATE}")
def shift_left(cpu: Cpu, width: str) -> None:
    write_lanes(cpu, 0, [bv.shl(lane, cpu.imm(2)) for lane in read_lanes(cpu, 1, int(width or 64))])


@family("aarch64", rf"([SU])(R?)S(HR|RA){_BY_IMMEDIATE}")
def shift_right(cpu: Cpu, sign: str, rounds: str, form: str, width: str) -> None:
    source = read_lanes(cpu, -2, int(width or 64))
    results = [_shifted_right(sign, rounds, lane, cpu.imm(-1)) for lane in source]
    if form == "RA":
        results = [*map(operator.add, read_lanes(cpu, 1, source[0].width), results)]
    write_lanes(cpu, 0, results)


@family("aarch64", rf"S([LR])I{_BY_IMMEDIATE}")
def shift_and_insert(cpu: Cpu, direction: str, width: str) -> None:
    shift, amount = bv.shl if direction == "L" else bv.lshr, cpu.imm(3)

    def lane(old: Term, new: Term) -> Term:
        return blend(shift(bv.like(new, -1), amount), shift(new, amount), old)

    write_lanes(cpu, 0, map(lane, *[read_lanes(cpu, at, int(width or 64)) for at in (1, 2)]))


@family("aarch64", rf"([SU])SHL{SHAPE}")
def shift_by_register(cpu: Cpu, sign: str, width: str) -> None:
    """Only the low byte of an amount counts, and a negative one shifts right."""

    def lane(value: Term, amount: Term) -> Term:
        byte = bv.trunc(amount, 8)
        right = _RIGHT[sign](value, bv.zext(-byte, value.width))
        result = bv.ite(bv.sign_bit(byte), right, bv.shl(value, bv.zext(byte, value.width)))
        # The case that the IR defines comes first, in the IR's words. It negates to shift right.
        is_negation = amount.op == "sum" and bv.signed(amount.data[0], amount.width) < 0
        shift, by = (_RIGHT[sign], -amount) if is_negation else (bv.shl, amount)
        return bv.ite(bv.ult(by, value.width), shift(value, by), result)

    write_lanes(cpu, 0, map(lane, read_lanes(cpu, 1, int(width)), read_lanes(cpu, 2, int(width))))


@family("aarch64", rf"([SU]?)SHLL{SHAPE}(?:_shift)?")
def widen(cpu: Cpu, sign: str, lane_width: str) -> None:
    width = int(lane_width)
    wide = [extend(sign, lane, 2 * width) for lane in read_half(cpu, 1, width)]
    write_lanes(cpu, 0, [bv.shl(lane, cpu.imm(2) if sign else width) for lane in wide])


@family("aarch64", rf"(?:([SU])Q)?(R?)(XT|SHR)(U?)N{SHAPE}(?:_shift)?")
def narrow(cpu: Cpu, sign: str, rounds: str, form: str, to_unsigned: str, width: str) -> None:
    """A form that has a sign saturates."""

    def lane(value: Term) -> Term:
        if form == "SHR":
            value = _shifted_right(sign or "U", rounds, value, cpu.imm(-1))
        if sign:
            return clamped(sign, to_unsigned or sign, value, int(width))
        return bv.trunc(value, int(width))

    write_narrowed(cpu, [*map(lane, read_lanes(cpu, -2 if form == "SHR" else -1, 2 * int(width)))])
