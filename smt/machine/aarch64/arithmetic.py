"""Adding, multiplying, dividing, comparing and selecting."""

from collections.abc import Callable

from smt import terms as bv
from smt.machine.aarch64.operands import extended, holds, shifted
from smt.machine.contents import ZERO, Choice, Flags, Layer
from smt.machine.cpu import Cpu, Lazy
from smt.machine.opcodes import family
from smt.terms import Term

EXTENSIONS = {"U": bv.zext, "S": bv.sext}


def sum_flags(a: Term, b: Term) -> dict[str, Lazy]:
    return {
        "n": lambda: bv.sign_bit(a + b),
        "z": lambda: bv.eq(a + b, 0),
        "c": lambda: bv.overflows("uadd", a, b),
        "v": lambda: bv.overflows("sadd", a, b),
    }


def difference_flags(a: Term, b: Term) -> dict[str, Lazy]:
    return {
        "n": lambda: bv.sign_bit(a - b),
        "z": lambda: bv.eq(a, b),
        "c": lambda: bv.ule(b, a),
        "v": lambda: bv.overflows("ssub", a, b),
        "hi": lambda: bv.ult(b, a),
        "lt": lambda: bv.slt(a, b),
        "le": lambda: bv.sle(a, b),
    }


def _immediate(cpu: Cpu, width: int) -> Term:
    """Twelve bits, or the low part of an address."""
    is_number = isinstance(cpu.operands[2], int)
    return bv.const(cpu.field(2, 12), width) if is_number else cpu.read(2, width)


_FLAGS = {"ADD": sum_flags, "SUB": difference_flags, "N": sum_flags, "P": difference_flags}
_SECOND_OPERANDS: dict[str, Callable[[Cpu, int], Term]] = {
    "r": lambda cpu, _: cpu.read(2),
    "i": lambda cpu, width: shifted(_immediate(cpu, width), cpu.imm(3)),
    "s": lambda cpu, _: shifted(cpu.read(2), cpu.imm(3)),
    "x": lambda cpu, width: extended(cpu.read(2), cpu.imm(3), width),
}


@family("aarch64", r"(ADD|SUB)(S?)[WX]r([risx])(?:64)?")
def add(cpu: Cpu, name: str, sets_flags: str, form: str) -> None:
    a = cpu.read(1)
    b = _SECOND_OPERANDS[form](cpu, a.width)
    cpu.write(0, cpu.wrapping(name.lower(), a, b))
    if sets_flags:
        cpu.set_flags(**_FLAGS[name](a, b))


@family("aarch64", r"(ADC|SBC)(S?)[WX]r")
def add_with_carry(cpu: Cpu, name: str, sets_flags: str) -> None:
    a, b, carry = cpu.read(1), cpu.read(2), cpu.flags.flag("c")
    width, b = a.width, ~b if name == "SBC" else b
    total = a + b + bv.zext(carry, width)
    cpu.write(0, total)

    def exact(extend: Callable[[Term, int], Term]) -> Term:
        return extend(a, width + 1) + extend(b, width + 1) + bv.zext(carry, width + 1)

    if sets_flags:
        cpu.set_flags(
            n=lambda: bv.sign_bit(total),
            z=lambda: bv.eq(total, 0),
            c=lambda: bv.sign_bit(exact(bv.zext)),
            v=lambda: bv.sign_bit(exact(bv.sext)) ^ bv.sign_bit(total),
            lt=lambda: bv.sign_bit(exact(bv.sext)),
        )


@family("aarch64", r"([US]?)M(ADD|SUB)[WXL]rrr")
def multiply_add(cpu: Cpu, sign: str, name: str) -> None:
    addend = cpu.read(3)
    a, b = (EXTENSIONS[sign or "U"](cpu.read(position), addend.width) for position in (1, 2))
    if a.op == "ite" and a.args[0] is bv.eq(b, 0):
        # A remainder: what the division gives for zero does not matter, so its test can go.
        a = a.args[2]
    cpu.write(0, addend + a * b if name == "ADD" else addend - a * b)


@family("aarch64", r"([US])MULHrr")
def multiply_high(cpu: Cpu, sign: str) -> None:
    a, b = (EXTENSIONS[sign](cpu.read(position), 128) for position in (1, 2))
    cpu.write(0, bv.extract(a * b, 64, 64))


@family("aarch64", r"([US])DIV[WX]r")
def divide(cpu: Cpu, sign: str) -> None:
    a, b = cpu.read(1), cpu.read(2)
    quotient = (bv.udiv if sign == "U" else bv.sdiv)(a, b)
    cpu.write(0, bv.ite(bv.eq(b, 0), bv.const(0, a.width), quotient))


@family("aarch64", r"CS(EL|INC|INV|NEG)[WX]r")
def conditional_select(cpu: Cpu, name: str) -> None:
    other = cpu.read(2)
    if name != "EL":
        other = other + 1 if name == "INC" else ~other if name == "INV" else -other
    cpu.write(0, bv.ite(holds(cpu.flags, cpu.imm(3)), cpu.read(1), other))


@family("aarch64", r"CCM([NP])[WX][ri]")
def conditional_compare(cpu: Cpu, name: str) -> None:
    a = cpu.read(0)
    compared = Flags(_FLAGS[name](a, cpu.read(1, a.width)), cpu.registers.junk())
    # The immediate is nzcv with n on top, and the flags are kept with n at the bottom.
    given = Layer(bv.reverse(cpu.read(2, 4), 1), 0, ZERO)
    cpu.flags = Choice(holds(cpu.flags, cpu.imm(3)), compared, given)
