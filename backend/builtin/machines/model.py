"""What the target-independent passes ask of a target."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from backend.builtin.context import Context
from backend.builtin.costs import Costs
from backend.mir.model import Function, Instruction, Operand, Register, Symbol
from backend.targets import Target

if TYPE_CHECKING:
    from backend.builtin.machines.selector import Selector

_DEF = frozenset({"def"})
_UNDEF_DEF = frozenset({"def", "undef"})
REGISTER_KINDS = {8: "b", 16: "h", 32: "w", 64: "x"}


class Opcode(NamedTuple):
    signature: str
    """A letter for each explicit operand. `b`, `h`, `w`, `x`: a general register of 8 to 64 bits.
    `d`: a vector register. `i`: an immediate. `l`: a label. `a`: a base, which may be a stack
    slot. `n`: an index, which may be absent. A closing `*` allows any more."""
    syntax: str = ""
    """The assembly, with `{2}` or `{2:style}` for an operand. A pseudo has none."""
    implicit: tuple[Register, ...] = ()
    tied: bool = False
    """The first input is in the register of the result."""
    ends_block: bool = False
    returns: bool = False


GENERIC = {
    "COPY": Opcode("*"),
    "PHI": Opcode("*"),
    "IMPLICIT_DEF": Opcode("*"),
    "EXTRACT_SUBREG": Opcode("*"),
    "INSERT_SUBREG": Opcode("*", tied=True),
    "SUBREG_TO_REG": Opcode("*"),
}


def reads(*names: str) -> tuple[Register, ...]:
    return tuple(Register(name, "", frozenset({"implicit"})) for name in names)


def writes(*names: str) -> tuple[Register, ...]:
    return tuple(register.marked("def") for register in reads(*names))


def as_def(register: Register, *, undef: bool = False) -> Register:
    return Register(register.name, register.sub, _UNDEF_DEF if undef else _DEF)


def copy(destination: Register, source: Register, *, undef: bool = False) -> Instruction:
    return Instruction("COPY", (as_def(destination, undef=undef), source))


def register_at(instruction: Instruction, position: int) -> Register:
    operand = instruction.operands[position]
    assert isinstance(operand, Register)
    return operand


def is_identity(instruction: Instruction) -> bool:
    """Whether it copies a register to itself."""
    is_copy = instruction.opcode == "COPY"
    return is_copy and register_at(instruction, 0)[:2] == register_at(instruction, 1)[:2]


class Machine(ABC):
    target: ClassVar[Target]
    costs: ClassVar[Costs]
    selector: ClassVar[type[Selector]]
    opcodes: ClassVar[Mapping[str, Opcode]]
    classes: ClassVar[Mapping[int, str]]
    """The class of the general registers of each width."""
    subregisters: ClassVar[Mapping[int, str]]
    """The index of the low part of each width."""
    allocation_order: ClassVar[tuple[str, ...]]
    fewest_registers: ClassVar[int] = 3
    """Enough for the operands of any one instruction."""
    largest_frame: ClassVar[int]
    """As far as the offset of every spill reaches."""
    vector_class: ClassVar[str] = ""
    """Of the 64-bit vectors for a dot product, where the target has one."""
    vector_order: ClassVar[tuple[str, ...]] = ()
    directives: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        self._widths = {
            **{name: place.width for name, place in self.target.registers.items()},
            **{name: width for width, name in self.classes.items()},
            **{name: width for width, name in self.subregisters.items()},
            self.vector_class: 64,
        }
        self._parts = {
            (place.whole, place.width): name
            for name, place in self.target.registers.items()
            if place.low == 0
        }

    def width(self, register: Register, function: Function) -> int:
        """How many bits the operand names."""
        return self._widths[register.sub or function.classes.get(register.name, register.name)]

    def part(self, whole: str, width: int) -> Register:
        return Register(self._parts[whole, width])

    def is_vector(self, register: Register, function: Function) -> bool:
        if register.virtual:
            return function.classes[register.name] == self.vector_class
        return self.target.registers[register.name].whole in self.vector_order

    def build(self, opcode: str, result: Register | None, *inputs: Operand) -> Instruction:
        """The instruction, with the ties and the implicit operands of its opcode."""
        form = self.opcodes[opcode]
        if form.tied:
            first, *rest = inputs
            assert isinstance(first, Register)
            inputs = (Register(first.name, first.sub, first.flags, 0), *rest)
        defs = () if result is None else (result if result.flags else as_def(result),)
        return Instruction(opcode, (*defs, *inputs, *form.implicit))

    @abstractmethod
    def zeroing_move(self, result: Register, source: Register) -> Instruction:
        """The 32-bit move that is no copy, because it clears the upper half."""

    @abstractmethod
    def zeroing_move_source(self, instruction: Instruction) -> Register | None: ...

    @abstractmethod
    def insert_low_half(
        self, function: Function, result: Register, rest: Register, low: Register
    ) -> list[Instruction]:
        """Replace 32 bits and keep the other 32, which a move would clear."""

    @abstractmethod
    def cheap_form(self, instruction: Instruction, context: Context) -> Instruction | None:
        """The instruction to repeat, if it has no effect and costs no more than a move."""

    @abstractmethod
    def spill(self, source: Register, slot: Symbol, width: int) -> Instruction: ...

    @abstractmethod
    def reload(self, result: Register, slot: Symbol, width: int) -> Instruction: ...

    @abstractmethod
    def at_stack_offset(self, access: Instruction, offset: int) -> Instruction:
        """A spill or a reload, with the stack pointer and an offset in place of its slot."""

    @abstractmethod
    def move_stack_pointer(self, distance: int) -> list[Instruction]: ...

    @abstractmethod
    def expand(self, pseudo: Instruction, function: Function) -> list[Instruction]:
        """Real instructions for one whose opcode has no syntax."""

    @abstractmethod
    def spell(self, operands: Sequence[Operand], style: str) -> str:
        """The assembly of the first of these operands. A style may read further ones."""
