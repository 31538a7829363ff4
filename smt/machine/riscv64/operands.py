"""Operands that several families share."""

from dataclasses import replace

from backend.mir.model import Label, Symbol
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.terms import Term


def address_part(cpu: Cpu, symbol: Symbol, flag: str) -> Term:
    """LLVM 9 prints no name for a target flag, but the opcode admits only one."""
    unnamed = symbol.flags == ("<unknown>",)
    return cpu.world.address_of(replace(symbol, flags=(flag,)) if unnamed else symbol)


def offset(cpu: Cpu, position: int) -> Term:
    """An immediate, or the low part of an address.

    In old releases a `%pcrel_lo` names the block of its AUIPC, which stands for the whole address.
    """
    operand = cpu.operand(position, object)
    if isinstance(operand, Symbol):
        return address_part(cpu, operand, "riscv-lo")
    return bv.const(0 if isinstance(operand, Label) else cpu.field(position, 12, signed=True), 64)
