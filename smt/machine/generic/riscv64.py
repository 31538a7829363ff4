"""RISC-V's own generic opcodes."""

from backend.mir.model import Instruction
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family


@family("generic", r"G_((?:SLL|SRL|SRA|ROL|ROR|DIVU?|REMU|CLZ|CTZ)W)")
def word_operation(cpu: Cpu, opcode: str) -> None:
    """It is the instruction of that name."""
    cpu.execute(Instruction(opcode, cpu.instruction.operands))
