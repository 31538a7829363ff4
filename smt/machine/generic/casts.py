"""Constants, changes of width, assertions, and the opcodes that cut and join bits."""

from backend.errors import InputError
from smt import terms as bv
from smt.ir.integers import cast
from smt.machine import lanes
from smt.machine.constants import bytes_of
from smt.machine.contents import Layer
from smt.machine.cpu import Cpu
from smt.machine.generic.values import any_extended, lane_width, lanewise, read, write
from smt.machine.opcodes import family
from smt.terms import Term

_TRUTHS = {"true": "1", "false": "0"}


@family("generic", r"G_CONSTANT")
def constant(cpu: Cpu) -> None:
    text = cpu.word(1).rpartition(" ")[2]
    number = _TRUTHS.get(text, text)
    if not number.removeprefix("-").isdecimal():
        raise InputError(f"{cpu.word(1)} is no integer")
    cpu.write(0, bv.const(int(number), cpu.width(0)))


@family("generic", r"G_FCONSTANT")
def float_constant(cpu: Cpu) -> None:
    cpu.write(0, bv.const(int.from_bytes(bytes_of(cpu.word(1)), "little"), cpu.width(0)))


@family("generic", r"G_IMPLICIT_DEF")
def undefined(cpu: Cpu) -> None:
    cpu.registers.replace(cpu.register(0), cpu.registers.junk())


@family("generic", r"G_FREEZE|G_BITCAST|G_CONSTANT_FOLD_BARRIER")
def same_bits(cpu: Cpu) -> None:
    """A register holds no poison, and its junk is the same at each read: it is frozen already."""
    write(cpu, 0, read(cpu, 1))


@family("generic", r"G_(TRUNC|ZEXT|SEXT|PTRTOINT|INTTOPTR)")
def resize(cpu: Cpu, name: str) -> None:
    opcode, width = name.lower(), lane_width(cpu)

    def lane(a: Term) -> Term:
        def broken() -> Term:
            return cast(opcode, sorted(cpu.instruction.flags & flags), a, width).poison

        flags = {"nneg", "nsw", "nuw"}
        return cpu.promising(bv.extend(a, width, name == "SEXT"), **dict.fromkeys(flags, broken))

    lanewise(cpu, lane, 1)


@family("generic", r"G_ANYEXT")
def extend_with_junk(cpu: Cpu) -> None:
    if cpu.type(0).lanes == 1:
        cpu.registers.replace(cpu.register(0), Layer(cpu.read(1), 0, cpu.registers.junk()))
    else:
        lanewise(cpu, lambda a: any_extended(cpu, a, lane_width(cpu)), 1)


@family("generic", r"G_TRUNC_([SU])SAT_([SU])")
def saturate(cpu: Cpu, sign: str, result_sign: str) -> None:
    lanewise(cpu, lambda a: lanes.clamped(sign, result_sign, a, lane_width(cpu)), 1)


def _extended_in_place(cpu: Cpu, a: Term, is_signed: bool) -> Term:
    return bv.extend(_field(cpu, a, 0, min(cpu.imm(2), a.width)), a.width, is_signed)


@family("generic", r"G_SEXT_INREG")
def extend_in_place(cpu: Cpu) -> None:
    lanewise(cpu, lambda a: _extended_in_place(cpu, a, True), 1)


@family("generic", r"G_ASSERT_(ZEXT|SEXT|ALIGN)")
def assertion(cpu: Cpu, name: str) -> None:
    """A promise like `nsw`: if a pass exploits a false one, the pass that made it is blamed."""

    def lane(a: Term) -> Term:
        asserted = (
            a & -cpu.imm(2) if name == "ALIGN" else _extended_in_place(cpu, a, name == "SEXT")
        )
        return cpu.asserting(a, lambda: bv.ne(a, asserted))

    lanewise(cpu, lane, 1)


def _field(cpu: Cpu, value: Term, low: int, width: int) -> Term:
    if low < 0 or not 0 < width <= value.width - low:
        raise InputError(f"{cpu.instruction.opcode} names bits that its operand lacks")
    return bv.extract(value, low, width)


@family("generic", r"G_EXTRACT")
def extract(cpu: Cpu) -> None:
    cpu.write(0, _field(cpu, cpu.read(1), cpu.imm(2), cpu.width(0)))


@family("generic", r"G_INSERT")
def insert(cpu: Cpu) -> None:
    _field(cpu, cpu.read(1), cpu.imm(3), cpu.width(2))
    cpu.write(0, bv.insert(cpu.read(1), cpu.read(2), cpu.imm(3)))


@family("generic", r"G_MERGE_VALUES|G_CONCAT_VECTORS|G_BUILD_VECTOR(?:_TRUNC)?")
def merge(cpu: Cpu) -> None:
    """AArch64 builds narrow lanes from wider scalars, whichever the opcode."""
    parts = [lane for position in range(1, len(cpu.operands)) for lane in read(cpu, position)]
    write(cpu, 0, [bv.trunc(part, min(part.width, lane_width(cpu))) for part in parts])


@family("generic", r"G_UNMERGE_VALUES")
def unmerge(cpu: Cpu) -> None:
    count = cpu.type(0).lanes
    parts = lanes.read_lanes(cpu, -1, lane_width(cpu))
    for position in range(len(cpu.operands) - 1):
        write(cpu, position, parts[position * count :][:count])
