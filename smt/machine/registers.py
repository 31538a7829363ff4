"""The register file, and the rules for the bits that an instruction does not name.

A virtual register is as wide as the physical one that could hold it. The part above its class is
hidden state, which LLVM relies on wherever it drops a zero-extension.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from backend.errors import InputError, UnsupportedError
from backend.mir.model import Function, Register
from backend.targets.model import Place, RegisterClass, Target
from smt.machine.contents import ZERO, Choice, Content, Junk, Layer, Moved, Seal, Unknowns, unsealed
from smt.terms import Term

_class_named = cache(Target.register_class)


class Registers:
    def __init__(
        self,
        function: Function,
        unknowns: Unknowns,
        entry: Mapping[str, Content],
        seal: Seal = unsealed,
    ):
        """`entry` has the content of every whole physical register."""
        self.function = function
        self.target = function.target
        self.unknowns = unknowns
        self.entry = entry
        self.seal = seal
        self.written: dict[str, Content] = {}
        self.undefined: dict[str, Content] = {}
        """What the `undef` uses of the current instruction read."""

    def junk(self) -> Content:
        return Junk(self.unknowns.word)

    def place(self, register: Register) -> Place:
        name = register.name
        if name[0] == "$":
            return self.target.place(name)
        if register.sub:
            return Place(self._holder(register), *self.subregister(register.sub))
        if name in self.function.types:
            return Place(name, 0, self.function.types[name].width)
        register_class = self._class(name)
        if register_class and not register_class.members:
            return Place(name, 0, register_class.width)
        if name in self.function.classes:
            raise UnsupportedError(f"the register class {self.function.classes[name]}")
        raise InputError(f"{name} has no register class")

    def members(self, register: Register) -> list[Register]:
        """The registers of a tuple, such as `$q0_q1`. Anything else has none."""
        if not register.virtual:
            names = register.name[1:].split("_")
            return [Register(f"${name}") for name in names] if len(names) > 1 else []
        register_class = None if register.sub else self._class(register.name)
        indexes = register_class.members if register_class else ()
        return [register._replace(sub=index) for index in indexes]

    def _holder(self, register: Register) -> str:
        """Each member of a virtual tuple but the first is a whole register of its own."""
        member = self.target.later_members.get(register.sub)
        return f"{register.name}.{member}" if member else register.name

    def subregister(self, index: str) -> tuple[int, int]:
        if index not in self.target.subregisters:
            raise UnsupportedError(f"the subregister index {index}")
        return self.target.subregisters[index]

    def _class(self, name: str) -> RegisterClass | None:
        return _class_named(self.target, self.function.classes.get(name, ""))

    def whole_width(self, register: Register) -> int:
        """Zero for a register of GlobalISel that has no class yet, and so no hidden bits."""
        if not register.virtual:
            return self.target.place(self.target.place(register.name).whole).width
        register_class = self._class(register.name)
        return register_class.whole_width if register_class else 0

    def whole(self, name: str) -> Content:
        content = self.written.get(name)
        if content is None:
            if name[0] == "$":
                return self.entry[name]
            content = self.written[name] = self.junk()
        return content

    def content(self, register: Register) -> Content:
        """All that a use can see, hidden bits included."""
        name = register.name
        if name[0] == "$":
            # An `undef` use still reads it: x86 widens a byte move that way.
            zero = name in self.target.zero_registers
            return ZERO if zero else self.whole(self.target.place(name).whole)
        name = self._holder(register)
        if "undef" in register.flags and not register.is_def:
            return self.undefined.setdefault(name, self.junk())
        return self.whole(name)

    def read(self, register: Register) -> Term:
        _, low, width = self.place(register)
        return self.content(register).read(low, width)

    def write(self, register: Register, value: Term, *, keep: bool = False) -> None:
        """As a real instruction does: the rest is cleared, unless the width is one that merges."""
        whole, low, _ = self.place(register)
        keep = keep or self._merges(register, value.width)
        self.written[whole] = Layer(self.seal(value), low, self._rest(register) if keep else ZERO)

    def replace(self, register: Register, content: Content) -> None:
        self.written[self.place(register).whole] = content

    def _merges(self, register: Register, width: int) -> bool:
        return width in self.target.merging_widths and self.whole_width(register) == 64

    def _rest(self, register: Register) -> Content:
        if register.virtual and (not register.sub or "undef" in register.flags):
            return self.junk()
        return self.whole(self.place(register).whole)

    def copied(self, target: Register, source: Register) -> Content:
        """The target's content after a COPY, which may become a move or nothing at all."""
        content = self.content(source)
        if self.target.flags_register in (source.name, target.name):
            return content
        into, origin = self.place(target), self.place(source)
        width = min(into.width, origin.width)
        target_width, source_width = self.whole_width(target), self.whole_width(source)
        if width == target_width == source_width:
            return content
        apart = not target.virtual and not source.virtual and into.whole != origin.whole
        if self._merges(target, width):
            rest = self._rest(target)
        elif not target_width or not source_width:
            rest = self.junk()
        else:
            crosses_banks = source_width != target_width
            rest = ZERO if apart or crosses_banks else self.zero_or(content)
        return Moved(content, origin.low, into.low, width, rest)

    def zero_or(self, content: Content) -> Content:
        return Choice(self.junk(), ZERO, content)
