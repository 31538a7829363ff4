"""Instructions that rearrange the lanes of vectors."""

from itertools import chain, cycle

from smt import terms as bv
from smt.machine.x86_64.vectors import BLOCK, LANE_WIDTHS, Lanes, Vector, vector_family
from smt.terms import Term


def _fields(control: int, size: int) -> list[int]:
    return [control >> low & ((1 << size) - 1) for low in range(0, 8, size)]


def _pick(lanes: list[Term], index: Term) -> Term:
    """The lane that the low bits of the index select."""
    if len(lanes) == 1:
        return lanes[0]
    if index.op == "const":
        return lanes[int(index.data) % len(lanes)]
    half = len(lanes) // 2
    is_upper = bv.extract(index, half.bit_length() - 1, 1)
    return bv.ite(is_upper, _pick(lanes[half:], index), _pick(lanes[:half], index))


def _select(vector: Vector, a: Term, b: Term, width: int) -> Lanes:
    """In each block, the control picks the lower lanes from `a` and the upper ones from `b`."""
    count = BLOCK // width
    picks = cycle(_fields(vector.control, count // 2))
    for block in range(0, vector.width, BLOCK):
        for lane in range(count):
            yield bv.extract(a if lane < count // 2 else b, block + next(picks) * width, width)


@vector_family(r"PUNPCK([LH])(BW|WD|DQ|QDQ)|UNPCK([LH])(P[SD])")
def interleave(vector: Vector, half: str, sizes: str, float_half: str, float_lane: str) -> Lanes:
    width, low = LANE_WIDTHS[float_lane or sizes[0]], 64 * ("H" in (half, float_half))
    for block in vector.blocks():
        halves = [bv.split(bv.extract(source, low, 64), width) for source in block]
        yield from chain(*zip(*halves, strict=True))


@vector_family(r"SHUF(P[SD])")
def shuffle_two(vector: Vector, lane: str) -> Lanes:
    return _select(vector, *vector.pair(), LANE_WIDTHS[lane])


@vector_family(r"(?:PSHUF|PERMIL)(D|PS|PD)", r"[rm]i")
def shuffle(vector: Vector, lane: str) -> Lanes:
    source = vector.source(1)
    return _select(vector, source, source, LANE_WIDTHS[lane])


@vector_family(r"PSHUF([LH])W")
def shuffle_half(vector: Vector, half: str) -> Lanes:
    for index, part in enumerate(bv.split(vector.source(1), 64)):
        words = bv.split(part, 16)
        is_shuffled = "LH"[index % 2] == half
        yield from [words[pick] for pick in _fields(vector.control, 2)] if is_shuffled else words


@vector_family(r"PSHUFB")
def shuffle_bytes(vector: Vector) -> Lanes:
    for source, indexes in vector.blocks():
        table = bv.split(source, 8)
        for index in bv.split(indexes, 8):
            yield bv.ite(bv.sign_bit(index), bv.const(0, 8), _pick(table, index))


@vector_family(r"PERMIL(P[SD])", r"r[rm]")
def permute_in_blocks(vector: Vector, lane: str) -> Lanes:
    width = LANE_WIDTHS[lane]
    for source, indexes in vector.blocks():
        for index in bv.split(indexes, width):
            yield _pick(bv.split(source, width), bv.lshr(index, 1) if lane == "PD" else index)


@vector_family(r"PERM(?:D|PS)")
def permute(vector: Vector) -> Lanes:
    indexes, table = (bv.split(source, 32) for source in vector.pair())
    return [_pick(table, index) for index in indexes]


@vector_family(r"PERM(?:Q|PD)")
def permute_quadwords(vector: Vector) -> Lanes:
    table = bv.split(vector.source(1), 64)
    return [table[pick] for pick in _fields(vector.control, 2)]


@vector_family(r"PERM2[IF]128")
def permute_blocks(vector: Vector) -> Lanes:
    a, b = vector._replace(width=256).pair()
    table = bv.split(bv.concat(b, a), BLOCK)
    picks = _fields(vector.control, 4)
    return [bv.const(0, BLOCK) if pick & 8 else table[pick & 3] for pick in picks]


def _byte_window(value: Term, start: int) -> Term:
    """16 bytes from `start` on, with zeros beyond both ends of the value."""
    inside, zero = bv.split(value, 8), bv.const(0, 8)
    return bv.join(inside[at] if 0 <= at < len(inside) else zero for at in range(start, start + 16))


@vector_family(r"PALIGNR")
def align(vector: Vector) -> Lanes:
    return [_byte_window(bv.concat(*block), vector.control) for block in vector.blocks()]


@vector_family(r"PS([LR])LDQ")
def shift_bytes(vector: Vector, direction: str) -> Lanes:
    start = vector.control if direction == "R" else -vector.control
    return [_byte_window(block, start) for block in bv.split(vector.source(1), BLOCK)]


@vector_family(r"P?BLEND(W|D|PS|PD)")
def blend(vector: Vector, lane: str) -> Lanes:
    a, b = (bv.split(source, LANE_WIDTHS[lane]) for source in vector.pair())
    return [(b if vector.control >> index % 8 & 1 else a)[index] for index in range(len(a))]


@vector_family(r"P?BLENDV(B|PS|PD)", r"r[rm][r0]?")
def blend_by_signs(vector: Vector, lane: str) -> Lanes:
    signs = vector.cpu.read(-1 if vector.is_avx else "$xmm0", vector.width)
    a, b, masks = (bv.split(source, LANE_WIDTHS[lane]) for source in (*vector.pair(), signs))
    return map(bv.ite, map(bv.sign_bit, masks), b, a)


@vector_family(r"P?BROADCAST(B|W|D|Q|SS|SD)")
def broadcast(vector: Vector, lane: str) -> Lanes:
    return [vector.source(1, LANE_WIDTHS[lane])] * (vector.width // LANE_WIDTHS[lane])


@vector_family(r"BROADCAST[IF]128", r"rm|")
def broadcast_block(vector: Vector) -> Lanes:
    return [vector._replace(form="rm").source(1)] * 2


@vector_family(r"MOV(D|SL|SH)DUP")
def duplicate(vector: Vector, kind: str) -> Lanes:
    if kind == "D" and vector.width == BLOCK:
        return [vector.source(1, 64)] * 2
    lanes = bv.split(vector.source(1), 64 if kind == "D" else 32)
    return [lanes[index & ~1 | (kind == "SH")] for index in range(len(lanes))]
