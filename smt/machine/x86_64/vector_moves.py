"""Moves into, out of and between vector registers."""

from backend.mir.model import Register
from smt import terms as bv
from smt.machine.contents import ZERO, Layer
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family
from smt.machine.x86_64.vectors import BLOCK, LANE_WIDTHS, Lanes, Vector, vector_family
from smt.terms import Term

_INTO_VECTOR = {"DI2PDI": 32, "DI2SS": 32, "64toPQI": 64, "64toSD": 64, "QI2PQI": 64}
_INTO_VECTOR |= {"ZPQILo2PQI": 64}
_OUT_OF_VECTOR = {"PDI2DI": 32, "SS2DI": 32, "PQIto64": 64, "SDto64": 64, "PQI2QI": 64}


def _take_out(vector: Vector, whole_width: int, low: int, width: int) -> None:
    """Move some bits to memory, or to a register whose other bits become zero."""
    if vector.form[0] == "m":
        vector.store(bv.extract(vector.stored(whole_width), low, width))
    else:
        vector.cpu.write(0, bv.extract(vector.cpu.read(1, whole_width), low, width))


def _put_in(vector: Vector, part: Term, low: int) -> Lanes:
    return [bv.insert(vector.cpu.read(1, vector.width), part, low)]


@family("x86_64", r"(?:V|AVX[12]?)_SET(0|ALLONES)|FsFLD(0)S[SD]")
def fill(cpu: Cpu, bits: str, _: str) -> None:
    cpu.write(0, bv.const(-1 if bits == "ALLONES" else 0, max(cpu.width(0), BLOCK)))


@family("x86_64", r"VZEROUPPER")
def clear_upper_halves(cpu: Cpu) -> None:
    for number in range(16):
        register = Register(f"$xmm{number}")
        cpu.registers.replace(register, Layer(cpu.registers.read(register), 0, ZERO))


@vector_family(r"MOV(?:([AU])P[SD]|DQ([AU]))", r"rr|rm|mr")
def move(vector: Vector, float_kind: str, kind: str) -> Lanes | None:
    aligned = "A" in (kind, float_kind)
    if vector.form != "mr":
        return [vector.source(1, aligned=aligned)]
    vector.store(vector.stored(vector.width), aligned=aligned)
    return None


@vector_family(rf"MOV({'|'.join(_INTO_VECTOR)})", r"r[rm]")
def move_in(vector: Vector, name: str) -> Lanes:
    return [vector.source(1, _INTO_VECTOR[name])]


@vector_family(rf"MOV({'|'.join(_OUT_OF_VECTOR)})", r"[rm]r")
def move_out(vector: Vector, name: str) -> None:
    _take_out(vector, _OUT_OF_VECTOR[name], 0, _OUT_OF_VECTOR[name])


@vector_family(r"MOV(S[SD])", r"rr|rm|mr")
def move_lowest_lane(vector: Vector, lane: str) -> Lanes | None:
    width = LANE_WIDTHS[lane]
    if vector.form == "mr":
        _take_out(vector, width, 0, width)
        return None
    if vector.form == "rm":
        return [vector.source(1, width)]
    return _put_in(vector, vector.source(2, width), 0)


@vector_family(r"MOV([LH])P[SD]", r"rm|mr")
def move_half(vector: Vector, half: str) -> Lanes | None:
    low = 64 * (half == "H")
    if vector.form == "rm":
        return _put_in(vector, vector.source(2, 64), low)
    _take_out(vector, BLOCK, low, 64)
    return None


@vector_family(r"MOV(LH|HL)PS")
def move_half_across(vector: Vector, direction: str) -> Lanes:
    lower, upper = bv.split(vector.source(2), 64)
    return _put_in(vector, lower, 64) if direction == "LH" else _put_in(vector, upper, 0)


@vector_family(r"PMOV([SZ])X([BWD])([WDQ])")
def extend(vector: Vector, kind: str, narrow_lane: str, lane: str) -> Lanes:
    narrow, width = LANE_WIDTHS[narrow_lane], LANE_WIDTHS[lane]
    source = vector.source(1, vector.width // width * narrow)
    return [bv.extend(x, width, kind == "S") for x in bv.split(source, narrow)]


@vector_family(r"P?MOVMSK(B|PS|PD)")
def gather_signs(vector: Vector, lane: str) -> None:
    vector.cpu.write(0, bv.join(map(bv.sign_bit, bv.split(vector.source(1), LANE_WIDTHS[lane]))))


@vector_family(r"PINSR([BWDQ])")
def insert_lane(vector: Vector, lane: str) -> Lanes:
    width = LANE_WIDTHS[lane]
    return _put_in(vector, vector.source(2, width), vector.control * width % BLOCK)


@vector_family(r"(?:PEXTR|EXTRACT)([BWDQ]|PS)", r"[rm]ri?")
def extract_lane(vector: Vector, lane: str) -> None:
    width = LANE_WIDTHS[lane]
    _take_out(vector, BLOCK, vector.control * width % BLOCK, width)


@vector_family(r"INSERTPS")
def insert_and_clear_lanes(vector: Vector) -> Lanes:
    control, lanes = vector.control, bv.split(vector.cpu.read(1, BLOCK), 32)
    from_memory = "m" in vector.form
    chosen = vector.source(2, 32) if from_memory else bv.split(vector.source(2), 32)[control >> 6]
    lanes[control >> 4 & 3] = chosen
    return [bv.const(0, 32) if control >> index & 1 else x for index, x in enumerate(lanes)]


@vector_family(r"INSERT[IF]128")
def insert_block(vector: Vector) -> Lanes:
    return _put_in(vector._replace(width=256), vector.source(2), vector.control % 2 * BLOCK)


@vector_family(r"EXTRACT[IF]128", r"[rm]ri?")
def extract_block(vector: Vector) -> None:
    _take_out(vector, 256, vector.control % 2 * BLOCK, BLOCK)
