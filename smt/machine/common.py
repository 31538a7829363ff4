"""The opcodes that every target has. PHI belongs to the edges: see `smt.machine.execution`."""

from collections.abc import Iterable

from backend.errors import UnsupportedError
from backend.mir.model import Register
from smt.machine.contents import Content, Junk, Moved
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family


@family(
    "common",
    r"G_PHI|PHI|BUNDLE|CFI_INSTRUCTION|DBG_\w+|(?:EH|GC|ANNOTATION)_LABEL|LIFETIME_(?:START|END)"
    r"|JUMP_TABLE_DEBUG_INFO|PSEUDO_PROBE|FAKE_USE|MEMBARRIER",
)
def no_code(cpu: Cpu) -> None:
    """These emit nothing. The members of a bundle follow its header, and run in order."""


@family("common", "COPY")
def copy(cpu: Cpu) -> None:
    _copy(cpu, zip(_parts(cpu, 0), _parts(cpu, 1), strict=False))


@family("common", "KILL")
def kill(cpu: Cpu) -> None:
    """Only liveness changes: `$esi = KILL $esi, implicit-def $rsi` clears nothing."""
    if len(cpu.operands) > 1 and cpu.register(0).virtual and cpu.register(0).is_def:
        copy(cpu)


@family("common", "IMPLICIT_DEF|INIT_UNDEF")
def undefined(cpu: Cpu) -> None:
    target = cpu.register(0)
    if (target.virtual and not target.sub) or cpu.registers.members(target):
        for part in _parts(cpu, 0):
            cpu.registers.replace(part, cpu.registers.junk())
    else:
        cpu.write(0, cpu.junk(cpu.width(0)), keep=True)


@family("common", "SUBREG_TO_REG")
def subregister_to_register(cpu: Cpu) -> None:
    """It asserts nothing: the rest is what a copy would leave. After LLVM 22 it has no zero."""
    source = cpu.registers.content(cpu.register(-2))
    merges = _subregister(cpu, -1)[1] in cpu.target.merging_widths
    rest = source if merges else cpu.registers.zero_or(source)
    cpu.registers.replace(cpu.register(0), _inserted(cpu, -2, rest))


@family("common", "INSERT_SUBREG")
def insert_subregister(cpu: Cpu) -> None:
    """Into an undefined vector it is a copy: selection counts on a scalar's clearing the rest."""
    registers, target, base = cpu.registers, cpu.register(0), cpu.register(1)
    if registers.whole_width(target) > 64 and isinstance(registers.content(base), Junk):
        rest = registers.zero_or(registers.content(cpu.register(2)))
    else:
        rest = registers.copied(target, base)
    registers.replace(target, _inserted(cpu, 2, rest))


@family("common", "EXTRACT_SUBREG")
def extract_subregister(cpu: Cpu) -> None:
    part = cpu.register(1)._replace(sub=_index(cpu, 2))
    cpu.registers.replace(cpu.register(0), cpu.registers.copied(cpu.register(0), part))


@family("common", "REG_SEQUENCE")
def register_sequence(cpu: Cpu) -> None:
    """Of a tuple: these targets build nothing else this way."""
    whole, positions = cpu.register(0), range(1, len(cpu.operands), 2)
    if not cpu.registers.members(whole):
        raise UnsupportedError("a REG_SEQUENCE of this register class")
    _copy(cpu, [(whole._replace(sub=_index(cpu, at + 1)), cpu.register(at)) for at in positions])


@family("common", "ADJCALLSTACK(DOWN|UP)(?:64)?")
def call_frame(cpu: Cpu, direction: str) -> None:
    """Aligned room for a call's stack arguments. The last operand is what pushes will add."""
    size = -(-cpu.imm(0) // 16) * 16 + cpu.target.convention.stack_start
    change = cpu.imm(-1) - size if direction == "DOWN" else size
    cpu.write(cpu.target.stack_pointer, cpu.read(cpu.target.stack_pointer) + change)


def _parts(cpu: Cpu, position: int) -> list[Register]:
    return cpu.registers.members(cpu.register(position)) or [cpu.register(position)]


def _copy(cpu: Cpu, pairs: Iterable[tuple[Register, Register]]) -> None:
    """Tuples may overlap, so all is read before anything is written."""
    for target, content in [(pair[0], cpu.registers.copied(*pair)) for pair in pairs]:
        cpu.registers.replace(target, content)


def _inserted(cpu: Cpu, position: int, rest: Content) -> Content:
    """The register at this position, in the place that the next operand names."""
    source = cpu.register(position)
    low, width = _subregister(cpu, position + 1)
    return Moved(cpu.registers.content(source), cpu.registers.place(source).low, low, width, rest)


def _index(cpu: Cpu, position: int) -> str:
    if isinstance(cpu.operands[position], int):
        raise UnsupportedError("a subregister index written as a number")
    return cpu.word(position).removeprefix("%subreg.")


def _subregister(cpu: Cpu, position: int) -> tuple[int, int]:
    return cpu.registers.subregister(_index(cpu, position))
