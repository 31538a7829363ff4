"""The opcodes that move lanes. A lane that an index or a mask does not name is junk."""

from backend.errors import InputError
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.machine.generic.values import (
    any_extended,
    argument,
    below,
    junk_unless,
    lane_width,
    lanewise,
    read,
    write,
)
from smt.machine.lanes import Lanes, checked_lane
from smt.machine.opcodes import family
from smt.terms import Term


def _selects(index: Term, lane: int) -> Term:
    return bv.FALSE if lane >> index.width else bv.eq(index, lane)


def _lane_at(cpu: Cpu, vector: Lanes, index: Term) -> Term:
    result = vector[0]
    for number, lane in enumerate(vector):
        result = bv.ite(_selects(index, number), lane, result)
    return junk_unless(cpu, below(index, len(vector)), result)


@family("generic", r"G_EXTRACT_VECTOR_ELT")
def extract_element(cpu: Cpu) -> None:
    cpu.write(0, any_extended(cpu, _lane_at(cpu, read(cpu, 1), cpu.read(2)), cpu.width(0)))


@family("generic", r"G_INSERT_VECTOR_ELT")
def insert_element(cpu: Cpu) -> None:
    vector, new, index = read(cpu, 1), cpu.read(2, lane_width(cpu)), cpu.read(3)
    results = [bv.ite(_selects(index, number), new, old) for number, old in enumerate(vector)]
    write(cpu, 0, [junk_unless(cpu, below(index, len(vector)), lane) for lane in results])


@family("generic", r"G_SHUFFLE_VECTOR")
def shuffle(cpu: Cpu) -> None:
    """Up to LLVM 9 the mask is a register."""
    both = read(cpu, 1) + read(cpu, 2)
    mask = read(cpu, 3) if len(cpu.instruction.uses()) > 2 else _written_mask(cpu)
    write(cpu, 0, [_lane_at(cpu, both, index) for index in mask])


def _written_mask(cpu: Cpu) -> Lanes:
    try:
        entries = argument(cpu, 3).replace("undef", "-1").split(",")
        return [bv.const(int(entry), 32) for entry in entries]
    except ValueError:
        raise InputError(f"{cpu.word(3)} is no shuffle mask") from None


@family("generic", r"G_SPLAT_VECTOR|G_DUP")
def splat(cpu: Cpu) -> None:
    lanewise(cpu, lambda value: any_extended(cpu, value, lane_width(cpu)), 1)


@family("generic", r"G_EXTRACT_SUBVECTOR")
def extract_subvector(cpu: Cpu) -> None:
    vector = read(cpu, 1)
    write(cpu, 0, vector[checked_lane(cpu, cpu.imm(2), len(vector)) :][: cpu.type(0).lanes])


@family("generic", r"G_INSERT_SUBVECTOR")
def insert_subvector(cpu: Cpu) -> None:
    vector, part = read(cpu, 1), read(cpu, 2)
    start = checked_lane(cpu, cpu.imm(3), len(vector))
    write(cpu, 0, vector[:start] + part + vector[start + len(part) :])
