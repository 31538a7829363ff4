"""The target refines the source if, wherever the source is defined, it is defined too, makes the
same calls, returns a value that is no less defined, and leaves memory that is no less defined."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from backend.errors import UnsupportedError
from backend.ir.model import Function
from backend.ir.types import Type, pointer_leaves
from smt import terms as bv
from smt.ir import aliasing
from smt.ir.access import covers
from smt.ir.behaviour import Behaviour, Call, Region
from smt.ir.site import passing
from smt.memory import origin
from smt.proof.problem import Obligation, Problem, says
from smt.proof.wishes import wishes
from smt.refinement.doubts import doubts_between, refuse_unchecked_promises
from smt.refinement.memory import MemoryComparison
from smt.refinement.values import value_goals
from smt.terms import Assignment, Term
from smt.values import Value, leaves
from smt.verdict import Kind
from smt.witness import Describer
from smt.world import World, allows_null


def check_comparable(source: Function, target: Function) -> None:
    def interface(function: Function) -> object:
        signature = function.signature
        types = [signature.result, *[each.type for each in signature.arguments]]
        sets = [signature.result_attributes, *[each.attributes for each in signature.arguments]]
        return types, signature.variadic, passing(signature.keywords, sets)

    def addressing(function: Function) -> object:
        layout = function.layout
        return layout.big_endian, layout.pointer_width(), layout.index_width()

    if interface(source) != interface(target):
        raise UnsupportedError("a change to the function's type")
    if addressing(source) != addressing(target):
        raise UnsupportedError("a change to the data layout")
    if allows_null(source) != allows_null(target):
        raise UnsupportedError("a change to null_pointer_is_valid")


def refinement(world: World, source: Behaviour, target: Behaviour) -> Problem:
    refuse_unchecked_promises(source, target)
    comparison = _Comparison(world, source, target)
    obligations = [*comparison.definedness(), *comparison.calls(), *comparison.return_()]
    passed = [call.arguments for call in target.calls]
    looks = any(origin.is_local(origin.object_of(each)) is not bv.FALSE for each in source.compared)
    return Problem(
        obligations,
        source.choices.made,
        target.choices.made,
        answers=[leaf.bits for leaf in leaves([target.result or [], *passed])],
        probes=(comparison.memory.offset, comparison.memory.external),
        doubts=lambda: [*source.doubts, *target.doubts, *doubts_between(world, source, target)],
        placements=[world.objects.known[number].slot for number in source.locals if looks],
        wishes=lambda: wishes(world, source),
    )


class _Comparison:
    def __init__(self, world: World, source: Behaviour, target: Behaviour) -> None:
        self.world = world
        self.source = source
        self.target = target
        self.defined = bv.all_of([source.defined, ~source.cut, *source.assumed, *target.assumed])
        self.premise = self.defined & ~target.cut
        self.memory = MemoryComparison(world, source, target, self.premise)

    def definedness(self) -> Iterator[Obligation]:
        source, target = self.source, self.target

        def explain(model: Assignment) -> tuple[str, str]:
            return "defined behaviour", Describer(self.world, model).undefined_behaviour(target)

        yield Obligation(Kind.UB, self.defined, target.defined, explain)
        for load in (each for each in target.accesses if each.is_invariant):
            promised = bv.any_of(
                each.guard & bv.eq(each.obj, load.obj) & covers(each, load.pointer.bits, load.size)
                for each in source.accesses
                if each.is_invariant
            )
            words = says("memory that may change", "a load is marked invariant")
            yield Obligation(Kind.UB, self.defined & load.guard, promised, words)
        if aliasing.restricts_aliasing(source):
            self.world.lazy_facts.append(lambda model: aliasing.no_clashes(source, model))
        if aliasing.adds_restrictions(source, target):
            for region in (
                Region(None),
                *[Region(origin.numbered(n)) for n in target.locals],
            ):
                place = self.memory.probe(region)
                yield Obligation(
                    Kind.UB,
                    self.defined & ~aliasing.clash_at(source, *place),
                    ~aliasing.clash_at(target, *place),
                    says(
                        "defined behaviour", "two accesses meet that !tbaa or noalias keeps apart"
                    ),
                )

    def calls(self) -> Iterator[Obligation]:
        """Each of the source's events has its match. One too many in the target may not return."""
        twins = {(call.guard, call.ordinal, _shape(call)): call for call in self.target.calls}
        for call in self.source.calls:
            if twin := twins.get((call.guard, call.ordinal, _shape(call))):
                yield from self._same_call(call, twin, call.guard)
                continue
            matches = [
                (other, when)
                for other in self.target.calls
                if _may_match(call, other)
                for when in [other.guard & bv.eq(call.ordinal, other.ordinal)]
                if when is not bv.FALSE
            ]
            made = bv.any_of([when for _, when in matches])
            words = says(f"{_title(call)} is made", "it is not made, or not at this point")
            yield Obligation(Kind.VALUE, self.premise & call.guard, made, words)
            for other, when in matches:
                yield from self._same_call(call, other, call.guard & when)

    def return_(self) -> Iterator[Obligation]:
        source, target = self.source, self.target
        words = says("it returns", "it does not, because of a call that the source does not make")
        yield Obligation(Kind.VALUE, self.premise & source.returns, target.returns, words)
        if source.result is not None and target.result is not None:
            type_ = source.function.signature.result
            yield from self._values(source.returns, source.result, target.result, type_, "returns")
            yield self.memory.obligation(
                source.returns, Region(None), source.memory, target.memory, "on return"
            )

    def _same_call(self, old: Call, new: Call, when: Term) -> Iterator[Obligation]:
        title = _title(old)
        if not (old.name and new.name):
            words = says(f"{title} is made", "another function is called")
            same = bv.eq(old.callee.bits, new.callee.bits)
            yield Obligation(Kind.VALUE, self.premise & when, same, words)
        for index, (a, b) in enumerate(zip(old.arguments, new.arguments, strict=True)):
            subject = f"argument {index + 1} of {title} is"
            yield from self._values(when, a, b, _argument_types(old)[index], subject)
        for region in old.regions:
            if region.obj:
                alive = [_is_live(region.obj, call.live) for call in (old, new)]
                region = replace(region, condition=region.condition & alive[0])
                if alive[1] not in (alive[0], bv.TRUE):
                    words = says(f"an object is alive at {title}", "its lifetime has ended")
                    premise = self.premise & when & region.condition
                    yield Obligation(Kind.UB, premise, alive[1], words)
            yield self.memory.obligation(when, region, old.memory, new.memory, f"at {title}")

    def _values(
        self, when: Term, old: Value, new: Value, type_: Type, subject: str
    ) -> Iterator[Obligation]:
        def explain(model: Assignment) -> tuple[str, str]:
            describe = Describer(self.world, model)
            expected, seen = (f"{subject} {describe.value(each, type_)}" for each in (old, new))
            return expected, seen if seen != expected else f"{seen} at one use, but is undef"

        goals = value_goals(self.source, self.target, old, new, pointer_leaves(type_))
        for kind, premise, claim in goals:
            if claim is not bv.TRUE:
                yield Obligation(kind, bv.all_of([self.premise, when, premise]), claim, explain)


def _is_live(obj: Term, live: dict[int, Term]) -> Term:
    return bv.all_of([bv.ne(obj, number) | alive for number, alive in live.items()])


def _argument_types(call: Call) -> Sequence[Type]:
    types = [operand.type for operand in call.instruction.operands]
    return types[: len(call.arguments)] if call.instruction.opcode == "call" else types[::-1]


def _shape(call: Call) -> object:
    return call.name, call.instruction.type, *_argument_types(call)


def _may_match(old: Call, new: Call) -> bool:
    """An indirect call may turn out to be a call of any function."""
    if old.name and new.name:
        return _shape(old) == _shape(new)
    return _shape(replace(old, name="")) == _shape(replace(new, name=""))


def _title(call: Call) -> str:
    if call.instruction.opcode != "call":
        return f"the {call.name}"
    return f"the call of @{call.name}" if call.name else "the indirect call"
