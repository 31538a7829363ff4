"""Typed registers as lanes. A scalar or a pointer is one lane."""

from collections.abc import Callable, Iterable

from backend.errors import InputError
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.machine.lanes import Lanes, read_lanes, write_lanes
from smt.terms import Term


def read(cpu: Cpu, position: int) -> Lanes:
    type_ = cpu.type(position)
    return read_lanes(cpu, position, type_.lane_width, type_.lanes)


def write(cpu: Cpu, position: int, values: Iterable[Term]) -> None:
    lanes = [*values]
    if sum(lane.width for lane in lanes) != cpu.width(position):
        raise InputError(f"the types of {cpu.instruction.opcode} do not fit together")
    write_lanes(cpu, position, lanes)


def lanewise(cpu: Cpu, compute: Callable[..., Term], *positions: int, into: int = 0) -> None:
    """A scalar operand serves every lane."""
    count = cpu.type(into).lanes
    operands = [read(cpu, position) for position in positions]
    columns = [lanes * count if len(lanes) == 1 else lanes for lanes in operands]
    write(cpu, into, map(compute, *columns))


def lane_width(cpu: Cpu) -> int:
    """That of the first result."""
    return cpu.type(0).lane_width


def junk_unless(cpu: Cpu, defined: Term, value: Term) -> Term:
    return value if defined is bv.TRUE else bv.ite(defined, value, cpu.junk(value.width))


def any_extended(cpu: Cpu, value: Term, width: int) -> Term:
    """Extended with junk, or truncated."""
    if width <= value.width:
        return bv.trunc(value, width)
    return bv.concat(cpu.junk(width - value.width), value)


def boolean(cpu: Cpu, position: int, truth: Term) -> Term:
    """A wide truth is 1 in a scalar, and all ones in the lane of a vector."""
    type_ = cpu.type(position)
    return bv.extend(truth, type_.lane_width, type_.lanes > 1)


def is_true(condition: Term) -> Term:
    """Older releases leave junk above the lowest bit of a widened condition."""
    return bv.trunc(condition, 1)


def below(value: Term, limit: int) -> Term:
    """Also where the value is too narrow to hold the limit."""
    return bv.TRUE if limit >> value.width else bv.ult(value, limit)


def argument(cpu: Cpu, position: int) -> str:
    """What is between the brackets of `intpred(eq)` and its kin."""
    return cpu.word(position).partition("(")[2].removesuffix(")")
