"""Branches, traps, and the intrinsics that stand for an opcode."""

from backend.errors import UnsupportedError
from backend.mir.model import Instruction, Symbol, Word
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.machine.generic.values import argument, is_true
from smt.machine.opcodes import family

_SAME_NAME = ("trap", "memcpy", "memmove", "memset")
_SIGNED_NEON = ("addlv", "addlp", "dot", "mull", "min", "max")
_OPCODES = {
    **{f"llvm.{name}": f"G_{name.upper()}" for name in _SAME_NAME},
    **{
        f"llvm.aarch64.neon.{sign}{name}": f"G_{sign}{name}".upper()
        for sign in "su"
        for name in _SIGNED_NEON
    },
}
"""Later releases have these opcodes in place of the intrinsics."""
_HINTS = ("llvm.assume", "llvm.sideeffect", "llvm.donothing")


@family("generic", r"G_BR")
def branch(cpu: Cpu) -> None:
    cpu.branch(0)


@family("generic", r"G_BRCOND")
def branch_if(cpu: Cpu) -> None:
    cpu.branch(1, is_true(cpu.read(0)))


@family("generic", r"G_BRINDIRECT")
def branch_to_register(cpu: Cpu) -> None:
    cpu.world.jump(cpu.read(0))


@family("generic", r"G_BRJT")
def branch_by_table(cpu: Cpu) -> None:
    cpu.world.jump(cpu.world.jump_table_entry(cpu.operand(1, Symbol), bv.zext(cpu.read(2), 64)))


@family("generic", r"G_TRAP")
def trap(cpu: Cpu) -> None:
    cpu.world.trap()


@family("generic", r"G_INTRINSIC(?:_W_SIDE_EFFECTS)?")
def intrinsic(cpu: Cpu) -> None:
    position = len(cpu.instruction.defs())
    name = argument(cpu, position).removeprefix("@")
    if name in _OPCODES:
        operands = [operand for operand in cpu.operands if not isinstance(operand, Word)]
        cpu.execute(Instruction(_OPCODES[name], tuple(operands)))
    elif name not in _HINTS:
        raise UnsupportedError(f"the intrinsic {name}")
