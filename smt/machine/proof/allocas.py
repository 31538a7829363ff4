"""Which frame object holds each `alloca`. The source may place its objects anywhere, so the proof
has it place them just there."""

from __future__ import annotations

from dataclasses import dataclass, field

from backend.ir.model import Constant
from smt import terms as bv
from smt.ir.behaviour import Behaviour, Doubt
from smt.machine.addresses import Addresses
from smt.machine.environment import STACK_BOTTOM, Environment, Exposed
from smt.machine.proof.source import SourceEnvironment
from smt.memory import origin
from smt.memory.objects import Known
from smt.terms import Term
from smt.values import leaves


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
    for known in allocas:
        if known not in homes and known.may_overlap:
            # Stack colouring moves an object into a larger one whose lifetime is apart.
            hosts = (
                each for each in homes if each.may_overlap and each.size.data >= known.size.data
            )
            if host := next(hosts, None):
                homes[known] = homes[host]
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
    visible = any(bv.eq(obj, known.number) is not bv.FALSE for obj in seen)
    return Doubt(bv.const(visible, 1), f"the stack object {known.label}, whose place is not known")
