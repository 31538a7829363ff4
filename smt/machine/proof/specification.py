"""What a source demands of machine code, whichever level the source is at."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from smt import terms as bv
from smt.choices import Choice
from smt.ir.behaviour import Doubt
from smt.machine.accesses import Access
from smt.machine.environment import Environment
from smt.machine.path import RETURN_ADDRESS, Moment
from smt.proof.problem import Wish
from smt.terms import Term
from smt.verdict import Kind

Look = Callable[[Moment, Term], Term]
"""Finds a value in the machine. It is also given the address of the first stack argument."""


@dataclass(frozen=True, eq=False)
class Expectation:
    subject: str
    value: Term
    look: Look
    when: Term = bv.TRUE
    address: Term | None = None
    """For a byte of memory."""

    @property
    def kind(self) -> Kind:
        return Kind.VALUE if self.address is None else Kind.MEMORY


@dataclass(frozen=True)
class Event:
    """A call of an unknown function, or a trap."""

    guard: Term
    ordinal: Term
    name: str
    callee: Term
    expectations: Sequence[Expectation]


@dataclass
class Specification:
    premise: Term
    """Where it demands anything: the source is defined, and stays within the loop bound."""
    defined: Term
    cut: Term
    returns: Term
    on_return: Sequence[Expectation]
    events: Sequence[Event]
    touched: Sequence[Access]
    """Memory that is known to be there."""
    choices: Sequence[Choice]
    doubts: Sequence[Doubt] = ()
    wishes: Callable[[], Sequence[Wish]] = field(default=tuple)

    def is_past_bound(self, running: Term) -> bool:
        """Whether a path is plainly one on which a loop of the source was cut short."""
        return any(cut.issubset(bv.conjuncts(running)) for cut in self._cuts)

    @cached_property
    def _cuts(self) -> list[set[Term]]:
        return [set(bv.conjuncts(~each)) for each in bv.conjuncts(~self.cut)]


def register_holds(subject: str, register: str, width: int, value: Term) -> Expectation:
    return Expectation(subject, value, lambda moment, _: moment.bits(register, 0, width))


def stack_restored(environment: Environment) -> Expectation:
    pointer = environment.target.stack_pointer
    return register_holds("the stack pointer", pointer, 64, environment.stack)


def saved_registers(environment: Environment) -> Iterator[Expectation]:
    yield register_holds("the return address", RETURN_ADDRESS, 64, environment.return_address)
    for name in environment.target.convention.callee_saved:
        width = environment.target.place(name).width
        value = environment.start.bits(name, 0, width)
        yield register_holds(f"the callee-saved {name}", name, width, value)
