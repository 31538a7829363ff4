"""What all snapshots of one function share: the state on entry, the globals and the callees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from backend.mir.model import Instruction
from backend.targets import Target
from smt import terms as bv
from smt.machine.contents import Content, Junk
from smt.machine.frame import Frame, flat_object
from smt.machine.path import Path
from smt.memory.history import Clobber, Memory
from smt.memory.objects import CALL_WIDTH, Known
from smt.terms import Term
from smt.world import World

STACK_BOTTOM = 0x7F00_0000_0000
STACK_DEPTH = 1 << 30
"""A frame may be this deep, and its top lies somewhere in the terabyte above STACK_BOTTOM."""
TRAP = "llvm.trap"


@dataclass(frozen=True)
class Call:
    """A call of an unknown function, or a trap."""

    running: Term
    ordinal: Term
    name: str
    """Empty for an indirect call."""
    callee: Term
    before: Path
    stack: Term
    """The address of its first stack argument."""
    instruction: Instruction


class Exposed(NamedTuple):
    """A stack object that code elsewhere may get to know."""

    address: Term
    size: int
    number: Term


class _EntryRegisters(dict[str, Content]):
    def __missing__(self, name: str) -> Content:
        return self.setdefault(name, Junk(lambda word: entry_unknown(name, word)))


def entry_unknown(register: str, word: int) -> Term:
    return bv.var(f"entry {register} {word}", 64)


class Environment:
    """Knows nothing of the function: every register is an argument, and a callee may do anything.
    The IR tells more: see `smt.machine.proof.source`."""

    stack_arguments = 1 << 12
    """How many bytes of the caller's frame the function may touch."""
    shares_frame = False
    """Whether a pointer that comes from outside may point into the frame."""
    open_ended = False
    """Whether the function returns where its code ends, as many .mir tests are written."""

    def __init__(self, target: Target, world: World) -> None:
        self.target = target
        self.world = world
        self.stack_unknown = bv.var("stack", 36)
        self.stack_slot = bv.zext(self.stack_unknown, 64)
        self.arguments_start = self.stack_slot * 16 + STACK_BOTTOM
        self.stack = self.arguments_start - target.convention.stack_start
        """The stack pointer on entry."""
        self.return_address = entry_unknown(target.convention.link_register or "return address", 0)
        self.probe = bv.var("probe", 64)
        """Any address: two memories are equal if they agree there."""
        self.globals: dict[Term, Known] = {}
        """By the unknown in their address."""
        self._addresses: dict[str, Term] = {}
        self.start = Path(
            target, _EntryRegisters(), {}, Frame(), world.memory, bv.const(0, CALL_WIDTH)
        )
        self.start.set(target.stack_pointer, self.stack)
        if not target.convention.link_register:
            self.start.frame = self.start.frame.stored(self.stack, self.return_address)

    def in_stack(self, address: Term) -> Term:
        depth = self.arguments_start + self.stack_arguments - 1 - address
        return bv.ult(depth, STACK_DEPTH)

    def global_address(self, name: str) -> Term:
        if name not in self._addresses:
            self._addresses[name] = self._place_global(name)
        return self._addresses[name]

    def _place_global(self, name: str) -> Term:
        known = self.world.objects.add(f"@{name}", bv.zext(bv.var(f"@{name} size", 30), 64), 16)
        self.globals[known.slot] = known
        return known.base

    def library_address(self, name: str) -> Term:
        """For a function that the backend names by itself, and whose meaning is not known here."""
        return self.global_address(name)

    def constant_contents(self, known: Known) -> Memory | None:
        """The bytes of a global that never change."""
        return None

    def object_at(self, address: Term) -> Term:
        """The object through which to read an address that names no global."""
        return flat_object()

    def answer(self, call: Call, after: Path, exposed: Sequence[Exposed]) -> None:
        """Do to the path what the callee does. The registers that it may clobber are junk."""
        convention = self.target.convention
        for register in (*convention.results, *convention.vector_results):
            whole = self.target.place(register).whole
            after.written[whole] = Junk(_results(whole, call.ordinal))
        after.memory = Clobber(after.memory, call.ordinal, lambda _: bv.TRUE, lambda obj: obj)


def _results(register: str, ordinal: Term) -> Callable[[int], Term]:
    return lambda word: bv.apply(f"result {register} {word}", 64, ordinal)
