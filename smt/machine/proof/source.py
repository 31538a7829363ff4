"""The IR that selection read, as an environment and a specification under the convention."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from backend.errors import UnsupportedError
from backend.ir import model
from backend.ir.model import Attributes, CallSite, Global, Instruction, Signature
from backend.targets import Target
from backend.targets.model import Convention
from backend.targets.passing import Passing, pass_arguments, pass_result
from smt import terms as bv
from smt.ir import behaviour
from smt.ir.attributes import numbers_in
from smt.ir.behaviour import Behaviour, Region
from smt.ir.constants import constant_value
from smt.ir.run import Run
from smt.machine.accesses import Access
from smt.machine.contents import Choice
from smt.machine.environment import TRAP, Call, Environment, Exposed
from smt.machine.frame import flat_object
from smt.machine.path import Moment, Path, deliver, extended, fetch
from smt.machine.proof.specification import (
    Event,
    Expectation,
    Specification,
    register_holds,
    stack_restored,
)
from smt.memory import origin
from smt.memory.history import Clobber, Memory, Plane
from smt.memory.objects import Known
from smt.proof.wishes import wishes
from smt.terms import Term
from smt.terms.core import substitute
from smt.values import Scalar, leaves, scalar
from smt.world import World

_C_LIKE = frozenset(("ccc", "fastcc"))
"""With integers that fit the registers of the C convention, `fastcc` is the same."""


class SourceEnvironment(Environment):
    def __init__(self, target: Target, world: World, source: Behaviour) -> None:
        super().__init__(target, world)
        self.source = source
        signature = source.function.signature
        passed = pass_arguments(
            target.convention, [(each.type, each.attributes) for each in signature.arguments]
        )
        self.arguments = [passing for argument in passed for passing in argument]
        _check_convention(signature.keywords, self.arguments)
        bits = [leaf.bits for leaf in leaves(world.arguments)]
        deliver(self.start, zip(self.arguments, bits, strict=True), self.arguments_start)
        places = (place for each in self.arguments for place in each.locations)
        self.stack_arguments = max((p.offset + 8 for p in places if not p.register), default=0)
        self.shares_frame = any(
            origin.is_local(access.obj).op != "const" for access in source.accesses
        )
        self._constants = Run(source.function, world, "constants", flat=True)
        self._by_object = any(
            region.obj and origin.is_local(region.obj) is not bv.TRUE
            for call in source.calls
            for region in call.changes
            if Region(None) not in call.changes
        )

    def _place_global(self, name: str) -> Term:
        symbol = self.world.globals.get(name, (None,))[0] or self._mentioned().get(name)
        if not symbol:
            raise UnsupportedError(f"the symbol @{name}, which the IR does not name")
        address = scalar(constant_value(self._constants, symbol)).bits
        # An alias or a table of pointers leads to other globals.
        for other, known in [*self.world.globals.values()]:
            constant_value(self._constants, other)
            self.globals[known.slot] = known
        return address

    def _mentioned(self) -> dict[str, Global | Signature]:
        """The world knows neither aliases, nor the globals of a path that is never taken."""
        pending: list[model.Value] = [*self.source.function.instructions()]
        found, seen = {}, set()
        while pending:
            value = pending.pop()
            if isinstance(value, Global | Signature):
                found[value.name] = value
            elif isinstance(value, Instruction) and value not in seen:
                seen.add(value)
                pending += value.operands
        return found

    def library_address(self, name: str) -> Term:
        if all(call.name != name for call in self.source.calls):
            raise UnsupportedError(f"the library function {name}")
        return self.global_address(name)

    def constant_contents(self, known: Known) -> Memory | None:
        table = self._constants.tables.get(known.number.data)
        return table() if table else None

    def object_at(self, address: Term) -> Term:
        return self.world.objects.owner(address) if self._by_object else flat_object()

    def answer(self, call: Call, after: Path, exposed: Sequence[Exposed]) -> None:
        """As the source's call at the same point is answered. If there is none, the proof fails."""
        matches = [
            (each.guard & same_point, each)
            for each in self.source.calls
            if may_match(each.name, call.name)
            and (same_point := bv.eq(each.ordinal, call.ordinal)) is not bv.FALSE
        ]
        clobbered = after.copy()
        for index, (when, match) in enumerate(matches):
            answered = clobbered.copy()
            deliver(answered, self._results(match, call), call.stack)
            for name, content in answered.written.items():
                if content is not after.written[name]:
                    other = after.written[name]
                    after.written[name] = Choice(when, content, other) if index else content
        changes = [(when, match.changes) for when, match in matches]
        if any(regions for _, regions in changes):
            affects = partial(_affects, changes)
            after.memory = Clobber(after.memory, call.ordinal, affects, lambda obj: obj)
            reached = [(each, affects(each.number)) for each in exposed]
            if any(condition is not bv.FALSE for _, condition in reached):
                after.frame = after.frame.after_call(call.ordinal, partial(_covers, reached))

    def _results(self, match: behaviour.Call, call: Call) -> Iterator[tuple[Passing, Term]]:
        # By the call's own ordinal, so that it does not matter which of several alike it matches.
        renumbered = {match.ordinal: call.ordinal}
        values = [substitute(leaf.bits, renumbered) for leaf in leaves(match.result)]
        for index, passed in enumerate(self.passed_by(match)):
            if f"drop argument {index}" in match.promises:
                given = [fetch(call.before, each, call.stack) for each in passed]
                values = [bv.trunc(a, b.width) for a, b in zip(given, values, strict=True)]
        site, declared = _site_and_declaration(match.instruction)
        attributes = {*site.result_attributes, *(declared.result_attributes if declared else ())}
        places = pass_result(self.target.convention, match.instruction.type, attributes)
        return zip(places, values, strict=True)

    def passed_by(self, call: behaviour.Call) -> list[list[Passing]]:
        site, declared = _site_and_declaration(call.instruction)
        arguments = []
        for index, operand in enumerate(call.instruction.operands[: len(call.arguments)]):
            sets = [*site.argument_attributes[index : index + 1]]
            sets += [each.attributes for each in declared.arguments[index:][:1]] if declared else []
            arguments.append((operand.type, {name for each in sets for name in each}))
        passed = pass_arguments(self.target.convention, arguments)
        scalars = [passing for argument in passed for passing in argument]
        _check_convention(call.instruction.flags, scalars)
        if declared and declared.variadic and any(len(each.locations) > 1 for each in scalars):
            raise UnsupportedError("a wide integer passed to a variadic function")
        return passed


def may_match(expected: str, made: str) -> bool:
    """An indirect call may be a call of any function."""
    return expected == made or (not (expected and made) and TRAP not in (expected, made))


def _site_and_declaration(call: Instruction) -> tuple[CallSite, Signature | None]:
    callee = call.operands[-1]
    return call.site or CallSite(), callee if isinstance(callee, Signature) else None


def _check_convention(keywords: frozenset[str], arguments: list[Passing]) -> None:
    on_stack = any(not place.register for each in arguments for place in each.locations)
    for word in keywords:
        named = word.endswith("cc") or word.startswith(("cc ", "aarch64_", "riscv_"))
        if named and word != "ccc" and (on_stack or word not in _C_LIKE):
            raise UnsupportedError(f"the calling convention {word}")


def _affects(changes: list[tuple[Term, list[Region]]], obj: Term) -> Term:
    hits = [
        bv.any_of([r.condition & bv.eq(obj, r.obj) if r.obj else ~origin.is_local(obj) for r in rs])
        for _, rs in changes
    ]
    result = hits[0]
    for (when, _), hit in zip(changes, hits, strict=True):
        result = bv.ite(when, hit, result)
    return result


def _covers(reached: list[tuple[Exposed, Term]], address: Term) -> Term:
    return bv.any_of([when & bv.ult(address - each.address, each.size) for each, when in reached])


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
    declared = _site_and_declaration(call.instruction)[1]
    if declared and declared.variadic:
        expectations += _vector_count(environment.target.convention, arguments)
    for region in call.regions:
        obj, alive = region.obj, region.condition
        if obj:
            alive &= bv.all_of([bv.ne(obj, number) | live for number, live in call.live.items()])
        expectations.append(_bytes(environment, call.memory, Region(obj, alive)))
    return Event(call.guard, call.ordinal, call.name, call.callee.bits, expectations)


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
            address, volatile = access.pointer.bits, "volatile" in access.instruction.flags
            yield Access(access.guard & outside, address, access.size, access.writes, volatile)
    for argument, value in zip(world.signature.arguments, world.arguments, strict=True):
        yield from _dereferenceable(bv.TRUE, leaves(value), argument.attributes)
    for guard, instruction, value in source.trace:
        if instruction.opcode == "call":
            site, declared = _site_and_declaration(instruction)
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
