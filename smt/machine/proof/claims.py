"""What a run of machine code must satisfy to meet a specification."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from smt import terms as bv
from smt.machine.accesses import Access, within
from smt.machine.environment import TRAP, Call, Environment
from smt.machine.execution import Run
from smt.machine.path import Path
from smt.machine.proof.source import may_match
from smt.machine.proof.specification import (
    Event,
    Expectation,
    Specification,
    saved_registers,
)
from smt.proof.problem import Obligation, says
from smt.proof.search import QUICK_SECONDS, Search
from smt.terms import Assignment, Term
from smt.verdict import Kind

PAGE_BITS = 12
_COUNT_WIDTH = 16
_LARGE_PREMISE = 24
"""Conjuncts. Merely adding to such a premise costs more than a short try without it."""
_MANY_ACCESSES = 16
"""From here on, holding each access against all of the source's costs too much."""


@dataclass(frozen=True)
class Sighting:
    """Where a value was looked for, and what was there."""

    expectation: Expectation
    seen: Term
    call: Call | None
    """None is the return."""


@dataclass(frozen=True)
class Claim(Obligation):
    sighting: Sighting | None = None


class Claims:
    def __init__(
        self, specification: Specification, environment: Environment, search: Search
    ) -> None:
        self._holds = cache(partial(search.holds, seconds=QUICK_SECONDS))
        self._sampled = cache(search.sampled)
        self.specification = specification
        self.environment = environment
        self.saved_registers = [*saved_registers(environment)]
        self._harmless: dict[Access, tuple[Term, Term]] = {}

    def about(self, run: Run, *, framed: bool) -> list[Claim]:
        """Until its frame is laid out, a function need not save any register."""
        premise = self.specification.premise & ~run.cut
        if run.accesses.told_apart:
            premise &= self.clear_of(self.environment.in_stack)
        claims = [*self._safety(run, premise), *self._events(run, premise)]
        claims += self._volatile(run, premise)
        claims += self._return(run, premise, self.saved_registers if framed else ())
        return [claim for claim in claims if claim.claim is not bv.TRUE]

    def clear_of(self, area: Callable[[Term], Term]) -> Term:
        """That the memory which the source touches neither starts nor ends in an area."""
        return bv.all_of(
            bv.implies(each.running, ~area(each.address) & ~area(each.address + each.size - 1))
            for each in self.specification.touched
        )

    def _safety(self, run: Run, premise: Term) -> Iterator[Claim]:
        for condition, what in run.faults:
            yield Claim(Kind.UB, premise, ~condition, says("defined behaviour", f"it {what}"))
        for access in run.accesses.outside:
            if not self._is_as_sampled(access, premise):
                yield self._access(access, premise)

    def _is_as_sampled(self, access: Access, premise: Term) -> bool:
        """Whether it is proved to stay within those of the source's that hold it on one sample."""
        touched = self.specification.touched
        if len(touched) < _MANY_ACCESSES or not (model := self._sampled(premise & access.running)):
            return False
        start = model[access.address]
        holding = [
            area.running & _holds(area, access)
            for area in touched
            if 0 <= start - model[area.address] < model[area.size]
            and (area.writes or not access.writes)
        ]
        return bool(holding) and self._holds((premise & access.running, bv.any_of(holding)))

    def _access(self, access: Access, premise: Term) -> Claim:
        """It stays among the source's bytes, or at least on their pages, as a widened load does."""
        if access not in self._harmless:
            known = self.environment.globals.values()
            areas = [*self.specification.touched]
            areas += [Access(bv.TRUE, each.base, each.size, not each.readonly) for each in known]
            areas = [area for area in areas if area.writes or not access.writes]
            self._harmless[access] = _harmless(access, areas)
        likely, exact = self._harmless[access]
        explain = partial(_stray, access)
        return Claim(Kind.UB, premise, exact, explain, lambda: [(premise & access.running, likely)])

    def _volatile(self, run: Run, premise: Term) -> Iterator[Claim]:
        """A byte is read, and written, at least as often as the source does so as volatile."""
        volatile = [each for each in self.specification.touched if "volatile " in each.notes]
        for each in volatile:
            wanted, made = (_times(each, among) for among in (volatile, run.accesses.outside))
            subject = f"a volatile {'store' if each.writes else 'load'}"
            words = says(f"{subject} is made", "it is removed, or merged with another")
            yield Claim(Kind.MEMORY, premise & each.running, bv.ule(wanted, made), words)

    def _events(self, run: Run, premise: Term) -> Iterator[Claim]:
        """An event and a call with the very same conditions need be held against no other."""
        calls = {(each.running, each.ordinal, each.name): each for each in run.calls}
        events = {(each.guard, each.ordinal, each.name) for each in self.specification.events}
        for event in self.specification.events:
            if twin := calls.get((event.guard, event.ordinal, event.name)):
                yield from self._same_call(premise, event.guard, event, twin)
            else:
                yield from self._some_call(premise, event, run.calls)
        for call in run.calls:
            if (call.running, call.ordinal, call.name) not in events:
                wanted = [each.guard & _coincide(each, call) for each in self.specification.events]
                kind = Kind.UB if call.name == TRAP else Kind.VALUE
                words = says("no such event at this point", f"{_title(call.name)} is made")
                yield Claim(kind, premise & call.running, bv.any_of(wanted), words)

    def _some_call(self, premise: Term, event: Event, calls: list[Call]) -> Iterator[Claim]:
        matches = [(_coincide(event, call), call) for call in calls]
        words = says(f"{_title(event.name)} is made", "it is not made, or not at this point")
        yield Claim(Kind.VALUE, premise & event.guard, bv.any_of([w for w, _ in matches]), words)
        for when, call in matches:
            if when is not bv.FALSE:
                yield from self._same_call(premise, event.guard & when, event, call)

    def _same_call(self, premise: Term, guard: Term, event: Event, call: Call) -> Iterator[Claim]:
        if not (event.name and call.name):
            words = says(f"{_title(event.name)} is made", "another function is called")
            yield Claim(Kind.VALUE, premise & guard, bv.eq(event.callee, call.callee), words)
        yield from self._met(event.expectations, premise, guard, call.before, call)

    def _return(self, run: Run, premise: Term, saved: Iterable[Expectation]) -> Iterator[Claim]:
        returns = self.specification.returns
        if returns is not run.returns:
            yield Claim(
                Kind.VALUE, premise & returns, run.returns, says("it returns", "it does not")
            )
        if run.end:
            expectations = (*self.specification.on_return, *saved)
            yield from self._met(expectations, premise, returns, run.end, None)

    def _met(
        self, wanted: Iterable[Expectation], premise: Term, guard: Term, path: Path, at: Call | None
    ) -> Iterator[Claim]:
        stack = at.stack if at else bv.const(0, 64)
        is_large = len(bv.conjuncts(premise)) >= _LARGE_PREMISE
        for each in wanted:
            seen = each.look(path, stack)
            claim = bv.TRUE if seen is each.value else bv.eq(each.value, seen)
            if claim is bv.TRUE or (is_large and self._holds((each.when, claim))):
                continue
            sighting = Sighting(each, seen, at)
            explain = partial(_differs, sighting)
            yield Claim(each.kind, premise & guard & each.when, claim, explain, sighting=sighting)


def _coincide(event: Event, call: Call) -> Term:
    if not may_match(event.name, call.name):
        return bv.FALSE
    return call.running & bv.eq(event.ordinal, call.ordinal)


def _harmless(access: Access, areas: list[Access]) -> tuple[Term, Term]:
    """An easy reason why the access cannot fault, and the whole condition."""
    path = set(bv.conjuncts(access.running))
    near = [area for area in areas if _root(area.address) == _root(access.address)]
    holding = [area for area in near if _holds(area, access) is bv.TRUE]
    if any(path.issuperset(bv.conjuncts(area.running)) for area in holding):
        return bv.TRUE, bv.TRUE
    inside = [area.running & _holds(area, access) for area in areas]
    likely = bv.any_of([area.running for area in holding] or inside)
    if access.size.op == "const" and access.size.data <= 1 << PAGE_BITS:
        ends = (access.address, access.address + access.size - 1)
        inside.append(bv.all_of(bv.any_of(_shares_page(end, a) for a in areas) for end in ends))
    return likely, bv.implies(access.running, bv.any_of([bv.eq(access.size, 0), *inside]))


def _times(access: Access, among: Iterable[Access]) -> Term:
    """How many of these do the same to its first byte."""
    hits = [
        each.running & bv.ult(access.address - each.address, each.size)
        for each in among
        if each.writes == access.writes
    ]
    return sum((bv.zext(hit, _COUNT_WIDTH) for hit in hits), bv.const(0, _COUNT_WIDTH))


def _root(address: Term) -> object:
    """Equal for addresses that are a constant apart."""
    return (address.args, address.data[:-1]) if address.op == "sum" else ((address,), (1,))


def _holds(area: Access, access: Access) -> Term:
    return within(access.address, access.size, area.address, area.size)


def _shares_page(address: Term, area: Access) -> Term:
    last = area.address + area.size - 1
    page, first_page, last_page = (
        bv.lshr(each, PAGE_BITS) for each in (address, area.address, last)
    )
    return area.running & bv.ule(first_page, page) & bv.ule(page, last_page)


def _title(name: str) -> str:
    if name == TRAP:
        return "a trap"
    return f"a call of @{name}" if name else "an indirect call"


def _stray(access: Access, model: Assignment) -> tuple[str, str]:
    verb = "writes" if access.writes else "reads"
    place = f"{model[access.size]} bytes at {model[access.address]:#x}"
    return "defined behaviour", f"it {verb} {place}, where it could fault"


def subject_of(sighting: Sighting, model: Assignment) -> str:
    expectation, call = sighting.expectation, sighting.call
    place = f" at {model[expectation.address]:#x}" if expectation.address else ""
    when = f"at {_title(call.name)}" if call else "on return"
    return f"{when}, {expectation.subject}{place}"


def _differs(sighting: Sighting, model: Assignment) -> tuple[str, str]:
    subject = subject_of(sighting, model)
    expected, seen = model[sighting.expectation.value], model[sighting.seen]
    return f"{subject} is {expected:#x}", f"{subject} is {seen:#x}"
