"""Constants in vector registers, moves between banks and lanes, and loads and stores of lanes."""

from smt import terms as bv
from smt.machine import lanes
from smt.machine.aarch64.operands import holds
from smt.machine.aarch64.vector_operands import SHAPE, indexed, lane_index
from smt.machine.addresses import look_up
from smt.machine.cpu import Cpu
from smt.machine.lanes import read_lanes, write_lanes
from smt.machine.opcodes import family
from smt.terms import Term

_WIDTHS = {"b": 8, "h": 16, "s": 32, "d": 64}
_EXPONENT_WIDTHS = {16: 5, 32: 8, 64: 11}


def _splat(cpu: Cpu, lane: Term, position: int = 0) -> None:
    write_lanes(cpu, position, [lane] * (cpu.width(position) // lane.width))


@family("aarch64", r"FMOV(?:[WX][HSD]|[HSD][WX]|[HSD])r")
def move(cpu: Cpu) -> None:
    cpu.write(0, cpu.read(1, min(cpu.width(0), cpu.width(1))))


@family("aarch64", r"FMOVDXHighr")
def move_from_top(cpu: Cpu) -> None:
    cpu.write(0, indexed(cpu, 1, 64))


@family("aarch64", r"FCSEL[HSD]rrr")
def select(cpu: Cpu) -> None:
    cpu.write(0, bv.ite(holds(cpu.flags, cpu.imm(3)), cpu.read(1), cpu.read(2)))


@family("aarch64", r"FMOV[HSD]0")
def zero(cpu: Cpu) -> None:
    cpu.write(0, bv.const(0, cpu.width(0)))


@family("aarch64", r"FMOV(?:[HSD]i|v\df(16|32|64)_ns)")
def float_constant(cpu: Cpu, lane_width: str) -> None:
    """Integer constants use it too. It has a sign, 3 bits of exponent and 4 of fraction."""
    width, code = int(lane_width or cpu.width(0)), cpu.imm(1)
    size = _EXPONENT_WIDTHS[width]
    exponent = (1 << size - 1) + bv.signed(code >> 4 & 7, 3)
    top = (code >> 7 << size | exponent) << 4 | code & 15
    _splat(cpu, bv.const(top << width - size - 5, width))


@family("aarch64", r"MOVI(?:D|v2d_ns)")
def byte_mask(cpu: Cpu) -> None:
    _splat(cpu, bv.join(bv.sext(bit, 8) for bit in bv.split(cpu.read(1, 8), 1)))


@family("aarch64", r"MOVIv(?:8|16)b_ns")
def repeated_byte(cpu: Cpu) -> None:
    _splat(cpu, cpu.read(1, 8))


@family("aarch64", r"(MOVI|MVNI)v\d(?:i(16|32)|s_msl)")
def shifted_byte(cpu: Cpu, name: str, width: str) -> None:
    """An `msl` form shifts ones in."""
    amount = cpu.imm(2) % 64
    lane = bv.const(cpu.imm(1) << amount | (0 if width else (1 << amount) - 1), int(width or 32))
    _splat(cpu, ~lane if name == "MVNI" else lane)


@family("aarch64", r"(ORR|BIC)v\di(16|32)")
def logic_with_byte(cpu: Cpu, name: str, width: str) -> None:
    bits = bv.const(cpu.imm(2) << cpu.imm(3) % 64, int(width))
    source = read_lanes(cpu, 1, bits.width)
    write_lanes(cpu, 0, [lane | bits if name == "ORR" else lane & ~bits for lane in source])


@family("aarch64", rf"DUP{SHAPE}(gpr|lane)")
def duplicate(cpu: Cpu, width: str, origin: str) -> None:
    _splat(cpu, _element(cpu, 1, int(width), origin))


@family("aarch64", r"INSvi(8|16|32|64)(gpr|lane)")
def insert(cpu: Cpu, width: str, origin: str) -> None:
    _write_lane(cpu, 0, _element(cpu, 3, int(width), origin))


def _element(cpu: Cpu, position: int, width: int, origin: str) -> Term:
    return cpu.read(position, width) if origin == "gpr" else indexed(cpu, position, width)


def _write_lane(cpu: Cpu, position: int, lane: Term) -> None:
    """The old vector and the index follow the result."""
    vector = read_lanes(cpu, position + 1, lane.width, 128 // lane.width)
    vector[lane_index(cpu, position + 2, lane.width)] = lane
    write_lanes(cpu, position, vector)


@family("aarch64", r"(?:([SU])MOVv|DUP|CPY)i(8|16|32|64)(?:to32|to64)?(?:_idx0)?")
def extract(cpu: Cpu, sign: str, width: str) -> None:
    cpu.write(0, lanes.extend(sign, indexed(cpu, 1, int(width)), cpu.width(0)))


@family("aarch64", rf"({'|'.join(lanes.PERMUTATIONS)}){SHAPE}")
def permute(cpu: Cpu, name: str, width: str) -> None:
    a, b = read_lanes(cpu, 1, int(width)), read_lanes(cpu, 2, int(width))
    write_lanes(cpu, 0, lanes.PERMUTATIONS[name](a, b))


@family("aarch64", rf"REV(16|32|64){SHAPE}")
def reverse(cpu: Cpu, container: str, width: str) -> None:
    write_lanes(cpu, 0, lanes.reversed_within(read_lanes(cpu, 1, int(width)), int(container)))


@family("aarch64", r"EXTv(?:8|16)i8")
def extract_from_pair(cpu: Cpu) -> None:
    write_lanes(cpu, 0, lanes.window(cpu, cpu.imm(3)))


@family("aarch64", r"TB([LX])v(?:8|16)i8(?:One|Two|Three|Four)")
def look_up_bytes(cpu: Cpu, form: str) -> None:
    """An index past the table gives zero, or for TBX the old byte."""
    registers = cpu.registers.members(cpu.register(-2)) or [cpu.register(-2)]
    contents = map(cpu.registers.content, registers)
    table = [content.read(low, 8) for content in contents for low in range(0, 128, 8)]
    indexes = read_lanes(cpu, -1, 8)
    others = read_lanes(cpu, 1, 8) if form == "X" else [bv.const(0, 8)] * len(indexes)

    def byte(index: Term, other: Term) -> Term:
        return bv.ite(bv.ult(index, len(table)), look_up(index, table), other)

    write_lanes(cpu, 0, map(byte, indexes, others))


@family("aarch64", r"(LD|ST)1(?:i(8|16|32|64)|Rv\d+([bhsd])|Onev\d+[bhsd])(_POST|)")
def access(cpu: Cpu, direction: str, lane: str, repeated: str, advances: str) -> None:
    """One lane, one value for all lanes, or a whole register. `$xzr` advances by the size."""
    data = 1 if advances else 0
    address = cpu.read(-2 if advances else -1)
    width = int(lane or _WIDTHS.get(repeated) or cpu.width(data))
    if advances:
        cpu.write(0, address + (width // 8 if cpu.register(-1).name == "$xzr" else cpu.read(-1)))
    if direction == "ST":
        cpu.world.store(address, indexed(cpu, data, width) if lane else cpu.read(data))
    elif lane:
        _write_lane(cpu, data, cpu.world.load(address, width // 8))
    else:
        _splat(cpu, cpu.world.load(address, width // 8), data)
