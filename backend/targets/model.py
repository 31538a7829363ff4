"""What describes a target. Physical registers are spelled as in machine IR: `$x0`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from backend.errors import UnsupportedError


class Place(NamedTuple):
    """Some bits of a whole register."""

    whole: str
    low: int
    width: int


class RegisterClass(NamedTuple):
    width: int
    whole_width: int
    """The width of the physical register that could hold it."""
    members: tuple[str, ...] = ()
    """For a tuple of such registers, the subregister index of each."""


@dataclass(frozen=True)
class Convention:
    """The C calling convention, as LLVM implements it on Linux."""

    arguments: tuple[str, ...]
    results: tuple[str, ...]
    callee_saved: tuple[str, ...]
    """Whole registers, or the part of one that is saved."""
    extends_to: int
    """The width to which `signext` and `zeroext` extend."""
    vector_arguments: tuple[str, ...] = ()
    vector_results: tuple[str, ...] = ()
    short_vectors: str = "scalarize"
    """`promote` widens the lanes, `widen` adds lanes, `scalarize` passes each lane alone."""
    result_extensions: Mapping[int, int] = field(default_factory=dict)
    """The widths of results that are extended less far, and how far."""
    stack_extensions: Mapping[int, int] = field(default_factory=dict)
    """The same for arguments on the stack."""
    bool_width: int = 1
    """The width to which an `i1` with no attribute is zero-extended."""
    even_pairs: bool = False
    """A value in two registers starts in an even one."""
    splits_pairs: bool = False
    """A value may have one half in the last register and the other on the stack."""
    indirect_result: str = ""
    """The register of an `sret` argument, if it has one of its own."""
    returns_indirect_result: bool = False
    vector_count: str = ""
    """The register that tells a variadic function how many vector registers hold arguments."""
    link_register: str = ""
    """Where the return address arrives. Without one, it is on top of the stack."""
    red_zone: int = 0
    """The bytes below the stack pointer that an interrupt leaves alone."""

    @property
    def stack_start(self) -> int:
        """The offset of the first stack argument from the stack pointer on entry."""
        return 0 if self.link_register else 8


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    triple: str
    layout: str
    registers: Mapping[str, Place]
    subregisters: Mapping[str, tuple[int, int]]
    """The lowest bit and the width of each subregister index."""
    classes: Mapping[str, RegisterClass]
    """By a pattern for the start of the class's name. The first match counts."""
    convention: Convention
    stack_pointer: str
    flags_register: str = ""
    later_members: Mapping[str, int] = field(default_factory=dict)
    """For a subregister index that lies past the first member of a tuple: in which one."""
    zero_registers: frozenset[str] = frozenset()
    merging_widths: frozenset[int] = frozenset()
    """A write of such a width keeps the rest of a general register. Any other clears it."""
    relocations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What a target flag takes of a symbol: its `got` slot, the `high` or `low` part of the
    address, or `nothing`, where the other instruction of a pair stands for all of it."""

    @cached_property
    def whole_registers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(place.whole for place in self.registers.values()))

    def place(self, register: str) -> Place:
        if register not in self.registers:
            raise UnsupportedError(f"the register {register}")
        return self.registers[register]

    def register_class(self, name: str) -> RegisterClass | None:
        """None for a bank of GlobalISel, and for a class that is not modelled."""
        return next((c for pattern, c in self.classes.items() if re.match(pattern, name)), None)


def family(*names_and_widths: tuple[str, int]) -> dict[str, Place]:
    """A whole register, which comes first, and its low parts."""
    whole = f"${names_and_widths[0][0]}"
    return {f"${name}": Place(whole, 0, width) for name, width in names_and_widths}


def numbered(prefix: str, numbers: range) -> tuple[str, ...]:
    return tuple(f"${prefix}{number}" for number in numbers)
