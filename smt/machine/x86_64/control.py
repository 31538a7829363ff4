"""Branches, calls, returns and traps."""

from backend.errors import UnsupportedError
from backend.mir.model import Symbol
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family
from smt.machine.x86_64.flags import CONDITION, holds
from smt.machine.x86_64.operands import MEMORY_OPERANDS, load, sources
from smt.terms import Term


def _callee(cpu: Cpu, form: str) -> Symbol | Term:
    return load(cpu, 0, 64) if form == "m" else cpu.callee(0)


@family("x86_64", r"JMP_[14]")
def branch(cpu: Cpu) -> None:
    cpu.branch(0)


@family("x86_64", rf"J(?:CC|{CONDITION})_[14]")
def branch_on_flags(cpu: Cpu, condition: str) -> None:
    cpu.branch(0, holds(cpu, condition))


@family("x86_64", r"JMP64([rm])(?:_NT|_REX)?")
def jump(cpu: Cpu, form: str) -> None:
    cpu.world.jump(*sources(cpu, 0, form, 64))


@family("x86_64", r"CALL64(pcrel32|r|m)")
def call(cpu: Cpu, form: str) -> None:
    cpu.world.call(_callee(cpu, form))


@family("x86_64", r"TCRETURN([drm])i64")
def tail_call(cpu: Cpu, form: str) -> None:
    if cpu.imm(MEMORY_OPERANDS if form == "m" else 1):
        raise UnsupportedError("a tail call that moves the stack")
    tail_jump(cpu, form)


@family("x86_64", r"TAILJMP([drm])64(?:_REX)?")
def tail_jump(cpu: Cpu, form: str) -> None:
    cpu.world.call(_callee(cpu, form), tail=True)


@family("x86_64", r"TCRETURNdi64(cc)|TAILJMPd64_CC")
def tail_call_on_flags(cpu: Cpu, is_pseudo: str) -> None:
    if is_pseudo and cpu.imm(1):
        raise UnsupportedError("a tail call that moves the stack")
    cpu.world.tail_call_if(holds(cpu, "", 2 if is_pseudo else 1), cpu.callee(0))


@family("x86_64", r"RET(Q|64)?")
def leave(cpu: Cpu, is_real: str) -> None:
    if not is_real and cpu.imm(0):
        raise UnsupportedError("a return that pops its arguments")
    cpu.world.leave()


@family("x86_64", r"TRAP|INT3|UBSAN_UD1")
def trap(cpu: Cpu) -> None:
    cpu.world.trap()


@family("x86_64", r"NOOP|ENDBR64|PREFETCH(?:T[012]|NTA|W)")
def hint(cpu: Cpu) -> None:
    """A prefetch has no effect that a program can see, and never faults."""
