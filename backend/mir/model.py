"""Machine IR. Functions and blocks are mutable. Instructions are not, so snapshots share them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from backend.releases import LATEST
from backend.targets import Target


class Register(NamedTuple):
    """`%3`, `$w0` or `$noreg`, as an operand."""

    name: str
    sub: str = ""
    """A subregister index, such as `sub_32`."""
    flags: frozenset[str] = frozenset()
    """Of `def`, `implicit`, `undef`, `dead`, `killed`, `early-clobber` and `renamable`."""
    tied: int | None = None
    """For a use: the position of the def that must be the same register."""

    @property
    def virtual(self) -> bool:
        return self.name[0] == "%"

    @property
    def is_def(self) -> bool:
        return "def" in self.flags

    def marked(self, *flags: str) -> Register:
        return self._replace(flags=self.flags.union(flags))

    def bare(self) -> Register:
        """The same register and subregister, as a plain use."""
        return Register(self.name, self.sub)


NO_REGISTER = Register("$noreg")


@dataclass(frozen=True, slots=True)
class Label:
    """`%bb.3`."""

    number: int


@dataclass(frozen=True, slots=True)
class Symbol:
    """An address: `@global`, `&external`, `%stack.0`, `%fixed-stack.0`, `%const.0`,
    `%jump-table.0` or `<mcsymbol name>`. A global's name has no quotes."""

    name: str
    offset: int = 0
    flags: tuple[str, ...] = ()
    """Target flags, such as `aarch64-page`."""


@dataclass(frozen=True, slots=True)
class Word:
    """Any other operand, as its text: `%subreg.sub_32`, `intpred(eq)`, `i32 7`, `<regmask ...>`."""

    text: str


Operand = Register | int | Label | Symbol | Word


@dataclass(frozen=True, slots=True, eq=False)
class Instruction:
    """Operands are in LLVM's order: explicit defs, explicit uses, then the implicit ones."""

    opcode: str
    operands: tuple[Operand, ...] = ()
    flags: frozenset[str] = frozenset()
    """Such as `nsw` and `frame-setup`."""
    memory: str = ""
    """What follows `::`, such as `(load (s8) from %ir.p)`."""

    def registers(self) -> list[Register]:
        return [o for o in self.operands if isinstance(o, Register) and o.name != "$noreg"]

    def defs(self) -> list[Register]:
        return [register for register in self.registers() if register.is_def]

    def uses(self) -> list[Register]:
        return [register for register in self.registers() if not register.is_def]

    def explicit(self) -> list[Operand]:
        return [
            o for o in self.operands if not isinstance(o, Register) or "implicit" not in o.flags
        ]

    def with_operands(self, operands: Iterable[Operand]) -> Instruction:
        return Instruction(self.opcode, tuple(operands), self.flags, self.memory)

    def with_operand(self, position: int, operand: Operand) -> Instruction:
        before, after = self.operands[:position], self.operands[position + 1 :]
        return self.with_operands((*before, operand, *after))

    def with_registers(self, change: Callable[[Register], Operand]) -> Instruction:
        return self.with_operands(
            [change(o) if isinstance(o, Register) else o for o in self.operands]
        )


@dataclass(eq=False, slots=True)
class Block:
    """Control falls off its end into the next block. A bundle is its header, then its members."""

    number: int
    instructions: list[Instruction] = field(default_factory=list)
    successors: list[int] = field(default_factory=list)
    live_ins: list[str] = field(default_factory=list)
    name: str = ""


@dataclass(frozen=True, slots=True)
class FrameObject:
    size: int | None
    """None for an object of variable size."""
    align: int
    offset: int | None = None
    """From the stack pointer on entry. It means nothing until the frame is laid out, but for a
    fixed object."""
    name: str = ""
    """The `alloca` that it holds, where the text says."""


class PoolConstant(NamedTuple):
    text: str
    align: int


class LowLevelType(NamedTuple):
    """GlobalISel's type of a register. A scalar or a pointer has one lane."""

    lanes: int
    lane_width: int
    text: str

    @property
    def width(self) -> int:
        return self.lanes * self.lane_width


@dataclass(eq=False, slots=True)
class Function:
    name: str
    target: Target
    blocks: list[Block] = field(default_factory=list)
    classes: dict[str, str] = field(default_factory=dict)
    """The class of each virtual register. Under GlobalISel it may be a bank, or `_`."""
    types: dict[str, LowLevelType] = field(default_factory=dict)
    frame: dict[str, FrameObject] = field(default_factory=dict)
    """By symbol: `%stack.0`, `%fixed-stack.0`."""
    constants: dict[str, PoolConstant] = field(default_factory=dict)
    """By symbol: `%const.0`."""
    jump_tables: dict[str, tuple[int, ...]] = field(default_factory=dict)
    properties: set[str] = field(default_factory=set)
    """Such as `IsSSA` and `NoVRegs`."""
    release: int = LATEST
    """The LLVM that wrote it, on which the meaning of a few operands depends."""

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    def new_register(self, register_class: str) -> Register:
        number = len(self.classes)
        while f"%{number}" in self.classes:
            number += 1
        self.classes[f"%{number}"] = register_class
        return Register(f"%{number}")

    def new_frame_object(self, frame_object: FrameObject) -> Symbol:
        name = f"%stack.{sum(symbol.startswith('%stack.') for symbol in self.frame)}"
        self.frame[name] = frame_object
        return Symbol(name)

    def copy(self) -> Function:
        """A copy that later changes to this function do not reach."""
        blocks = [
            Block(b.number, [*b.instructions], [*b.successors], [*b.live_ins], b.name)
            for b in self.blocks
        ]
        return replace(
            self,
            blocks=blocks,
            classes={**self.classes},
            types={**self.types},
            frame={**self.frame},
            constants={**self.constants},
            jump_tables={**self.jump_tables},
            properties={*self.properties},
        )
