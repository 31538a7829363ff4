"""The addresses that machine code names, and the tables that the compiler itself lays out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from backend.errors import InputError, UnsupportedError
from backend.mir.model import Function, Symbol
from smt import terms as bv
from smt.machine.constants import bytes_of
from smt.terms import Term
from smt.terms.bounds import bounds

PROVISIONAL_FRAME = 1 << 20
"""Until the frame is laid out, its objects lie this far below the stack pointer, and far apart."""
_GAP = 1 << 16


@dataclass(frozen=True)
class Table:
    """Read-only bytes. `read` takes an offset and a size, and `size` says how many there are."""

    base: Term
    size: Callable[[int], int]
    read: Callable[[Term, int], Term]


def label(block: int) -> int:
    """The address of a block. Only a jump ever looks at it."""
    return 16 * (block + 1)


def look_up(index: Term, entries: list[Term]) -> Term:
    """The entry at an index that is in range."""
    for bit in range((len(entries) - 1).bit_length()):
        pairs = zip(entries[::2], [*entries[1::2], entries[-1]], strict=False)
        entries = [bv.ite(bv.extract(index, bit, 1), odd, even) for even, odd in pairs]
    return entries[0]


class Addresses:
    def __init__(self, function: Function, stack: Term, of_global: Callable[[str], Term]) -> None:
        self.function = function
        self.stack = stack
        self.of_global = of_global
        self.tables: dict[Term, Table] = {}
        """By the unknown in their address."""
        self.label_base = bv.const(0, 64)
        """What the entries of the jump table that was read last are relative to."""
        self._absolute: set[str] = set()

    @cached_property
    def laid_out(self) -> bool:
        """Whether the code reaches its frame through the stack pointer alone."""
        return not any(
            instruction.opcode.startswith("ADJCALLSTACK")
            or any(isinstance(o, Symbol) and "stack." in o.name for o in instruction.operands)
            for instruction in self.function.instructions()
        )

    @cached_property
    def realigned(self) -> bool:
        """Then the offsets of the objects no longer count from the stack pointer on entry."""
        return any(slot.align > 16 for slot in self.function.frame.values()) or any(
            "frame-setup" in each.flags and each.opcode.startswith(("AND", "SRLI"))
            for each in self.function.instructions()
        )

    @cached_property
    def frame(self) -> dict[str, int]:
        """Where each frame object lies, from the stack pointer on entry."""
        offsets, top = {}, -PROVISIONAL_FRAME
        for name, slot in self.function.frame.items():
            if slot.size is None:
                raise UnsupportedError("a stack object of variable size")
            if name.startswith("%fixed") or (self.laid_out and slot.offset is not None):
                offsets[name] = slot.offset or 0
            else:
                top = (top - slot.size - _GAP) & -16
                offsets[name] = top + self.function.target.convention.stack_start
        return offsets

    def of(self, symbol: Symbol) -> Term:
        relocations = self.function.target.relocations
        if unknown := [flag for flag in symbol.flags if flag not in relocations]:
            raise UnsupportedError(f"the relocation {unknown[0]}")
        parts = [part for flag in symbol.flags for part in relocations[flag]]
        if "nothing" in parts:
            return bv.const(0, 64)
        address, name = self._base(symbol.name), symbol.name
        if "got" in parts:
            address, name = self._got_slot(name, address), f"got {name}"
        address += symbol.offset
        if "high" not in parts and "low" not in parts:
            return address
        self._absolute.add(name)
        # The parts are known only to add up. Where the offset is within the symbol's alignment,
        # LLVM pairs its low part with the high part of the symbol itself.
        within = symbol.offset if self._within_alignment(symbol) else 0
        low = bv.var(f"low part of {name}{symbol.offset - within:+}", 64) + within
        return low if "low" in parts else address - low

    def _within_alignment(self, symbol: Symbol) -> bool:
        mask = (1 << symbol.offset.bit_length()) - 1
        return 0 < symbol.offset < 0x800 and not bounds(self._base(symbol.name)).maybe_set & mask

    def _base(self, name: str) -> Term:
        function = self.function
        if name in function.frame:
            address, align = self.stack + self.frame[name], function.frame[name].align
            return address & -align if align > 16 and name.startswith("%stack") else address
        if name in function.constants:
            return self._constant(*function.constants[name])
        if name in function.jump_tables:
            return self._jump_table(name)
        if name[0] == "%":
            raise InputError(f"there is no {name}")
        if name[0] != "@":
            raise UnsupportedError(f"the symbol {name}")
        return self.of_global(name[1:])

    def _table(
        self, name: str, align: int, size: Callable[[int], int], read: Callable[[Term, int], Term]
    ) -> Term:
        unknown = bv.var(f"address of {name}, align {align}", 64)
        self.tables[unknown] = Table(unknown * align, size, read)
        return self.tables[unknown].base

    def _got_slot(self, name: str, address: Term) -> Term:
        def read(offset: Term, size: int) -> Term:
            return bv.trunc(bv.lshr(address, offset * 8), 8 * size)

        return self._table(f"got {name}", 8, lambda _: 8, read)

    def _constant(self, text: str, align: int) -> Term:
        content = [bv.const(byte, 8) for byte in bytes_of(text)]

        def read(offset: Term, size: int) -> Term:
            return bv.concat(*[look_up(offset + at, content) for at in reversed(range(size))])

        return self._table(text, align, lambda _: len(content), read)

    def _jump_table(self, name: str) -> Term:
        """Entries of four bytes are relative to the table, unless its own address is absolute."""

        def read(offset: Term, size: int) -> Term:
            relative = size == 4 and name not in self._absolute and not self._only_indexed(name)
            self.label_base = self._base(name) if relative else bv.const(0, 64)
            entry = bv.trunc(self.jump_table_entry(name, bv.udiv(offset, size)), 8 * size)
            return bv.ite(bv.eq(offset & (size - 1), 0), entry, bv.like(entry, 0))

        return self._table(name, 1, lambda size: size * len(self.function.jump_tables[name]), read)

    def _only_indexed(self, name: str) -> bool:
        """Whether GlobalISel's register for a table serves to find the entry, and nothing else."""
        code = [*self.function.instructions()]
        holders = {
            each.defs()[0].name
            for each in code
            if each.opcode == "G_JUMP_TABLE" and Symbol(name) in each.operands
        }
        return sum(use.name in holders for each in code for use in each.uses()) == 1

    def jump_table_entry(self, name: str, index: Term) -> Term:
        """Zero, which is no block's address, if the index is out of range."""
        entry = bv.const(0, 64)
        for position, block in reversed([*enumerate(self.function.jump_tables[name])]):
            entry = bv.ite(bv.eq(index, position), bv.const(label(block), 64), entry)
        return entry
