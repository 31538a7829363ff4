"""What the IR that selection read demands of machine code, under the convention."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from backend.ir.model import Attributes
from backend.targets.model import Convention
from backend.targets.passing import Passing, pass_result
from smt import terms as bv
from smt.ir import behaviour
from smt.ir.attributes import numbers_in
from smt.ir.behaviour import Behaviour, Region
from smt.machine.accesses import Access
from smt.machine.environment import Environment
from smt.machine.path import Moment, extended, fetch
from smt.machine.proof.source import SourceEnvironment, site_and_declaration
from smt.machine.proof.specification import (
    Event,
    Expectation,
    Specification,
    register_holds,
    stack_restored,
)
from smt.memory import origin
from smt.memory.history import Memory, Plane
from smt.proof.wishes import wishes
from smt.terms import Term
from smt.values import Scalar, leaves
from smt.world import World


def specify(environment: SourceEnvironment) -> Specification:
    source, world = environment.source, environment.world
    return Specification(
        bv.all_of([source.defined, ~source.cut, *source.assumed]),
        source.defined,
        source.cut,
        source.returns,
        [*_on_return(environment)] if source.result is not None else [],
        [_event(environment, call) for call in source.calls],
        [*_touched(world, source)],
        source.choices.made,
        source.doubts,
        lambda: wishes(world, source),
    )


def _on_return(environment: SourceEnvironment) -> Iterator[Expectation]:
    source, convention = environment.source, environment.target.convention
    signature = source.function.signature
    places = pass_result(convention, signature.result, signature.result_attributes)
    yield from _values("the result", places, leaves(source.result or []))
    for argument, value in zip(signature.arguments, environment.world.arguments, strict=True):
        if "sret" in argument.attributes and convention.returns_indirect_result:
            yield from _values(
                "the result", pass_result(convention, argument.type, ()), leaves(value)
            )
    yield _bytes(environment, source.memory, Region(None))
    yield stack_restored(environment)


def _event(environment: SourceEnvironment, call: behaviour.Call) -> Event:
    expectations: list[Expectation] = []
    arguments = environment.passed_by(call)
    for index, passed in enumerate(arguments):
        expectations += _values(f"argument {index + 1}", passed, leaves(call.arguments[index]))
    declared = site_and_declaration(call.instruction)[1]
    if declared and declared.variadic:
        expectations += _vector_count(environment.target.convention, arguments)
    for region in _regions(call, environment.source.locals):
        obj, alive = region.obj, region.condition
        if obj:
            alive &= bv.all_of([bv.ne(obj, number) | live for number, live in call.live.items()])
        expectations.append(_bytes(environment, call.memory, Region(obj, alive)))
    return Event(call.guard, call.ordinal, call.name, call.callee.bits, expectations)


def _regions(call: behaviour.Call, locals_: list[int]) -> Iterator[Region]:
    """Where the callee sees all external memory anyway, an unknown object adds only local ones."""
    for region in call.regions:
        if not region.obj or region.obj.op == "const" or Region(None) not in call.regions:
            yield region
            continue
        for local in map(origin.numbered, locals_):
            when = region.condition & bv.eq(region.obj, local)
            if when is not bv.FALSE and Region(local) not in call.regions:
                yield Region(local, when)


def _vector_count(convention: Convention, arguments: list[list[Passing]]) -> Iterator[Expectation]:
    used = {at.register for passed in arguments for each in passed for at in each.locations}
    count, name = len(used.intersection(convention.vector_arguments)), convention.vector_count
    if count and name:
        yield register_holds(f"the count of vector arguments ({name})", name, 8, bv.const(count, 8))


def _values(subject: str, places: list[Passing], scalars: list[Scalar]) -> Iterator[Expectation]:
    for passing, value in zip(places, scalars, strict=True):
        where = ":".join(
            place.register or f"stack+{place.offset}" for place in reversed(passing.locations)
        )
        yield Expectation(
            f"{subject} ({passing.width} bits of {where})",
            extended(value.bits, passing),
            partial(_fetch, passing),
            ~value.poison,
        )


def _fetch(passing: Passing, moment: Moment, stack: Term) -> Term:
    return fetch(moment, passing, stack)


def _bytes(environment: Environment, memory: Memory, region: Region) -> Expectation:
    obj = region.obj or bv.zext(bv.var("probe object", origin.EXTERNAL_WIDTH), origin.OBJECT_WIDTH)
    address, local = environment.probe, origin.is_local(obj)
    when = region.condition
    if region.obj:
        when &= environment.world.objects.contains(obj, address)
    for plane in (Plane.POISON, Plane.UNDEF):
        when &= ~memory.read(plane, address, obj)

    def look(moment: Moment, _: Term) -> Term:
        if local is bv.FALSE:
            return moment.byte(address, obj)
        return bv.ite(local, moment.stack_bytes(address, 1), moment.byte(address, obj))

    return Expectation("the byte", memory.read(Plane.BITS, address, obj), look, when, address)


def _touched(world: World, source: Behaviour) -> Iterator[Access]:
    for access in source.accesses:
        if (outside := ~origin.is_local(access.obj)) is not bv.FALSE:
            address, notes = (
                access.pointer.bits,
                "volatile " if "volatile" in access.instruction.flags else "",
            )
            yield Access(access.guard & outside, address, access.size, access.writes, notes)
    for argument, value in zip(world.signature.arguments, world.arguments, strict=True):
        yield from _dereferenceable(bv.TRUE, leaves(value), argument.attributes)
    for guard, instruction, value in source.trace:
        if instruction.opcode == "call":
            site, declared = site_and_declaration(instruction)
            yield from _dereferenceable(guard, leaves(value), site.result_attributes)
            if declared:
                yield from _dereferenceable(guard, leaves(value), declared.result_attributes)
        elif instruction.opcode == "load" and instruction.metadata:
            sizes = {k: numbers_in(node) for k, node in instruction.metadata.items()}
            given = {kind: str(numbers[0]) for kind, numbers in sizes.items() if numbers}
            yield from _dereferenceable(guard, leaves(value), given)


def _dereferenceable(guard: Term, value: list[Scalar], attributes: Attributes) -> Iterator[Access]:
    for name in ("dereferenceable", "dereferenceable_or_null"):
        if name in attributes:
            address, size = value[0].bits, bv.const(int(str(attributes[name])), 64)
            yield Access(guard & bv.ne(address, 0), address, size, "writable" in attributes)
