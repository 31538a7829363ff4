"""Where objects lie. Globals and locals are known. Of the rest, each property is unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

from backend.errors import UnsupportedError
from backend.ir.layout import DataLayout
from smt import terms as bv
from smt.memory import origin
from smt.terms import Assignment, Term

CALL_WIDTH = 16
"""The bits of a call's ordinal."""


@dataclass(frozen=True)
class Known:
    """A global or a local object."""

    label: str
    number: Term
    base: Term
    size: Term
    slot: Term
    """The unknown in `base`, which is this times the alignment."""
    align: int
    readonly: bool = False
    may_overlap: bool = False
    """Two such objects may share their addresses: merged constants, or reused stack slots."""


class Objects:
    def __init__(
        self, layout: DataLayout, allows_null: bool = False, foreign: bool = False
    ) -> None:
        """With `allows_null` an unknown object may lie at null. In a `foreign` space, any may."""
        self.null_is_valid = allows_null or foreign
        self.foreign = foreign
        self.width = layout.pointer_width()
        self.index_width = layout.index_width()
        self.known: dict[int, Known] = {}
        self._by_slot: dict[Term, Term] = {}
        self._bases: dict[Term, Term] = {}
        self._owned: dict[Term, Term] = {}

    def add(
        self, label: str, size: Term, align: int, *, readonly: bool = False, overlap: bool = False
    ) -> Known:
        """Place a new object. A label that starts with `@` is a global's."""
        if size.op == "const" and size.data >> (self.index_width - 1):
            raise UnsupportedError(f"the object {label}, which is too large for the address space")
        number = len(self.known) + (1 if label.startswith("@") else origin.FIRST_LOCAL)
        slot = bv.var(f"slot {number}", self.width)
        obj = self._by_slot[slot] = origin.numbered(number)
        self.known[number] = Known(label, obj, slot * align, size, slot, align, readonly, overlap)
        return self.known[number]

    def anchor(self, obj: Term, address: Term, offset: Term) -> None:
        """Place an unknown object by a pointer's offset in it: bounds checks stay small."""
        self._bases[obj] = address - offset
        self._by_slot[offset] = obj

    def base(self, obj: Term) -> Term:
        return self._bases.get(obj) or self._property(obj, "base", self.width, lambda k: k.base)

    def size(self, obj: Term) -> Term:
        return self._property(obj, "size", self.width, lambda known: known.size)

    def readonly(self, obj: Term) -> Term:
        return self._property(obj, "readonly", 1, lambda known: bv.const(known.readonly, 1))

    def dead(self, obj: Term) -> Term:
        """Whether it was freed before the function began."""
        return self._property(obj, "dead", 1, lambda _: bv.FALSE)

    def freed_by(self, obj: Term) -> Term:
        """The call that frees it, counted from one. Zero means never."""
        return self._property(obj, "freed by", CALL_WIDTH, lambda _: bv.const(0, CALL_WIDTH))

    def may_hold_null(self, obj: Term) -> bool:
        return self.foreign if obj.op == "const" else self.null_is_valid

    def spans(self, obj: Term, address: Term) -> Term:
        """Whether the address is in the object, or just past its end."""
        return bv.ule(address - self.base(obj), self.size(obj))

    def contains(self, obj: Term, address: Term, length: Term | int = 1) -> Term:
        """Whether the object holds all of these bytes, of which there is at least one."""
        offset, size = address - self.base(obj), self.size(obj)
        if isinstance(length, int) and length == 1:
            return bv.ult(offset, size)
        return bv.ule(bv.like(size, length), size) & bv.ule(offset, size - length)

    def owner(self, address: Term) -> Term:
        """The external object that holds the address, if one does."""
        obj = bv.zext(bv.apply("owner", origin.EXTERNAL_WIDTH, address), origin.OBJECT_WIDTH)
        self._owned[obj] = address
        return obj

    def mentioned(self, terms: list[Term]) -> list[Term]:
        """The objects of which these terms speak."""
        known = (self._by_slot[term] for term in terms if term in self._by_slot)
        unknown = (t.args[0] for t in terms if t.op == "apply" and t.data in ("base", "size"))
        return list(dict.fromkeys((*known, *unknown)))

    def axioms(self, objects: list[Term]) -> Iterator[Term]:
        """No object holds null, wraps around, or is larger than an index can span."""
        for obj in objects:
            base, size = self.base(obj), self.size(obj)
            low_base, low_size = (bv.trunc(term, self.index_width) for term in (base, size))
            sound = bv.ult(size, 1 << (self.index_width - 1)) & bv.ule(low_size, ~low_base)
            if not self.may_hold_null(obj):
                sound &= bv.ne(base, 0)
            yield bv.ite(bv.eq(obj, 0), bv.eq(base, 0) & bv.eq(size, 0), sound)
            if obj in self._bases:
                yield bv.eq(bv.apply("base", self.width, obj), base)

    def lemmas(self, objects: list[Term], model: Assignment) -> Iterator[Term]:
        """Axioms that are too many to state at once: those that the model may break."""
        for obj in objects:
            if obj.op != "const" and (known := self.known.get(model[obj])):
                yield self._identity(known)
            for owner, address in self._owned.items():
                held = self.contains(obj, address) & ~self.dead(obj) & ~origin.is_local(obj)
                yield bv.implies(held, bv.eq(owner, obj))
        places = {obj: (model[self.base(obj)], model[self.size(obj)]) for obj in objects}
        for (a, (start, size)), (b, (other_start, other_size)) in combinations(places.items(), 2):
            if start < other_start + other_size and other_start < start + size:
                yield self._disjoint(a, b)

    def _property(self, obj: Term, name: str, width: int, of: Callable[[Known], Term]) -> Term:
        if obj.op == "const" and obj.data in self.known:
            return of(self.known[obj.data])
        if obj.op == "const" and not obj.data:
            return bv.const(0, width)
        if obj.op == "ite" and any(arm.op == "const" for arm in obj.args[1:]):
            arms = (self._property(arm, name, width, of) for arm in obj.args[1:])
            return bv.ite(obj.args[0], *arms)
        return bv.apply(name, width, obj)

    @staticmethod
    def _identity(known: Known) -> Term:
        """An unknown object that turns out to be this one has its properties."""
        facts = {"base": known.base, "size": known.size}
        facts |= {"readonly": bv.const(known.readonly, 1), "dead": bv.FALSE}
        facts |= {"freed by": bv.const(0, CALL_WIDTH)}
        return bv.all_of(
            bv.eq(bv.apply(name, value.width, known.number), value) for name, value in facts.items()
        )

    def _disjoint(self, a: Term, b: Term) -> Term:
        sharing = [known.number for known in self.known.values() if known.may_overlap]
        may_share = [bv.any_of(bv.eq(obj, each) for each in sharing) for obj in (a, b)]
        before = (bv.ule(self.base(x) + self.size(x), self.base(y)) for x, y in ((a, b), (b, a)))
        return bv.any_of([bv.eq(a, b), self.dead(a), self.dead(b), bv.all_of(may_share), *before])
