"""Operands that several families share."""

from backend.mir.model import Label
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.terms import Term


def offset(cpu: Cpu, position: int) -> Term:
    """An immediate, or the low part of an address.

    Up to LLVM 15, a `%pcrel_lo` names the block of its AUIPC, which stands for the whole address.
    """
    is_label = isinstance(cpu.operand(position, object), Label)
    return bv.const(0, 64) if is_label else cpu.read(position)
