"""Constants, logic, shifts, bitfields and bit counts."""

import operator

from smt import terms as bv
from smt.machine.aarch64.operands import SHIFTS, logical_immediate, shifted
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family

_LOGIC = {
    "AND": (operator.and_, False),
    "ORR": (operator.or_, False),
    "EOR": (operator.xor, False),
    "BIC": (operator.and_, True),
    "ORN": (operator.or_, True),
    "EON": (operator.xor, True),
}
"""The operation, and whether it inverts the second operand."""


@family("aarch64", r"MOVi(?:32|64)imm")
def constant(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1, cpu.width(0)))


@family("aarch64", r"MOV([ZN])[WX]i")
def move_wide(cpu: Cpu, name: str) -> None:
    value = bv.const(cpu.imm(1) % 0x10000 << cpu.imm(2), cpu.width(0))
    cpu.write(0, ~value if name == "N" else value)


@family("aarch64", r"MOVK[WX]i")
def move_keeping(cpu: Cpu) -> None:
    cpu.write(0, bv.insert(cpu.read(1), bv.const(cpu.imm(2), 16), cpu.imm(3)))


@family("aarch64", r"(AND|ORR|EOR|BIC|ORN|EON)(S?)[WX]r([ris])")
def logic(cpu: Cpu, name: str, sets_flags: str, form: str) -> None:
    operation, inverts = _LOGIC[name]
    a = cpu.read(1)
    if form == "i":
        b = logical_immediate(cpu.imm(2), a.width)
    else:
        b = shifted(cpu.read(2), cpu.imm(3) if form == "s" else 0)
    result = operation(a, ~b if inverts else b)
    cpu.write(0, result)
    if sets_flags:
        cpu.set_flags(
            n=lambda: bv.sign_bit(result),
            z=lambda: bv.eq(result, 0),
            c=lambda: bv.FALSE,
            v=lambda: bv.FALSE,
        )


@family("aarch64", r"(LSL|LSR|ASR|ROR)V[WX]r")
def shift(cpu: Cpu, name: str) -> None:
    value = cpu.read(1)
    amount = cpu.read(2, value.width.bit_length() - 1)
    cpu.write(0, SHIFTS[name](value, bv.zext(amount, value.width)))


@family("aarch64", r"([US]?)BFM[WX]ri")
def bitfield_move(cpu: Cpu, sign: str) -> None:
    """Bits immr to imms go to the bottom. If imms is lower, bits 0 to imms go up instead."""
    width, first = cpu.width(0), 1 if sign else 2
    rotation, top = cpu.imm(first + 1) % width, cpu.imm(first + 2) % width
    start, place = (rotation, 0) if top >= rotation else (0, width - rotation)
    field = bv.extract(cpu.read(first, top + 1), start, top + 1 - start)
    highest = field.args[0] if field.op == "concat" else field
    if sign and top + 1 == rotation and highest.op not in ("var", "apply", "const", "sext"):
        # A left shift that cuts through a value, which would then not meet its own multiples.
        cpu.write(0, bv.shl(cpu.read(first), place))
    elif sign:
        cpu.write(0, shifted((bv.sext if sign == "S" else bv.zext)(field, width), place))
    else:
        cpu.write(0, bv.insert(cpu.read(1), field, place))


@family("aarch64", r"EXTR[WX]rri")
def extract_from_pair(cpu: Cpu) -> None:
    width = cpu.width(0)
    cpu.write(0, bv.extract(bv.concat(cpu.read(1), cpu.read(2)), cpu.imm(3) % width, width))


@family("aarch64", r"REV(16|32|)[WX]r")
def reverse_bytes(cpu: Cpu, container: str) -> None:
    value = cpu.read(1)
    parts = bv.split(value, int(container or value.width))
    cpu.write(0, bv.concat(*[bv.reverse(part, 8) for part in reversed(parts)]))


@family("aarch64", r"RBIT[WX]r")
def reverse_bits(cpu: Cpu) -> None:
    cpu.write(0, bv.reverse(cpu.read(1), 1))


@family("aarch64", r"CL([ZS])[WX]r")
def count_leading(cpu: Cpu, name: str) -> None:
    value = cpu.read(1)
    signs = bv.ashr(value, value.width - 1)
    cpu.write(0, bv.clz(value) if name == "Z" else bv.clz(value ^ signs) - 1)
