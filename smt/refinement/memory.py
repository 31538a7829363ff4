"""When the target's memory may stand for the source's: byte by byte, wherever a probe can look."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from smt import terms as bv
from smt.ir.behaviour import Behaviour, Region
from smt.memory import origin
from smt.memory.history import Clobber, Memory, Merge, Plane, Write
from smt.memory.writes import Store
from smt.proof.problem import Goal, Obligation
from smt.refinement.values import same_value, value_goals
from smt.terms import Assignment, Term
from smt.values import Scalar
from smt.verdict import Kind
from smt.witness import Describer
from smt.world import World


class MemoryComparison:
    def __init__(self, world: World, source: Behaviour, target: Behaviour, premise: Term) -> None:
        self.world = world
        self.source = source
        self.target = target
        self.premise = premise
        self.offset = bv.var("probe", world.objects.width)
        self.external = bv.var("probe object", origin.EXTERNAL_WIDTH)

    def probe(self, region: Region) -> tuple[Term, Term]:
        """An arbitrary address, and an object of the region."""
        obj = region.obj or bv.zext(self.external, origin.OBJECT_WIDTH)
        base = self.world.objects.base(obj)
        return base + self.offset if obj.op == "const" else self.offset, obj

    def obligation(
        self, when: Term, region: Region, old: Memory, new: Memory, at: str
    ) -> Obligation:
        if old.version() is new.version() and not self.target.choices.any_undef:
            return Obligation(Kind.MEMORY, bv.TRUE, bv.TRUE, lambda _: ("", ""))
        address, obj = self.probe(region)
        a, b = _byte(old, address, obj), _byte(new, address, obj)
        undefs = [memory.read(Plane.UNDEF, address, obj) for memory in (old, new)]
        claim = bv.TRUE if (a, undefs[0]) == (b, undefs[1]) else self._refines(a, b, *undefs)
        inside = self.world.objects.contains(obj, address) & ~self.world.objects.dead(obj)

        def explain(model: Assignment) -> tuple[str, str]:
            describe = Describer(self.world, model)
            place = describe.pointer(address, obj)
            expected, seen = (
                "undef" if model[undef] else describe.byte(byte, a.origin != b.origin)
                for byte, undef in zip((a, b), undefs, strict=True)
            )
            return f"{at}, the byte at {place} is {expected}", f"{at}, it is {seen}"

        return Obligation(
            Kind.MEMORY,
            bv.all_of([self.premise, when, region.condition, inside]),
            claim,
            explain,
            partial(self._write_by_write, old, new, obj),
        )

    def _refines(self, a: Scalar, b: Scalar, a_undef: Term, b_undef: Term) -> Term:
        assert a.origin and b.origin
        covered = origin.covers(b.origin, a.origin)
        if b_undef is not bv.FALSE:
            self.target.choices.place = "undef byte"
            b = Scalar(bv.ite(b_undef, self.target.choices.undef(8), b.bits), b.poison)
        goals = value_goals(self.source, self.target, a, b, [False])
        same = bv.all_of([bv.implies(premise, claim) for _, premise, claim in goals])
        return a.poison | bv.ite(a_undef, ~b.poison, same & covered)

    def _write_by_write(self, old: Memory, new: Memory, obj: Term) -> list[Goal] | None:
        """If both sides make the same writes in the same order, compare each pair by itself."""
        if self.target.choices.any_undef:
            return None
        goals: list[Goal] = []
        pending, visited = [(old, new)], set()
        while pending:
            a, b = pair = tuple(_last_relevant(memory, obj) for memory in pending.pop())
            if a is b or pair in visited:
                continue
            visited.add(pair)
            if isinstance(a, Merge) and isinstance(b, Merge):
                flipped = a.condition is ~b.condition
                goals.append((self.premise, bv.eq(a.condition, b.condition ^ flipped)))
                arms = (b.otherwise, b.then) if flipped else (b.then, b.otherwise)
                pending += zip((a.then, a.otherwise), arms, strict=True)
            elif isinstance(a, Clobber) and isinstance(b, Clobber):
                affected = a.affects(obj)
                same = bv.eq(a.ordinal, b.ordinal) & bv.eq(affected, b.affects(obj))
                if origin.object_of(a.reachable(obj)) is not origin.object_of(b.reachable(obj)):
                    return None
                goals.append((self.premise, same))
                pending += [] if affected is bv.TRUE else [(a.previous, b.previous)]
            elif isinstance(a, Store) and isinstance(b, Store) and _alike(a, b):
                goals += self._store_goals(a, b)
                pending.append((a.previous, b.previous))
            else:
                return None
        return goals

    def _store_goals(self, a: Store, b: Store) -> Iterator[Goal]:
        premise = self.premise & a.guard
        yield premise, bv.eq(a.address, b.address) & bv.eq(a.obj, b.obj) & bv.eq(a.size, b.size)
        if not a.undef:
            yield premise & ~a.value.poison, ~b.value.poison
            yield premise & ~a.value.poison, same_value(a.value, b.value, is_pointer=True)


def _byte(memory: Memory, address: Term, obj: Term) -> Scalar:
    planes = (Plane.BITS, Plane.POISON, Plane.ORIGIN)
    return Scalar(*[memory.read(plane, address, obj) for plane in planes])


def _last_relevant(memory: Memory, obj: Term) -> Memory:
    """Skip what cannot have touched the object."""
    while (isinstance(memory, Write) and memory.shares_object(obj) is bv.FALSE) or (
        isinstance(memory, Clobber) and memory.affects(obj) is bv.FALSE
    ):
        memory = memory.previous
    return memory


def _alike(a: Store, b: Store) -> bool:
    shapes = [(s.value.bits.width, s.value.origin is None, s.undef) for s in (a, b)]
    return shapes[0] == shapes[1]
