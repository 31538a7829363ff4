"""How AArch64's vector instructions name lanes and halves."""

from smt.machine.cpu import Cpu
from smt.machine.lanes import Lanes, checked_lane, read_lanes, write_lanes
from smt.terms import Term

SHAPE = r"v(?:1|2|4|8|16)i(8|16|32|64)"
"""Gives the width of a lane. The register says how many there are."""


def lane_index(cpu: Cpu, position: int, width: int) -> int:
    return checked_lane(cpu, cpu.imm(position), 128 // width)


def indexed(cpu: Cpu, position: int, width: int) -> Term:
    """The lane of a register that the next operand selects."""
    content = cpu.registers.content(cpu.register(position))
    return content.read(lane_index(cpu, position + 1, width) * width, width)


def read_half(cpu: Cpu, position: int, width: int) -> Lanes:
    """What a widening instruction reads: a 64-bit register, or the top of a 128-bit one."""
    return read_lanes(cpu, position, width)[-64 // width :]


def write_narrowed(cpu: Cpu, lanes: Lanes) -> None:
    """A 128-bit register takes them in its top half, over the bottom half of operand 1."""
    kept = read_lanes(cpu, 1, lanes[0].width, len(lanes)) if cpu.width(0) == 128 else []
    write_lanes(cpu, 0, kept + lanes)
