"""The IR that selection read, as an environment: its arguments, globals and callees."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from backend.errors import UnsupportedError
from backend.ir import model
from backend.ir.model import Attributes, CallSite, Global, Instruction, Signature
from backend.ir.types import Type
from backend.targets import Target
from backend.targets.passing import Passing, pass_arguments, pass_result
from smt import terms as bv
from smt.ir import behaviour
from smt.ir.behaviour import Behaviour, Region
from smt.ir.constants import constant_value
from smt.ir.run import Run
from smt.machine.contents import Choice
from smt.machine.environment import TRAP, Call, Environment, Exposed
from smt.machine.frame import flat_object
from smt.machine.path import Path, deliver, fetch
from smt.memory import origin
from smt.memory.history import Clobber, Memory
from smt.memory.objects import Known
from smt.terms import Term
from smt.terms.core import substitute
from smt.values import leaves, scalar
from smt.world import World

_C_LIKE = frozenset(("ccc", "fastcc"))
"""With integers that fit the registers of the C convention, `fastcc` is the same."""
_OWN_RULES = frozenset(
    '''shadowcallstack "interrupt" "no_callee_saved_registers" "no_caller_saved_registers"
    "use-soft-float"'''.split()
)
"""Attributes that give a function another convention."""


class SourceEnvironment(Environment):
    def __init__(self, target: Target, world: World, source: Behaviour) -> None:
        super().__init__(target, world)
        self.source = source
        signature = source.function.signature
        passed = pass_arguments(
            target.convention, [(each.type, each.attributes) for each in signature.arguments]
        )
        self.arguments = [passing for argument in passed for passing in argument]
        _check_convention(signature.keywords, signature.attributes, self.arguments)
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
        site, declared = site_and_declaration(match.instruction)
        convention = self.target.convention
        for passed, (type_, names) in zip(self.passed_by(match), _arguments(match), strict=True):
            if "sret" in names and convention.returns_indirect_result:
                pointer = fetch(call.before, passed[0], call.stack)
                return zip(pass_result(convention, type_, ()), [pointer], strict=True)
        attributes = {*site.result_attributes, *(declared.result_attributes if declared else ())}
        places = pass_result(convention, match.instruction.type, attributes)
        return zip(places, values, strict=True)

    def passed_by(self, call: behaviour.Call) -> list[list[Passing]]:
        site, declared = site_and_declaration(call.instruction)
        passed = pass_arguments(self.target.convention, _arguments(call))
        scalars = [passing for argument in passed for passing in argument]
        attributes = {**(declared.attributes if declared else {}), **site.attributes}
        _check_convention(call.instruction.flags, attributes, scalars)
        if declared and declared.variadic and any(len(each.locations) > 1 for each in scalars):
            raise UnsupportedError("a wide integer passed to a variadic function")
        return passed


def may_match(expected: str, made: str) -> bool:
    """An indirect call may be a call of any function."""
    return expected == made or (not (expected and made) and TRAP not in (expected, made))


def site_and_declaration(call: Instruction) -> tuple[CallSite, Signature | None]:
    callee = call.operands[-1]
    return call.site or CallSite(), callee if isinstance(callee, Signature) else None


def _arguments(call: behaviour.Call) -> Iterator[tuple[Type, set[str]]]:
    """The type of each, with its attributes at the call and in the declaration."""
    site, declared = site_and_declaration(call.instruction)
    for index, operand in enumerate(call.instruction.operands[: len(call.arguments)]):
        sets = [*site.argument_attributes[index : index + 1]]
        sets += [each.attributes for each in declared.arguments[index:][:1]] if declared else []
        yield operand.type, {name for each in sets for name in each}


def _check_convention(
    keywords: frozenset[str], attributes: Attributes, arguments: list[Passing]
) -> None:
    for name in sorted(_OWN_RULES.intersection(attributes)):
        if attributes[name] != "false":
            raise UnsupportedError(f"the attribute {name}")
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
