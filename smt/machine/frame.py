"""The bytes of the stack. They have a history of their own, so that a spill and its reload leave
no trace in the terms, and the rest of memory looks just as it does in the IR."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from smt import terms as bv
from smt.memory import origin
from smt.memory.history import Clobber, Memory, Merge, Plane, merged
from smt.memory.writes import Store
from smt.terms import Term
from smt.values import Scalar


def flat_object() -> Term:
    """Machine code has no provenance: it reaches all bytes through one object that is not local."""
    return bv.zext(bv.var("any object", origin.EXTERNAL_WIDTH), origin.OBJECT_WIDTH)


def read_bytes(memory: Memory, address: Term, obj: Term, size: int) -> Term:
    return bv.concat(*[memory.read(Plane.BITS, address + at, obj) for at in reversed(range(size))])


class _CalleeWrites(Memory):
    def __init__(self, previous: Memory, ordinal: Term, covers: Callable[[Term], Term]) -> None:
        super().__init__()
        self.previous = previous
        self.covers = covers
        self.after = Clobber(previous, ordinal, lambda _: bv.TRUE, lambda obj: obj)

    def _read(self, plane: Plane, address: Term, obj: Term) -> Term:
        old, new = (memory.read(plane, address, obj) for memory in (self.previous, self.after))
        return bv.ite(self.covers(address), new, old)


@dataclass(frozen=True)
class Frame:
    history: Memory = field(default_factory=Memory)

    def stored(self, address: Term, value: Term) -> Frame:
        return Frame(Store(self.history, bv.TRUE, address, flat_object(), Scalar(value)))

    def after_call(self, ordinal: Term, covers: Callable[[Term], Term]) -> Frame:
        """The callee rewrote the addresses that `covers` accepts."""
        return Frame(_CalleeWrites(self.history, ordinal, covers))

    def merged(self, condition: Term, other: Frame) -> Frame:
        return Frame(merged(condition, self.history, other.history))

    def load(self, address: Term, size: int) -> Term:
        return _load(self.history, address, size, {})


def _load(memory: Memory, address: Term, size: int, done: dict[Memory, Term]) -> Term:
    """A whole value wherever one store plainly supplies it, even across joins."""
    while isinstance(memory, Store | _CalleeWrites) and _misses(memory, address, size):
        memory = memory.previous
    if memory not in done:
        offset = address - memory.address if isinstance(memory, Store) else None
        if isinstance(memory, Merge):
            arms = (_load(arm, address, size, done) for arm in (memory.then, memory.otherwise))
            done[memory] = bv.ite(memory.condition, *arms)
        elif (
            isinstance(memory, Store)
            and offset
            and offset.op == "const"
            and 8 * (offset.data + size) <= memory.value.bits.width
        ):
            done[memory] = bv.extract(memory.value.bits, 8 * offset.data, 8 * size)
        else:
            done[memory] = read_bytes(memory, address, flat_object(), size)
    return done[memory]


def _misses(write: Store | _CalleeWrites, address: Term, size: int) -> bool:
    if isinstance(write, _CalleeWrites):
        return all(write.covers(address + at) is bv.FALSE for at in range(size))
    offset = address - write.address
    known = offset.op == write.size.op == "const"
    return known and not -size < bv.signed(offset.data, 64) < write.size.data
