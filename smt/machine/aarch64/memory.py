"""Addresses of symbols, and loads and stores of general and vector registers."""

from dataclasses import replace

from backend.mir.model import Symbol
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family
from smt.terms import Term

_SIZES = {"B": 1, "H": 2, "S": 4, "W": 4, "D": 8, "X": 8, "Q": 16}
_OFFSET_BITS = {"R": 12, "UR": 9, "P": 7, "NP": 7}
_KIND = r"(S(?=[BHW])|)([BHSWDXQ])[BHWX]?"
"""Whether a load sign-extends, and the size in memory: `SHX`, `BB`, `W`, `SW`."""


@family("aarch64", r"ADRP?")
def address(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1))


@family("aarch64", r"MOVaddr(?:JT|CP|EXT)?")
def address_in_two_parts(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1) + cpu.read(2))


@family("aarch64", r"LOADgot")
def address_from_got(cpu: Cpu) -> None:
    symbol = replace(cpu.operand(1, Symbol), flags=())
    cpu.write(0, cpu.world.address_of(symbol))


def _offset(cpu: Cpu, position: int, form: str, size: int) -> Term:
    """The low part of a symbol's address counts in bytes."""
    if isinstance(cpu.operands[position], Symbol):
        return cpu.read(position)
    offset = cpu.field(position, _OFFSET_BITS[form], signed=form != "R")
    return bv.const(offset if form == "UR" else offset * size, 64)


def _transfer(cpu: Cpu, direction: str, sign: str, size: int, data: range, at: Term) -> None:
    addresses = [at + size * index for index in range(len(data))]
    for position, each in zip(data, addresses, strict=True):
        if direction == "ST":
            cpu.world.store(each, cpu.read(position, 8 * size))
        else:
            value = cpu.world.load(each, size)
            cpu.write(position, bv.sext(value, cpu.width(position)) if sign else value)


@family("aarch64", rf"(LD|ST)(R|UR|P|NP){_KIND}u?i")
def access_at_offset(cpu: Cpu, direction: str, form: str, sign: str, kind: str) -> None:
    size, count = _SIZES[kind], 2 if "P" in form else 1
    at = cpu.read(count) + _offset(cpu, count + 1, form, size)
    _transfer(cpu, direction, sign, size, range(count), at)


@family("aarch64", rf"(LD|ST)R{_KIND}ro[WX]")
def access_at_index(cpu: Cpu, direction: str, sign: str, kind: str) -> None:
    index = (bv.sext if cpu.imm(3) else bv.zext)(cpu.read(2), 64)
    at = cpu.read(1) + index * (_SIZES[kind] if cpu.imm(4) else 1)
    _transfer(cpu, direction, sign, _SIZES[kind], range(1), at)


@family("aarch64", rf"(LD|ST)([RP]){_KIND}(pre|post)")
def access_and_advance(
    cpu: Cpu, direction: str, form: str, sign: str, kind: str, when: str
) -> None:
    size, count = _SIZES[kind], 2 if form == "P" else 1
    base = cpu.read(count + 1)
    advanced = base + _offset(cpu, count + 2, "P" if form == "P" else "UR", size)
    # The stack grows before a push and shrinks after a pop.
    pushes = when == "pre" and cpu.register(0).name == cpu.target.stack_pointer
    if pushes:
        cpu.write(0, advanced)
    _transfer(cpu, direction, sign, size, range(1, count + 1), advanced if when == "pre" else base)
    cpu.write(0, advanced)
