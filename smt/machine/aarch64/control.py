"""Branches, calls, returns and traps."""

from backend.errors import UnsupportedError
from backend.mir.model import Symbol
from smt import terms as bv
from smt.machine.aarch64.operands import holds
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family


@family("aarch64", r"B")
def branch(cpu: Cpu) -> None:
    cpu.branch(0)


@family("aarch64", r"Bcc")
def branch_on_flags(cpu: Cpu) -> None:
    cpu.branch(1, holds(cpu.flags, cpu.imm(0)))


@family("aarch64", r"CB(N?)Z[WX]")
def branch_on_zero(cpu: Cpu, negated: str) -> None:
    cpu.branch(1, (bv.ne if negated else bv.eq)(cpu.read(0), 0))


@family("aarch64", r"TB(N?)Z[WX]")
def branch_on_bit(cpu: Cpu, negated: str) -> None:
    bit = bv.extract(cpu.read(0, 64), cpu.imm(1) % 64, 1)
    cpu.branch(2, bit if negated else ~bit)


@family("aarch64", r"BR")
def branch_to_register(cpu: Cpu) -> None:
    cpu.world.jump(cpu.read(0))


@family("aarch64", r"JumpTableDest(?:8|16|32)")
def jump_table_destination(cpu: Cpu) -> None:
    table = cpu.operand(4, Symbol)
    cpu.world.fault_if(bv.ne(cpu.read(2), cpu.read(4)), "reads a jump table at a wrong address")
    cpu.write(0, cpu.world.jump_table_entry(table, cpu.read(3)))
    cpu.write(1, cpu.junk(64))


@family("aarch64", r"BL|BLR|BLRNoIP")
def call(cpu: Cpu) -> None:
    cpu.world.call(cpu.callee(0))


@family("aarch64", r"TCRETURN(?:di|ri\w*)")
def tail_call(cpu: Cpu) -> None:
    if cpu.imm(1):
        raise UnsupportedError("a tail call that moves the stack")
    cpu.world.call(cpu.callee(0), tail=True)


@family("aarch64", r"RET(_ReallyLR)?")
def leave(cpu: Cpu, implicit: str) -> None:
    cpu.world.leave(None if implicit else cpu.read(0))


@family("aarch64", r"BRK|UDF")
def trap(cpu: Cpu) -> None:
    cpu.world.trap()


@family("aarch64", r"NOP|PRFMui|PRFMro[WX]|PRFUMi")
def hint(cpu: Cpu) -> None:
    """A prefetch has no effect that a program can see, and never faults."""
