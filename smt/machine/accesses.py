"""Sends each load and store to the stack, a table, or the rest of memory, by its address's form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from backend.errors import UnsupportedError
from backend.mir.model import Symbol
from smt import terms as bv
from smt.machine.addresses import PROVISIONAL_FRAME, Addresses, Table
from smt.machine.environment import STACK_DEPTH, Environment, Exposed
from smt.machine.frame import Frame, flat_object, read_bytes
from smt.machine.path import Path
from smt.memory.history import Memory, merged
from smt.memory.objects import Known
from smt.memory.writes import Copy, Source, Store
from smt.terms import Term
from smt.terms.linear import linear
from smt.values import Scalar

STACK = "stack"
Region = Table | Known | str | None
"""None is any memory but the stack."""

SMALL_FRAME = 256
"""In a larger one, LLVM may reach one object from another before it lays them out."""


@dataclass(frozen=True)
class Access:
    """One that leaves the stack."""

    running: Term
    address: Term
    size: Term
    writes: bool
    notes: str = ""
    """What else is known of it, in the words of a memory operand: `volatile`, `invariant`..."""


class Fault(NamedTuple):
    condition: Term
    what: str


class _Case(NamedTuple):
    condition: Term
    address: Term
    region: Region


class Accesses:
    """`running` is the condition under which an access happens."""

    def __init__(
        self, environment: Environment, addresses: Addresses, exposed: Sequence[Exposed]
    ) -> None:
        self.exposed = exposed
        self.environment = environment
        self.addresses = addresses
        self.outside: list[Access] = []
        self.faults: list[Fault] = []
        self.loaded: list[Term] = []
        self.notes = ""
        """Those of the current instruction."""
        self.told_apart = False
        """Whether it took a comparison to tell some address from those of the stack."""
        self._mentions: dict[Term, frozenset[Term]] = {}

    def load(self, path: Path, running: Term, address: Term, size: int) -> Term:
        value = None
        for case in self._cases(address):
            self._note(path, running, case, bv.const(size, 64), writes=False)
            found = self._read(path, case, size)
            value = found if value is None else bv.ite(case.condition, found, value)
        assert value
        self.loaded.append(value)
        return value

    def store(
        self, path: Path, running: Term, address: Term, value: Term, repeat: Term | None = None
    ) -> None:
        """With `repeat`, so many copies of one byte."""
        for case in self._cases(address):
            self._note(path, running, case, repeat or bv.const(value.width // 8, 64), writes=True)
            memory, obj = self._memory(path, case)
            guard = running & case.condition
            written = Store(memory, guard, case.address, obj, Scalar(value), repeat=repeat)
            self._replace(path, case, written)

    def copy(
        self, path: Path, running: Term, to: Term, start: Term, size: Term, *, may_overlap: bool
    ) -> None:
        before, running = path.copy(), running & bv.ne(size, 0)
        for origin in self._cases(start):
            self._note(path, running, origin, size, writes=False)
            if isinstance(origin.region, Table):
                raise UnsupportedError("a block copy from the constant pool")
            memory, obj = self._memory(before, origin)
            source = Source(memory, origin.address, obj)
            for case in self._cases(to):
                case = case._replace(condition=case.condition & origin.condition)
                self._note(path, running, case, size, writes=True)
                if not may_overlap and _may_meet(origin.region, case.region):
                    gap = case.address - origin.address
                    apart = bv.eq(gap, 0) | bv.ule(size, gap) & bv.ule(size, -gap)
                    self._fault(running & case.condition & ~apart, "overlaps in a memcpy")
                memory, obj = self._memory(path, case)
                self._replace(path, case, Copy(memory, running, case.address, obj, size, source))

    def _read(self, path: Path, case: _Case, size: int) -> Term:
        if isinstance(case.region, Table):
            return case.region.read(case.address - case.region.base, size)
        # A spill is read as a register is, and an `alloca` as in the IR, to get the same terms.
        allocas = (bv.ult(case.address - each.address, each.size) for each in self.exposed)
        if case.region is STACK and bv.TRUE not in allocas:
            return path.frame.load(case.address, size)
        memory, obj = self._memory(path, case)
        whole = memory.stored_at(case.address, obj, size)
        return whole.bits if whole else read_bytes(memory, case.address, obj, size)

    def _memory(self, path: Path, case: _Case) -> tuple[Memory, Term]:
        if case.region is STACK:
            return path.frame.history, flat_object()
        if isinstance(case.region, Known):
            constant = self.environment.constant_contents(case.region)
            return constant or path.memory, case.region.number
        return path.memory, self.environment.object_at(case.address)

    def _replace(self, path: Path, case: _Case, written: Memory) -> None:
        if case.region is STACK:
            path.frame = Frame(_where(case.condition, written, path.frame.history))
        elif not _is_constant(case.region):
            path.memory = _where(case.condition, written, path.memory)

    def _note(self, path: Path, running: Term, case: _Case, size: Term, *, writes: bool) -> None:
        running, region = running & case.condition, case.region
        if writes and _is_constant(region):
            self._fault(running & bv.ne(size, 0), "writes to a constant")
        elif isinstance(region, Table):
            inside = within(case.address, size, region.base, region.size(size.data))
            self._fault(running & ~inside, "reads past the end of a table")
        elif region is STACK:
            self._note_stack(path, running, case.address, size)
        else:
            self.outside.append(Access(running, case.address, size, writes, self.notes))

    def _note_stack(self, path: Path, running: Term, address: Term, size: Term) -> None:
        environment, target, addresses = self.environment, self.environment.target, self.addresses
        top, offset = (
            environment.arguments_start + environment.stack_arguments,
            address - environment.stack,
        )
        if addresses.laid_out:
            bottom = path.bits(target.stack_pointer) - target.convention.red_zone
            inside = within(address, size, bottom, top - bottom)
        elif offset.op == "const":
            self._refuse_shared_bases(bv.signed(offset.data, 64))
            inside = within(address, size, top - STACK_DEPTH, STACK_DEPTH)
        else:
            slots = addresses.function.frame.items()
            inside = bv.any_of(
                within(address, size, addresses.of(Symbol(name)), slot.size or 0)
                for name, slot in slots
            )
        self._fault(running & bv.ne(size, 0) & ~inside, "touches the stack outside its own frame")

    def _refuse_shared_bases(self, at: int) -> None:
        slots = self.addresses.function.frame
        if at < -PROVISIONAL_FRAME and sum(s.size or 0 for s in slots.values()) > SMALL_FRAME:
            starts = self.addresses.frame
            if not any(0 <= at - starts[name] < (slots[name].size or 0) for name in slots):
                raise UnsupportedError("a base register that several stack objects share")

    def _fault(self, condition: Term, what: str) -> None:
        if condition is not bv.FALSE:
            self.faults.append(Fault(condition, what))

    def _cases(self, address: Term, condition: Term = bv.TRUE) -> Iterator[_Case]:
        """They exclude each other, and leave nothing out."""
        environment, atoms = self.environment, linear([(address, 1)])[0]
        for atom, factor in atoms.items():
            region = self.addresses.tables.get(atom) or environment.globals.get(atom)
            if atom is environment.stack_slot and factor == 16:
                yield _Case(condition, address, STACK)
                return
            if region and region.base is atom * factor:
                yield _Case(condition, address, region)
                return
        for atom, factor in atoms.items():
            if atom.op == "ite" and self._bases_in(atom):
                test, *arms = atom.args
                for arm, when in zip(arms, (test, ~test), strict=True):
                    yield from self._cases(address + (arm - atom) * factor, condition & when)
                return
        bases = self._bases_in(address)
        if bases - {environment.stack_unknown}:
            raise UnsupportedError("a computed address of a constant")
        if bases or environment.shares_frame:
            self.told_apart = True
            yield _Case(condition & environment.in_stack(address), address, STACK)
            condition &= ~environment.in_stack(address)
        yield _Case(condition, address, None)

    def _bases_in(self, term: Term) -> frozenset[Term]:
        """The addresses of the stack and of constants that flow into a value."""
        found = self._mentions.get(term)
        if found is None:
            known = self.environment.globals.get(term)
            constant = known and self.environment.constant_contents(known)
            if constant or term is self.environment.stack_unknown or term in self.addresses.tables:
                found = frozenset([term])
            elif term.op == "apply" or term.width == 1:
                found = frozenset()
            else:
                found = frozenset().union(*[self._bases_in(arg) for arg in term.args])
            self._mentions[term] = found
        return found


def within(address: Term, size: Term, start: Term, length: Term | int) -> Term:
    """Whether some bytes, of which there is at least one, lie among others."""
    offset, length = address - start, bv.like(start, length)
    return bv.ult(offset, length) & bv.ule(size, length - offset)


def _is_constant(region: Region) -> bool:
    return isinstance(region, Table) or (isinstance(region, Known) and region.readonly)


def _may_meet(read: Region, written: Region) -> bool:
    if read is None or written is None:
        return STACK not in (read, written) and not _is_constant(read)
    return read is written


def _where(condition: Term, then: Memory, otherwise: Memory) -> Memory:
    return then if condition is bv.TRUE else merged(condition, then, otherwise)
