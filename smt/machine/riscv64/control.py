"""Branches, selects, calls, returns and traps."""

from backend.errors import UnsupportedError
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family

_PREDICATES = {"EQ": "eq", "NE": "ne", "LT": "slt", "GE": "sge", "LTU": "ult", "GEU": "uge"}
_SELECT_CODES = {
    **dict(enumerate(_PREDICATES.values())),
    # Up to LLVM 13, a select has SelectionDAG's own codes.
    **{17: "eq", 22: "ne", 20: "slt", 19: "sge", 12: "ult", 11: "uge"},
}


@family("riscv64", r"PseudoBR")
def branch(cpu: Cpu) -> None:
    cpu.branch(0)


@family("riscv64", rf"B({'|'.join(_PREDICATES)})")
def compare_and_branch(cpu: Cpu, condition: str) -> None:
    cpu.branch(2, bv.compare(_PREDICATES[condition], cpu.read(0), cpu.read(1)))


@family("riscv64", r"Select_GPR_Using_CC_GPR")
def select(cpu: Cpu) -> None:
    if cpu.imm(3) not in _SELECT_CODES:
        raise UnsupportedError(f"the condition code {cpu.imm(3)}")
    condition = bv.compare(_SELECT_CODES[cpu.imm(3)], cpu.read(1), cpu.read(2))
    cpu.write(0, bv.ite(condition, cpu.read(4), cpu.read(5)))


@family("riscv64", r"PseudoBRIND(?:NonX7|X7)?")
def jump(cpu: Cpu) -> None:
    cpu.world.jump(cpu.read(0) + cpu.imm(1))


@family("riscv64", r"Pseudo(CALL|TAIL)(?:Indirect(?:NonX7|X7)?)?")
def call(cpu: Cpu, kind: str) -> None:
    cpu.world.call(cpu.callee(0), tail=kind == "TAIL")


@family("riscv64", r"PseudoRET")
def leave(cpu: Cpu) -> None:
    cpu.world.leave()


@family("riscv64", r"UNIMP|EBREAK")
def trap(cpu: Cpu) -> None:
    cpu.world.trap()
