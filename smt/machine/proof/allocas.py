"""Which frame object holds each `alloca`. The source may place its objects anywhere, so the proof
has it place them just there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TypeVar

from backend.ir.model import Constant
from smt import terms as bv
from smt.ir.behaviour import Behaviour, Doubt
from smt.machine.addresses import Addresses
from smt.machine.environment import STACK_BOTTOM, Environment, Exposed
from smt.machine.proof.demands import specify
from smt.machine.proof.source import SourceEnvironment
from smt.machine.proof.specification import Specification
from smt.memory import origin
from smt.memory.objects import Known
from smt.terms import Term
from smt.values import leaves

Key = TypeVar("Key")


@dataclass
class Placement:
    exposed: list[Exposed] = field(default_factory=list)
    slots: dict[Term, Term] = field(default_factory=dict)
    """The value of the unknown in each object's address."""
    doubts: list[Doubt] = field(default_factory=list)


def place_allocas(environment: Environment, addresses: Addresses) -> Placement:
    """Selection numbers the frame objects in the order of the entry block's static allocas."""
    placement, frame = Placement(), addresses.function.frame
    if not isinstance(environment, SourceEnvironment) or not environment.source.locals:
        return placement
    source = environment.source
    allocas = _static_allocas(source, environment)
    homes = {known: f"%stack.{index}" for index, known in enumerate(allocas)}
    homes = {
        known: home
        for known, home in homes.items()
        if home in frame and (frame[home].size or 0) >= known.size.data
    }
    for known in sorted(allocas, key=lambda each: -each.size.data):
        if known not in homes and (home := _shared_home(source, known, homes)):
            homes[known] = home
            placement.doubts.append(_doubt(source, known))
    spans: list[tuple[Known, range]] = []
    start = environment.target.convention.stack_start
    for known, home in () if addresses.realigned else homes.items():
        offset = addresses.frame[home] - start
        span = range(offset, offset + known.size.data)
        clashes = any(
            span.start < other.stop and other.start < span.stop
            for rival, other in spans
            if not (known.may_overlap and rival.may_overlap)
        )
        if known.align <= 16 and offset % known.align == 0 and not clashes:
            spans.append((known, span))
            placement.exposed.append(
                Exposed(environment.arguments_start + offset, len(span), known.number)
            )
            steps = environment.stack_slot * (16 // known.align)
            placement.slots[known.slot] = steps + (STACK_BOTTOM + offset) // known.align
    locals_ = (environment.world.objects.known[number] for number in source.locals)
    placement.doubts += [
        _doubt(source, each) for each in locals_ if each.slot not in placement.slots
    ]
    return placement


def specify_in_place(
    environment: SourceEnvironment, slots: dict[Term, Term], run: Callable[[], Behaviour]
) -> tuple[Specification, SourceEnvironment]:
    """Run the source again with its objects where the code has them, for the code's own terms."""
    world, placed = environment.world, copy(environment)
    with _moved(world.locals, slots), _moved(world.objects.known, slots):
        placed.source = run()
        specification = specify(placed)
    specification.premise &= bv.all_of([bv.eq(slot, value) for slot, value in slots.items()])
    return specification, placed


@contextmanager
def _moved(objects: dict[Key, Known], slots: dict[Term, Term]) -> Iterator[None]:
    free = {key: known for key, known in objects.items() if known.slot in slots}
    objects |= {key: replace(k, base=slots[k.slot] * k.align) for key, k in free.items()}
    try:
        yield
    finally:
        objects |= free


def _shared_home(source: Behaviour, known: Known, homes: dict[Known, str]) -> str | None:
    """Stack colouring moves an object into the largest one whose lifetime is apart."""

    def is_apart(other: Known) -> bool:
        lives = (
            [call.live.get(each.number.data, bv.FALSE) for each in (known, other)]
            for call in source.calls
        )
        return known.may_overlap and other.may_overlap and all(bv.FALSE in pair for pair in lives)

    for host in sorted(homes, key=lambda each: -each.size.data):
        tenants = (each for each, home in homes.items() if home == homes[host])
        if host.size.data >= known.size.data and all(map(is_apart, tenants)):
            return homes[host]
    return None


def _static_allocas(source: Behaviour, environment: Environment) -> list[Known]:
    entry = set(source.function.blocks[0].instructions)
    return [
        environment.world.objects.known[origin.object_of(pointer.origin).data]
        for _, each, value in source.trace
        if each.opcode == "alloca" and each in entry
        if all(isinstance(operand, Constant) for operand in each.operands)
        for pointer in leaves(value)
        if pointer.origin
    ]


def _doubt(source: Behaviour, known: Known) -> Doubt:
    """An object in the wrong place matters only if the source lets its address be seen."""
    seen = [origin.object_of(each) for each in source.compared]
    passed = (leaf for call in source.calls for leaf in leaves(call.arguments))
    seen += [origin.object_of(leaf.origin) for leaf in passed if leaf.origin]
    visible = known.number.data in source.exposed
    visible |= any(bv.eq(obj, known.number) is not bv.FALSE for obj in seen)
    return Doubt(bv.const(visible, 1), f"the stack object {known.label}, whose place is not known")
