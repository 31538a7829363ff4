"""AArch64's own generic opcodes, which stand for its instructions on lanes of any width."""

from backend.errors import UnsupportedError
from smt import terms as bv
from smt.machine import lanes
from smt.machine.cpu import Cpu
from smt.machine.generic.values import lane_width, lanewise, read, write
from smt.machine.opcodes import family
from smt.terms import Term


def _constant(cpu: Cpu, position: int) -> int:
    value = cpu.read(position)
    if value.op != "const":
        raise UnsupportedError(f"{cpu.instruction.opcode} with a variable for its immediate")
    return int(value.data)


@family("generic", r"G_ADD_LOW")
def add_low_part(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1) + cpu.read(2))


@family("generic", rf"G_({'|'.join(lanes.PERMUTATIONS)})")
def permute(cpu: Cpu, name: str) -> None:
    write(cpu, 0, lanes.PERMUTATIONS[name](read(cpu, 1), read(cpu, 2)))


@family("generic", r"G_REV(16|32|64)")
def reverse(cpu: Cpu, container: str) -> None:
    write(cpu, 0, lanes.reversed_within(read(cpu, 1), int(container)))


@family("generic", r"G_DUPLANE(8|16|32|64)")
def duplicate_lane(cpu: Cpu, width: str) -> None:
    vector = lanes.read_lanes(cpu, 1, int(width))
    lane = vector[lanes.checked_lane(cpu, _constant(cpu, 2), len(vector))]
    write(cpu, 0, [lane] * (cpu.width(0) // lane.width))


@family("generic", r"G_EXT")
def extract_from_pair(cpu: Cpu) -> None:
    write(cpu, 0, lanes.window(cpu, _constant(cpu, 3)))


@family("generic", r"G_V([AL])SHR")
def shift_right(cpu: Cpu, kind: str) -> None:
    shift, amount = bv.ashr if kind == "A" else bv.lshr, _constant(cpu, 2)
    lanewise(cpu, lambda lane: shift(lane, amount), 1)


@family("generic", r"G_BSP")
def blend(cpu: Cpu) -> None:
    lanewise(cpu, lanes.blend, 1, 2, 3)


@family("generic", r"G_([SU])MULL")
def multiply_widening(cpu: Cpu, sign: str) -> None:
    def lane(a: Term, b: Term) -> Term:
        return lanes.extend(sign, a, 2 * a.width) * lanes.extend(sign, b, 2 * b.width)

    lanewise(cpu, lane, 1, 2)


@family("generic", r"G_([SU])ADDLP")
def pairwise_widening(cpu: Cpu, sign: str) -> None:
    write(cpu, 0, lanes.widened_sums(sign, read(cpu, 1), lane_width(cpu), 2))


@family("generic", r"G_([SU])ADDLV")
def across_widening(cpu: Cpu, sign: str) -> None:
    """The sum is twice as wide as a lane. The rest of the register is zero."""
    source = read(cpu, 1)
    (total,) = lanes.widened_sums(sign, source, 2 * source[0].width, len(source))
    cpu.write(0, total)


@family("generic", r"G_(U|S|US)DOT")
def dot_product(cpu: Cpu, signs: str) -> None:
    write(cpu, 0, lanes.dot_product(signs, read(cpu, 1), read(cpu, 2), read(cpu, 3)))
