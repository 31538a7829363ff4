"""How AArch64 encodes shifts, extensions, logical immediates and conditions in an operand."""

from backend.errors import InputError
from smt import terms as bv
from smt.machine.contents import Content
from smt.terms import Term

_CONDITIONS = ("z", "c", "n", "v", "hi", "lt", "le")


def rotate_right(value: Term, amount: Term | int) -> Term:
    return bv.fshr(value, value, amount)


SHIFTS = {"LSL": bv.shl, "LSR": bv.lshr, "ASR": bv.ashr, "ROR": rotate_right}


def shifted(value: Term, shifter: int) -> Term:
    kind, amount = divmod(shifter, 64)
    return [*SHIFTS.values()][kind & 3](value, amount) if amount else value


def extended(value: Term, extender: int, width: int) -> Term:
    """UXTB to SXTX, then a left shift."""
    option, amount = divmod(extender, 8)
    part = bv.trunc(value, min(8 << (option & 3), value.width))
    return shifted((bv.sext if option & 4 else bv.zext)(part, width), amount)


def logical_immediate(encoding: int, width: int) -> Term:
    """A rotated run of ones, repeated. The fields are N, immr and imms."""
    n, rotation, run = encoding >> 12 & 1, encoding >> 6 & 63, encoding & 63
    size = 1 << (n << 6 | ~run & 63).bit_length() >> 1
    if not 2 <= size <= width:
        raise InputError(f"{encoding} encodes no logical immediate")
    ones, rotation = (2 << run % size) - 1, rotation % size
    element = (ones >> rotation | ones << size - rotation) % (1 << size)
    return bv.const(sum(element << low for low in range(0, width, size)), width)


def holds(flags: Content, condition: int) -> Term:
    """EQ, NE, HS, LO, MI, PL, VS, VC, HI, LS, GE, LT, GT, LE, AL, NV."""
    if condition >= 14:
        return bv.TRUE
    test = flags.flag(_CONDITIONS[condition >> 1])
    return ~test if bool(condition & 1) != (condition >= 10) else test
