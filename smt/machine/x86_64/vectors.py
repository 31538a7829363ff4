"""What the SSE and AVX families share. An opcode is `[V]name[Y]form`: V for the AVX encoding, and
Y for 256 bits. Forms differ by release in whether they spell an immediate, which is always last."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.machine.opcodes import family
from smt.machine.x86_64.operands import MEMORY_OPERANDS, address
from smt.terms import Term

LANE_WIDTHS = {"B": 8, "W": 16, "D": 32, "Q": 64, "PS": 32, "PD": 64, "SS": 32, "SD": 64}
BLOCK = 128
"""Most instructions treat each half of a 256-bit register on its own."""

Lanes = Iterable[Term]
"""The least significant comes first."""
VectorSemantics = Callable[..., Lanes | None]


class Vector(NamedTuple):
    """A vector instruction that is being run."""

    cpu: Cpu
    is_avx: bool
    width: int
    form: str

    @property
    def control(self) -> int:
        return self.cpu.imm(-1) & 0xFF

    def address(self, position: int, width: int, *, aligned: bool) -> Term:
        start = address(self.cpu, position)
        if aligned:
            self.cpu.world.fault_if(bv.ne(start & (width // 8 - 1), 0), "misaligns a vector")
        return start

    def source(self, position: int, width: int = 0, *, aligned: bool | None = None) -> Term:
        """The operand that may be in memory. There, SSE needs a whole vector to be aligned."""
        width = width or self.width
        if "m" not in self.form:
            return self.cpu.read(position, width)
        if aligned is None:
            aligned = not self.is_avx and width == BLOCK
        return self.cpu.world.load(self.address(position, width, aligned=aligned), width // 8)

    def pair(self) -> tuple[Term, Term]:
        return self.cpu.read(1, self.width), self.source(2)

    def blocks(self) -> Iterable[tuple[Term, Term]]:
        a, b = self.pair()
        return zip(bv.split(a, BLOCK), bv.split(b, BLOCK), strict=True)

    def stored(self, width: int) -> Term:
        """The register that follows the address of a store."""
        return self.cpu.read(MEMORY_OPERANDS, width)

    def store(self, value: Term, *, aligned: bool = False) -> None:
        self.cpu.world.store(self.address(0, value.width, aligned=aligned), value)


def vector_family(pattern: str, forms: str = r"r[rm]i?|[rm]i") -> Callable[[VectorSemantics], None]:
    """The semantics take a `Vector` and the groups, and give the lanes of the result, if any."""

    def register(semantics: VectorSemantics) -> None:
        @family("x86_64", rf"(V?)(?:{pattern})(Y?)({forms})(?:_REV|_alt)?")
        def run(cpu: Cpu, avx: str, *groups: str) -> None:
            *own, wide, form = groups
            lanes = semantics(Vector(cpu, bool(avx), 256 if wide else BLOCK, form), *own)
            if lanes is not None:
                result = bv.join(lanes)
                # SSE leaves the top half of the 256 bits alone, and AVX clears it.
                cpu.write(0, bv.zext(result, max(result.width, BLOCK)), keep=not avx)

    return register
