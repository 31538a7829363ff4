"""Operations on registers and immediates. A W form works on 32 bits, and extends their sign."""

import operator
from collections.abc import Callable

from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family
from smt.machine.riscv64.operands import offset
from smt.terms import Term


def _bit(index: Term) -> Term:
    return bv.shl(bv.like(index, 1), index & 63)


_BINARY: dict[str, Callable[[Term, Term], Term]] = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "DIV": lambda a, b: bv.ite(bv.eq(b, 0), bv.like(a, -1), bv.sdiv(a, b)),
    "DIVU": bv.udiv,
    "REM": bv.srem,
    "REMU": bv.urem,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "ANDN": lambda a, b: a & ~b,
    "ORN": lambda a, b: a | ~b,
    "XNOR": lambda a, b: ~(a ^ b),
    "SLL": lambda a, b: bv.shl(a, b & (a.width - 1)),
    "SRL": lambda a, b: bv.lshr(a, b & (a.width - 1)),
    "SRA": lambda a, b: bv.ashr(a, b & (a.width - 1)),
    "ROL": lambda a, b: bv.fshl(a, a, b),
    "ROR": lambda a, b: bv.fshr(a, a, b),
    "MIN": lambda a, b: bv.ite(bv.slt(a, b), a, b),
    "MINU": lambda a, b: bv.ite(bv.ult(a, b), a, b),
    "MAX": lambda a, b: bv.ite(bv.slt(b, a), a, b),
    "MAXU": lambda a, b: bv.ite(bv.ult(b, a), a, b),
    "BSET": lambda a, b: a | _bit(b),
    "BCLR": lambda a, b: a & ~_bit(b),
    "BINV": lambda a, b: a ^ _bit(b),
    "BEXT": lambda a, b: bv.lshr(a, b & 63) & 1,
    "CZERO_EQZ": lambda a, b: bv.ite(bv.eq(b, 0), bv.like(a, 0), a),
    "CZERO_NEZ": lambda a, b: bv.ite(bv.eq(b, 0), a, bv.like(a, 0)),
}
_COUNTS = {"CLZ": bv.clz, "CTZ": bv.ctz, "CPOP": bv.popcount}


@family("riscv64", rf"({'|'.join(_BINARY)})(I?)(W?)")
def binary(cpu: Cpu, name: str, immediate: str, word: str) -> None:
    width = 32 if word else 64
    second = bv.trunc(offset(cpu, 2), width) if immediate else cpu.read(2, width)
    cpu.write(0, bv.sext(_BINARY[name](cpu.read(1, width), second), 64))


@family("riscv64", r"SLTI?(U?)")
def set_if_less(cpu: Cpu, unsigned: str) -> None:
    cpu.write(0, (bv.ult if unsigned else bv.slt)(cpu.read(1), cpu.read(2)))


@family("riscv64", r"MULH(|SU|U)")
def multiply_high(cpu: Cpu, signs: str) -> None:
    a, b = bv.extend(cpu.read(1), 128, signs != "U"), bv.extend(cpu.read(2), 128, not signs)
    cpu.write(0, bv.extract(a * b, 64, 64))


@family("riscv64", r"(?:SH([123]))?ADD(_?UW)?")
def shift_and_add(cpu: Cpu, amount: str, unsigned_word: str) -> None:
    index = bv.zext(cpu.read(1, 32 if unsigned_word else 64), 64)
    cpu.write(0, bv.shl(index, int(amount or 0)) + cpu.read(2))


@family("riscv64", r"SLLI_?UW")
def shift_unsigned_word(cpu: Cpu) -> None:
    cpu.write(0, bv.shl(bv.zext(cpu.read(1, 32), 64), cpu.imm(2)))


@family("riscv64", r"(CLZ|CTZ|CPOP)(W?)")
def count_bits(cpu: Cpu, name: str, word: str) -> None:
    cpu.write(0, _COUNTS[name](cpu.read(1, 32 if word else 64)))


@family("riscv64", r"([SZ])EXT_?([BH])(?:_RV64)?")
def extend(cpu: Cpu, kind: str, size: str) -> None:
    cpu.write(0, bv.extend(cpu.read(1, 8 if size == "B" else 16), 64, kind == "S"))


@family("riscv64", r"REV8_RV64")
def swap_bytes(cpu: Cpu) -> None:
    cpu.write(0, bv.reverse(cpu.read(1), 8))


@family("riscv64", r"ORC_?B")
def fill_nonzero_bytes(cpu: Cpu) -> None:
    filled = [bv.sext(bv.ne(byte, 0), 8) for byte in bv.split(cpu.read(1), 8)]
    cpu.write(0, bv.join(filled))
