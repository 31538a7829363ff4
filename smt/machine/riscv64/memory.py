"""Constants, addresses, loads and stores."""

from backend.mir.model import Symbol
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family
from smt.machine.riscv64.operands import address_part, offset

_BYTES = {"B": 1, "H": 2, "W": 4, "D": 8}


@family("riscv64", r"LUI")
def upper_immediate(cpu: Cpu) -> None:
    if isinstance(symbol := cpu.operand(1, object), Symbol):
        cpu.write(0, address_part(cpu, symbol, "riscv-hi"))
    else:
        cpu.write(0, bv.sext(bv.const(cpu.imm(1) << 12, 32), 64))


@family("riscv64", r"AUIPC|Pseudo(?:LLA|LGA|LA)")
def symbol_address(cpu: Cpu) -> None:
    cpu.write(0, cpu.world.address_of(cpu.operand(1, Symbol)))


@family("riscv64", r"PseudoMovAddr")
def address_from_parts(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1) + cpu.read(2))


@family("riscv64", r"Pseudo(?:MovImm|LI)")
def constant(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1))


@family("riscv64", r"L([BHWD])(U?)")
def load(cpu: Cpu, size: str, unsigned: str) -> None:
    value = cpu.world.load(cpu.read(1) + offset(cpu, 2), _BYTES[size])
    cpu.write(0, bv.extend(value, 64, not unsigned))


@family("riscv64", r"S([BHWD])")
def store(cpu: Cpu, size: str) -> None:
    cpu.world.store(cpu.read(1) + offset(cpu, 2), cpu.read(0, 8 * _BYTES[size]))
