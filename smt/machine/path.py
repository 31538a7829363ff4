"""The state of the machine at one point of one path, and values under a calling convention."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from backend.targets import Target
from backend.targets.passing import Passing
from smt import terms as bv
from smt.machine.contents import ZERO, Choice, Content, Layer
from smt.machine.frame import Frame
from smt.machine.registers import Registers
from smt.memory.history import Memory, Plane, merged
from smt.terms import Term

RETURN_ADDRESS = "%return-address"
"""A register of our own, for where a return goes."""


class Moment(Protocol):
    """What an observer can look at: in the proof, and in the emulator alike."""

    def bits(self, register: str, low: int, width: int) -> Term: ...

    def stack_bytes(self, address: Term, size: int) -> Term: ...

    def byte(self, address: Term, obj: Term) -> Term:
        """A byte outside the stack."""


@dataclass(slots=True)
class Path:
    target: Target
    entry: Mapping[str, Content]
    written: dict[str, Content]
    frame: Frame
    memory: Memory
    """All but the stack."""
    calls: Term
    """How many unknown functions have been called."""

    def copy(self) -> Path:
        return Path(self.target, self.entry, {**self.written}, self.frame, self.memory, self.calls)

    def merged(self, condition: Term, other: Path, registers: Registers) -> Path:
        written = {}
        for name in self.written | other.written:
            mine, theirs = self.written.get(name), other.written.get(name)
            if mine is None or theirs is None:
                missing = self.entry[name] if name[0] == "$" else registers.junk()
                mine, theirs = mine or missing, theirs or missing
            same = mine is theirs
            written[name] = mine if same else Choice(condition, mine, theirs, registers.seal)
        return Path(
            self.target,
            self.entry,
            written,
            self.frame.merged(condition, other.frame),
            merged(condition, self.memory, other.memory),
            bv.ite(condition, self.calls, other.calls),
        )

    def content(self, whole: str) -> Content:
        return self.written.get(whole) or self.entry[whole]

    def set(self, whole: str, value: Term) -> None:
        self.written[whole] = Layer(value, 0, ZERO)

    def bits(self, register: str, low: int = 0, width: int = 64) -> Term:
        whole = register if register == RETURN_ADDRESS else self.target.place(register).whole
        return self.content(whole).read(low, width)

    def stack_bytes(self, address: Term, size: int) -> Term:
        return self.frame.load(address, size)

    def byte(self, address: Term, obj: Term) -> Term:
        return self.memory.read(Plane.BITS, address, obj)


def fetch(moment: Moment, passing: Passing, stack: Term) -> Term:
    """The bits that the convention promises. `stack` is the address of the first stack argument."""
    parts = [
        moment.bits(register, low, width)
        if register
        else bv.trunc(moment.stack_bytes(stack + offset, -(-width // 8)), width)
        for register, offset, low, width in passing.locations
    ]
    return bv.join(parts)


def extended(value: Term, passing: Passing) -> Term:
    return bv.extend(value, passing.width, passing.signed)


def deliver(path: Path, values: Iterable[tuple[Passing, Term]], stack: Term) -> None:
    """Put values where the convention has them, over the junk that is there."""
    for passing, value in values:
        bits, start = extended(value, passing), 0
        for register, offset, low, width in passing.locations:
            part, start = bv.extract(bits, start, width), start + width
            if register:
                whole = path.target.place(register).whole
                path.written[whole] = Layer(part, low, path.content(whole))
            else:
                slot = path.frame.load(stack + offset, 8)
                path.frame = path.frame.stored(stack + offset, bv.insert(slot, part, 0))
