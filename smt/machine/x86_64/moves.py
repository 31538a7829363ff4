"""Moves, extensions, conditional moves and the stack."""

from backend.mir.model import Symbol
from smt import terms as bv
from smt.machine.contents import Choice
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family
from smt.machine.x86_64.flags import CONDITION, holds
from smt.machine.x86_64.operands import (
    ACCUMULATOR,
    MEMORY_OPERANDS,
    SIZE,
    UPPER_HALF,
    output,
    sources,
)
from smt.terms import Term

_WIDENED = {"CBW": 8, "CWDE": 16, "CDQE": 32}
_SPREAD = {"CWD": 16, "CDQ": 32, "CQO": 64}


def _moved(cpu: Cpu, target: str, form: str, width: int) -> Term:
    return sources(cpu, MEMORY_OPERANDS if target == "m" else 1, form, width)[0]


@family("x86_64", r"MOV32ri(?:64|_alt)?")
def move_immediate(cpu: Cpu) -> None:
    """A symbol arrives whole: the linker refuses one whose address does not fit."""
    cpu.write(0, cpu.read(1, 64 if isinstance(cpu.operand(1, object), Symbol) else 32))


@family("x86_64", rf"MOV{SIZE}([rm])(r|m|i(?:32)?)(?:_REV|_NOREX|_alt|_TC)?")
def move(cpu: Cpu, size: str, target: str, form: str) -> None:
    output(cpu, target, _moved(cpu, target, form, int(size)))


@family("x86_64", r"MOV(?:32|64)ImmSExti8")
def move_short_immediate(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1, cpu.width(0)))


@family("x86_64", r"MOV32r(0|1|_1)")
def move_constant(cpu: Cpu, number: str) -> None:
    cpu.write(0, bv.const(int(number.replace("_", "-")), 32))


@family("x86_64", r"MOVBE(16|32|64)([rm])([rm])")
def move_swapped(cpu: Cpu, size: str, target: str, form: str) -> None:
    output(cpu, target, bv.reverse(_moved(cpu, target, form, int(size)), 8))


@family("x86_64", r"MOV([SZ])X(16|32|64)r([rm])(8|16|32)(?:_NOREX)?")
def move_extended(cpu: Cpu, kind: str, size: str, form: str, source_size: str) -> None:
    (value,) = sources(cpu, 1, form, int(source_size))
    cpu.write(0, bv.extend(value, int(size), kind == "S"))


@family("x86_64", f"({'|'.join(_WIDENED)})")
def widen_accumulator(cpu: Cpu, name: str) -> None:
    width = _WIDENED[name]
    cpu.write(ACCUMULATOR[2 * width], bv.sext(cpu.read(ACCUMULATOR[width]), 2 * width))


@family("x86_64", f"({'|'.join(_SPREAD)})")
def spread_sign(cpu: Cpu, name: str) -> None:
    width = _SPREAD[name]
    cpu.write(UPPER_HALF[width], bv.ashr(cpu.read(ACCUMULATOR[width]), width - 1))


@family("x86_64", rf"CMOV{CONDITION}?(16|32|64)(r[rm])")
def conditional_move(cpu: Cpu, condition: str, size: str, form: str) -> None:
    """It loads, and clears the top half, also where the condition fails."""
    otherwise, then = sources(cpu, 1, form, int(size))
    cpu.write(0, bv.ite(holds(cpu, condition), then, otherwise))


@family("x86_64", r"CMOV_(?:GR|FR|VR)\d+")
def select(cpu: Cpu) -> None:
    """It becomes a branch and a PHI, so it writes no more than a copy does."""
    target = cpu.register(0)
    otherwise, then = (cpu.registers.copied(target, cpu.register(source)) for source in (1, 2))
    cpu.registers.replace(target, Choice(holds(cpu, ""), then, otherwise))


@family("x86_64", rf"SET(?:CC|{CONDITION})([rm])")
def set_byte(cpu: Cpu, condition: str, form: str) -> None:
    output(cpu, form, bv.zext(holds(cpu, condition), 8))


@family("x86_64", r"PUSH64(?:(r|i8|i32)|r(m)m)")
def push(cpu: Cpu, form: str, memory_form: str) -> None:
    (value,) = sources(cpu, 0, form or memory_form, 64)
    top = cpu.read("$rsp") - 8
    cpu.write("$rsp", top)
    cpu.world.store(top, value)


@family("x86_64", r"POP64r")
def pop(cpu: Cpu) -> None:
    top = cpu.read("$rsp")
    value = cpu.world.load(top, 8)
    cpu.write("$rsp", top + 8)
    cpu.write(0, value)
