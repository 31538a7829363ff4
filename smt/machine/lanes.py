"""Vectors in registers, and the operations on lanes that GlobalISel and AArch64 both have.

A vector is kept as its lanes, the least significant first, so that each is the IR's own term.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, partial

from backend.errors import InputError
from smt import terms as bv
from smt.ir.integers import BINARY
from smt.ir.intrinsics import PURE
from smt.machine.contents import Content
from smt.machine.cpu import Cpu
from smt.terms import Term

Lanes = list[Term]


class _Pieces(Content):
    """So many bits, of which any run is computed when it is read. The rest are zero."""

    __slots__ = ("piece", "width")

    def __init__(self, width: int, piece: Callable[[int, int], Term]) -> None:
        self.width = width
        self.piece = cache(piece)

    def read(self, low: int, width: int) -> Term:
        if low >= self.width:
            return bv.const(0, width)
        return bv.zext(self.piece(low, min(width, self.width - low)), width)


def read_lanes(cpu: Cpu, position: int, width: int, count: int = 0) -> Lanes:
    """The first lanes of a register: by default, all."""
    register = cpu.register(position)
    content, place = cpu.registers.content(register), cpu.registers.place(register)
    indexes = range(count or max(place.width // width, 1))
    return [content.read(place.low + index * width, width) for index in indexes]


def write_lanes(cpu: Cpu, position: int, values: Iterable[Term]) -> None:
    lanes = [*values]
    size = lanes[0].width

    def piece(low: int, width: int) -> Term:
        return bv.extract(
            bv.join(lanes[low // size : -(-(low + width) // size)]), low % size, width
        )

    if len(lanes) == 1:
        cpu.write(position, lanes[0])
    else:
        cpu.registers.replace(cpu.register(position), _Pieces(size * len(lanes), piece))


def write_bitwise(cpu: Cpu, operation: Callable[..., Term], positions: Iterable[int]) -> None:
    """An operation that knows no lanes is done on those that its reader asks for."""
    sources = [cpu.registers.content(cpu.register(position)) for position in positions]

    def piece(low: int, width: int) -> Term:
        return operation(*[source.read(low, width) for source in sources])

    cpu.registers.replace(cpu.register(0), _Pieces(cpu.width(0), piece))


def checked_lane(cpu: Cpu, index: int, count: int) -> int:
    if not 0 <= index < count:
        raise InputError(f"{cpu.instruction.opcode} has no lane {index}")
    return index


def window(cpu: Cpu, start: int) -> Lanes:
    """Operands 1 and 2 end to end, from a byte on, in the widest pieces that this allows."""
    size = cpu.width(0) // 8
    step = checked_lane(cpu, start, size) & -start or size
    both = read_lanes(cpu, 1, 8 * step) + read_lanes(cpu, 2, 8 * step)
    return both[start // step :][: size // step]


def extend(sign: str, lane: Term, width: int) -> Term:
    """`sign` is S or U, as opcodes spell it."""
    return bv.extend(lane, width, sign == "S")


def distance(sign: str, a: Term, b: Term) -> Term:
    return bv.ite((bv.slt if sign == "S" else bv.ult)(a, b), b - a, a - b)


def halved(sign: str, opcode: str, rounding: int, a: Term, b: Term) -> Term:
    exact = BINARY[opcode](extend(sign, a, a.width + 1), extend(sign, b, a.width + 1))
    return bv.extract(exact + rounding, 1, a.width)


def clamped(sign: str, result_sign: str, lane: Term, width: int) -> Term:
    """The nearest value that fits the width."""
    least = -(1 << width - 1) if result_sign == "S" else 0
    if sign == "S":
        lane = PURE["smax"](lane, bv.like(lane, least))
    most = bv.like(lane, least + (1 << width) - 1)
    return bv.trunc(PURE[f"{sign.lower()}min"](lane, most), width)


def blend(mask: Term, then: Term, otherwise: Term) -> Term:
    return mask & then | ~mask & otherwise


def total(lanes: Lanes) -> Term:
    return sum(lanes[1:], lanes[0])


def widened_sums(sign: str, lanes: Lanes, width: int, group: int) -> Lanes:
    """The sum of each `group` neighbours."""
    wide = [extend(sign, lane, width) for lane in lanes]
    return [total(wide[start : start + group]) for start in range(0, len(wide), group)]


def dot_product(signs: str, sums: Lanes, left: Lanes, right: Lanes) -> Lanes:
    """Each sum gains four products of bytes. `signs` has a letter for both sides, or for each."""
    products = [
        extend(signs[0], a, 32) * extend(signs[-1], b, 32) for a, b in zip(left, right, strict=True)
    ]
    return [total([lane, *products[4 * index : 4 * index + 4]]) for index, lane in enumerate(sums)]


def reversed_within(lanes: Lanes, container: int) -> Lanes:
    last = container // lanes[0].width - 1
    return [lanes[index ^ last] for index in range(len(lanes))]


def _alternating(a: Lanes, b: Lanes) -> Lanes:
    return [lane for pair in zip(a, b, strict=True) for lane in pair]


def _zipped(half: int, a: Lanes, b: Lanes) -> Lanes:
    return _alternating(a, b)[half * len(a) :][: len(a)]


PERMUTATIONS: dict[str, Callable[[Lanes, Lanes], Lanes]] = {
    "ZIP1": partial(_zipped, 0),
    "ZIP2": partial(_zipped, 1),
    "UZP1": lambda a, b: (a + b)[::2],
    "UZP2": lambda a, b: (a + b)[1::2],
    "TRN1": lambda a, b: _alternating(a[::2], b[::2]),
    "TRN2": lambda a, b: _alternating(a[1::2], b[1::2]),
}
