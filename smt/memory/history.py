"""The contents of memory, as the history of what was written. A read walks back through it.

External objects share one flat address space, which machine code uses too. A local object's bytes
are its own, wherever it lies.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from enum import Enum

from smt import terms as bv
from smt.memory import origin
from smt.terms import Term
from smt.values import Scalar

VERSION_WIDTH = 32


class Plane(Enum):
    """What a byte holds. Each is read by itself, since most reads need only some."""

    BITS = "memory"
    POISON = "memory poison"
    UNDEF = "memory undef"
    ORIGIN = "memory origin"


class Memory:
    """Memory on entry: external bytes are arbitrary but never `undef`, local ones are `undef`."""

    may_hold_undef = False

    def __init__(self) -> None:
        self._version: Term | None = None
        self._bytes: dict[tuple[Plane, Term, Term], Term] = {}

    def read(self, plane: Plane, address: Term, obj: Term) -> Term:
        """One plane of the byte at this address, reached through this object."""
        if plane is Plane.UNDEF and not self.may_hold_undef and origin.is_local(obj) is bv.FALSE:
            return bv.FALSE
        key = (plane, address, obj)
        byte = self._bytes.get(key)
        if byte is None:
            byte = self._bytes[key] = self._read(plane, address, obj)
        return byte

    def stored_at(self, address: Term, obj: Term, size: int) -> Scalar | None:
        """What the last store to exactly these bytes put there, if that is plain to see."""
        return None

    def version(self) -> Term:
        """A term that is the same for two histories only if they hold the same bytes."""
        self._version = self._version or self._identify()
        return self._version

    def relinked(self, **links: Memory) -> Memory:
        """The same step, after another past."""
        if all(getattr(self, name) is link for name, link in links.items()):
            return self
        twin = copy(self)
        vars(twin).update(links, _bytes={}, _version=None)
        return twin

    def _identify(self) -> Term:
        return bv.const(0, VERSION_WIDTH)

    def _read(self, plane: Plane, address: Term, obj: Term) -> Term:
        local = origin.is_local(obj)
        if plane is Plane.UNDEF:
            return local
        byte = _arbitrary(plane, address)
        if plane is Plane.ORIGIN:
            byte = origin.of_object(bv.trunc(byte, origin.EXTERNAL_WIDTH))
        return bv.ite(local, bv.const(0, byte.width), byte)


def _arbitrary(plane: Plane, *place: Term) -> Term:
    width = {Plane.BITS: 8, Plane.ORIGIN: origin.OBJECT_WIDTH}.get(plane, 1)
    return bv.apply(plane.value if len(place) == 1 else f"call {plane.value}", width, *place)


class Text(Memory):
    """The bytes of a constant string."""

    def __init__(self, address: Term, data: bytes) -> None:
        super().__init__()
        self.address = address
        self.data = data

    def _read(self, plane: Plane, address: Term, obj: Term) -> Term:
        if plane is not Plane.BITS:
            return origin.nothing() if plane is Plane.ORIGIN else bv.FALSE
        offset = address - self.address
        if offset.op == "const" and offset.data < len(self.data):
            return bv.const(self.data[offset.data], 8)
        byte = _arbitrary(plane, address)
        for index, value in enumerate(self.data):
            byte = bv.ite(bv.eq(offset, index), bv.const(value, 8), byte)
        return byte


class Write(Memory):
    """Memory after `size` bytes were written. `guard` is the path condition of the write."""

    tag: object = None
    """What type-based alias analysis knows of it."""

    def __init__(self, previous: Memory, guard: Term, address: Term, obj: Term, size: Term) -> None:
        super().__init__()
        self.previous = previous
        self.guard = guard
        self.address = address
        self.obj = obj
        self.size = size
        self.may_hold_undef = previous.may_hold_undef

    def shares_object(self, obj: Term) -> Term:
        """Whether equal addresses, in this write and in that object, are the same byte."""
        if self.obj.op == obj.op == "const":
            return bv.eq(self.obj, obj)
        return ~(origin.is_local(obj) | origin.is_local(self.obj)) | bv.eq(self.obj, obj)

    def stored_at(self, address: Term, obj: Term, size: int) -> Scalar | None:
        offset = address - self.address
        if self.shares_object(obj) is not bv.FALSE and (
            bv.ult(offset, self.size) is not bv.FALSE or bv.ult(-offset, size) is not bv.FALSE
        ):
            return None
        return self.previous.stored_at(address, obj, size)

    def _identify(self) -> Term:
        parts = (self.previous.version(), self.address, self.obj, self.size, *self._contents())
        name = f"{type(self).__name__} {[part.width for part in parts]}"
        return bv.apply(name, VERSION_WIDTH, *parts)

    def _read(self, plane: Plane, address: Term, obj: Term) -> Term:
        hit = self.shares_object(obj)
        if hit is not bv.FALSE:
            offset = address - self.address
            hit &= bv.ult(offset, self.size)
        if hit is bv.FALSE:
            return self.previous.read(plane, address, obj)
        byte = self._byte(plane, offset)
        return (
            byte if hit is bv.TRUE else bv.ite(hit, byte, self.previous.read(plane, address, obj))
        )

    def _byte(self, plane: Plane, offset: Term) -> Term:
        raise NotImplementedError

    def _contents(self) -> tuple[Term, ...]:
        raise NotImplementedError


class Clobber(Memory):
    """Memory after the call with this ordinal, which rewrote the objects that it `affects`.

    `reachable` turns any object's number into the origin of a pointer that the callee can have.
    """

    def __init__(
        self,
        previous: Memory,
        ordinal: Term,
        affects: Callable[[Term], Term],
        reachable: Callable[[Term], Term],
    ) -> None:
        super().__init__()
        self.previous = previous
        self.ordinal = ordinal
        self.affects = affects
        self.reachable = reachable
        self.may_hold_undef = previous.may_hold_undef

    def stored_at(self, address: Term, obj: Term, size: int) -> Scalar | None:
        untouched = self.affects(obj) is bv.FALSE
        return self.previous.stored_at(address, obj, size) if untouched else None

    def _identify(self) -> Term:
        anything = bv.var("any object", origin.OBJECT_WIDTH)
        effect = self.affects(anything), origin.object_of(self.reachable(anything))
        return bv.apply("Clobber", VERSION_WIDTH, self.previous.version(), self.ordinal, *effect)

    def _read(self, plane: Plane, address: Term, obj: Term) -> Term:
        hit = self.affects(obj)
        if hit is bv.FALSE:
            return self.previous.read(plane, address, obj)
        byte = bv.FALSE if plane is Plane.UNDEF else _arbitrary(plane, self.ordinal, address)
        if plane is Plane.ORIGIN:
            byte = bv.zext(self.reachable(byte), origin.WIDTH)
        return (
            byte if hit is bv.TRUE else bv.ite(hit, byte, self.previous.read(plane, address, obj))
        )


class Merge(Memory):
    def __init__(self, condition: Term, then: Memory, otherwise: Memory) -> None:
        super().__init__()
        self.condition = condition
        self.then = then
        self.otherwise = otherwise
        self.may_hold_undef = then.may_hold_undef or otherwise.may_hold_undef

    def _identify(self) -> Term:
        return bv.ite(self.condition, self.then.version(), self.otherwise.version())

    def _read(self, plane: Plane, address: Term, obj: Term) -> Term:
        then, otherwise = self.then, self.otherwise
        return bv.ite(
            self.condition, then.read(plane, address, obj), otherwise.read(plane, address, obj)
        )


def merged(condition: Term, then: Memory, otherwise: Memory) -> Memory:
    return then if then is otherwise else Merge(condition, then, otherwise)


def writes_in(*memories: Memory) -> Iterator[Write]:
    """Each write in these histories, once."""
    pending, visited = [*memories], set()
    while pending:
        if (memory := pending.pop()) not in visited:
            visited.add(memory)
            if isinstance(memory, Merge):
                pending += (memory.then, memory.otherwise)
            elif isinstance(memory, Write | Clobber):
                pending.append(memory.previous)
            if isinstance(memory, Write):
                yield memory


def without(memory: Memory, skip: Callable[[Write], bool], done: dict[Memory, Memory]) -> Memory:
    """Memory as it would be without some of the writes."""
    if memory not in done:
        if isinstance(memory, Merge):
            arms = [without(arm, skip, done) for arm in (memory.then, memory.otherwise)]
            done[memory] = merged(memory.condition, *arms)
        elif isinstance(memory, Write | Clobber):
            previous = without(memory.previous, skip, done)
            skipped = isinstance(memory, Write) and skip(memory)
            done[memory] = previous if skipped else memory.relinked(previous=previous)
        else:
            done[memory] = memory
    return done[memory]
