"""What the semantics of an opcode can see and do. An operand is given by its position among the
explicit operands, defs first, or as the name of a physical register: `cpu.read("$eax")`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeVar

from backend.errors import InputError, UnsupportedError
from backend.mir.model import Instruction, Label, LowLevelType, Operand, Register, Symbol, Word
from backend.targets import Target
from smt import terms as bv
from smt.machine.contents import Content, Flags, unsealed
from smt.machine.opcodes import Semantics, decode
from smt.machine.registers import Registers
from smt.terms import Term

T = TypeVar("T")
Lazy = Callable[[], Term]


class Surroundings(Protocol):
    """Memory, symbols and control flow, as one path through the function meets them."""

    def address_of(self, symbol: Symbol) -> Term:
        """With its offset and its target flags applied."""

    def load(self, address: Term, size: int) -> Term:
        """`size` bytes, little-endian."""

    def store(self, address: Term, value: Term) -> None: ...

    def copy(self, to: Term, start: Term, size: Term, *, may_overlap: bool) -> None:
        """As `memmove` does, or else `memcpy`."""

    def fill(self, to: Term, byte: Term, size: Term) -> None:
        """As `memset` does."""

    def fault_if(self, condition: Term, what: str) -> None:
        """The program dies, as it does on an x86 division by zero."""

    def trap(self) -> None:
        """The program stops on purpose. Unlike a fault, this may match the source's `llvm.trap`."""

    def branch(self, condition: Term, block: int) -> None:
        """Where the condition holds, go to the block. Otherwise go on."""

    def jump(self, address: Term) -> None:
        """Go to a computed address, such as the entry of a jump table."""

    def jump_table_entry(self, table: Symbol, index: Term) -> Term:
        """The address of the block that a 64-bit index selects."""

    def call(self, callee: Symbol | Term, *, tail: bool = False) -> None:
        """All of a call, up to its return: arguments, return address, results, clobbers."""

    def tail_call_if(self, condition: Term, callee: Symbol | Term) -> None:
        """Where the condition is false, go on."""

    def leave(self, address: Term | None = None) -> None:
        """Return. With no address: to the one in the link register, or on top of the stack."""


class _Decoded(NamedTuple):
    semantics: Semantics
    groups: tuple[str, ...]
    operands: list[Operand]
    clobbers_flags: bool


@lru_cache(maxsize=1 << 14)
def _decode(instruction: Instruction, target: Target) -> _Decoded:
    clobbers = instruction.opcode not in ("COPY", "KILL", "BUNDLE") and any(
        register.name == target.flags_register for register in instruction.defs()
    )
    return _Decoded(*decode(target.name, instruction.opcode), instruction.explicit(), clobbers)


class Cpu:
    instruction: Instruction
    operands: list[Operand]
    """The explicit ones."""

    def __init__(self, registers: Registers, world: Surroundings, *, strict: bool = False) -> None:
        """With `strict`, an instruction that breaks a promise such as `nsw` gives junk."""
        self.registers = registers
        self.world = world
        self.target = registers.target
        self.strict = strict
        self.broken_promises: list[Term] = []

    def execute(self, instruction: Instruction) -> None:
        semantics, groups, self.operands, clobbers_flags = _decode(instruction, self.target)
        self.instruction = instruction
        registers, flags = self.registers, self.target.flags_register
        registers.undefined.clear()
        before = registers.written.get(flags)
        semantics(self, *groups)
        if clobbers_flags and registers.written.get(flags) is before:
            registers.written[flags] = registers.junk()

    def operand(self, position: int, kind: type[T]) -> T:
        operand = self.operands[position] if position < len(self.operands) else None
        if not isinstance(operand, kind):
            # Operands differ by release, so this is no sign of invalid code.
            raise UnsupportedError(f"{self.instruction.opcode} with such an operand {position}")
        return operand

    def register(self, which: int | str) -> Register:
        return Register(which) if isinstance(which, str) else self.operand(which, Register)

    def imm(self, position: int) -> int:
        return self.operand(position, int)

    def field(self, position: int, bits: int, *, signed: bool = False) -> int:
        """An immediate that must fit its place in the encoding. Few verifiers check that."""
        value, lowest = self.imm(position), -(1 << bits - 1) if signed else 0
        # The offset from a frame object is made to fit when the frame is laid out.
        pending = any(isinstance(each, Symbol) and "stack." in each.name for each in self.operands)
        if not pending and not 0 <= value - lowest < 1 << bits:
            raise InputError(f"{self.instruction.opcode} cannot encode {value}")
        return value

    def word(self, position: int) -> str:
        return self.operand(position, Word).text

    def width(self, which: int | str) -> int:
        return self.registers.place(self.register(which)).width

    def type(self, position: int) -> LowLevelType:
        """GlobalISel's type of a register. One that has only a class is a scalar."""
        known = self.registers.function.types.get(self.register(position).name)
        return known or LowLevelType(1, self.width(position), f"s{self.width(position)}")

    def read(self, which: int | str, width: int = 0) -> Term:
        """A register, at its own width unless one is given, which may reach into hidden bits.

        An immediate, the address of a symbol, and `$noreg` as zero, are 64 bits wide by default.
        """
        operand = Register(which) if isinstance(which, str) else self.operand(which, object)
        if isinstance(operand, int):
            return bv.const(operand, width or 64)
        if isinstance(operand, Symbol):
            return bv.trunc(self.world.address_of(operand), width or 64)
        register = operand if isinstance(operand, Register) else self.register(which)
        if register.name == "$noreg":
            return bv.const(0, width or 64)
        _, low, own_width = self.registers.place(register)
        content = self.registers.content(register)
        if 0 < width < own_width and self.registers.seal is not unsealed:
            return bv.trunc(content.read(low, own_width), width)  # Only the whole is sealed.
        return content.read(low, width or own_width)

    def write(self, which: int | str, value: Term, *, keep: bool = False) -> None:
        """Write as a real instruction does: the rest of the whole register becomes zero, but for
        x86's 8 and 16 bits. `keep` leaves the rest alone. Read every input before this."""
        register = self.register(which)
        if not keep:
            value = bv.zext(value, max(value.width, self.width(which)))
        self.registers.write(register, value, keep=keep)

    def junk(self, width: int) -> Term:
        """Any value: the proof must hold for all."""
        return self.registers.unknowns.new(width)

    @property
    def flags(self) -> Content:
        """The flags as they are now: `cpu.flags.flag("z")`. Setting them does not change this."""
        return self.registers.whole(self.target.flags_register)

    @flags.setter
    def flags(self, content: Content) -> None:
        self.registers.written[self.target.flags_register] = content

    def set_flags(self, **given: Lazy) -> None:
        """See `Flags`. If an instruction defines the flags and sets none, all become junk."""
        self.flags = Flags(given, self.registers.junk())

    def branch(self, position: int, condition: Term = bv.TRUE) -> None:
        self.world.branch(condition, self.operand(position, Label).number)

    def callee(self, position: int) -> Symbol | Term:
        operand = self.operand(position, object)
        return operand if isinstance(operand, Symbol) else self.read(position)

    def promising(self, result: Term, **broken: Lazy) -> Term:
        """The result of an instruction, given when each flag that it may carry would be false.

        Such a flag makes no poison here. It matters only in the search for the pass that set it.
        """
        flags = self.instruction.flags
        return self.asserting(result, lambda: bv.any_of(broken[f]() for f in broken if f in flags))

    def asserting(self, result: Term, broken: Lazy) -> Term:
        """The same, for a promise that the opcode itself makes."""
        if not self.strict:
            return result
        lie = broken()
        self.broken_promises.append(lie)
        return result if lie is bv.FALSE else bv.ite(lie, self.junk(result.width), result)

    def wrapping(self, operation: str, a: Term, b: Term) -> Term:
        """`add`, `sub` or `mul`, for an instruction that may carry `nsw` and `nuw`."""
        return self.promising(
            getattr(operator, operation)(a, b),
            nsw=lambda: bv.overflows(f"s{operation}", a, b),
            nuw=lambda: bv.overflows(f"u{operation}", a, b),
        )
