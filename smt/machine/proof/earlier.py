"""Machine code as the source, for a pass that runs on a .mir file. It has no signature: what it
hands to a callee or a caller is in the registers that the call or the return reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations

from backend.errors import UnsupportedError
from backend.mir.model import Function, Instruction
from smt import terms as bv
from smt.choices import Choice
from smt.ir.behaviour import Doubt
from smt.machine.accesses import Access
from smt.machine.addresses import Addresses
from smt.machine.environment import Environment
from smt.machine.execution import Mode, Run, execute
from smt.machine.frame import flat_object
from smt.machine.path import Moment, Path
from smt.machine.proof.specification import (
    Event,
    Expectation,
    Specification,
    register_holds,
    saved_registers,
    stack_restored,
)
from smt.terms import Term
from smt.terms.core import subterms
from smt.terms.solver import Budget
from smt.verdict import Limits

_PROMISE = "what a memory operand promises"
_CALLERS_BYTE = "the byte of the caller's frame"
_ON_THE_STACK = (_CALLERS_BYTE, "the stack pointer")


def choices_of(run: Run) -> list[Choice]:
    """Junk that two snapshots read in the same order is likely the same junk."""
    return [
        Choice(each, str(index), None)
        for index, each in enumerate(run.registers.unknowns.variables)
    ]


def specify_earlier(
    source: Function, environment: Environment, limits: Limits, budget: Budget
) -> Specification:
    """The run is a strict one: where the source breaks a promise such as `nsw`, anything goes."""
    addresses = Addresses(source, environment.stack, environment.global_address)
    mode = Mode(limits.unroll, "source", strict=True)
    run = execute(addresses, environment, mode, budget)
    if not run.end and not run.calls and source.types:
        environment.open_ended = True
        run = execute(addresses, environment, mode, budget)
    if not run.end and not run.calls:
        raise UnsupportedError("a machine function that never returns")
    if run.calls and any(map(_passes_on_stack, source.instructions())):
        raise UnsupportedError("stack arguments in a call from a .mir source")
    defined = ~bv.any_of([*[fault.condition for fault in run.faults], *run.broken_promises])
    on_return = [*_on_return(run, run.end, environment)] if run.end else []
    events = []
    for call in run.calls:
        passed = _handed_over(
            [use.name for use in call.instruction.uses()], call.before, environment
        )
        events.append(Event(call.running, call.ordinal, call.name, call.callee, [*passed]))
    handed = [*on_return, *[each for event in events for each in event.expectations]]
    values = [each.value for each in handed if each.subject not in _ON_THE_STACK]
    has_locals = run.calls or any(name.startswith("%stack") for name in run.function.frame)
    if has_locals and environment.stack_unknown in subterms(values):
        raise UnsupportedError("a stack address that leaves a .mir source")
    return Specification(
        defined & ~run.cut,
        defined,
        run.cut,
        run.returns,
        on_return,
        events,
        [*_touched(run)],
        choices_of(run),
        [*_doubts(run)],
    )


def _touched(run: Run) -> Iterator[Access]:
    for access in run.accesses.outside:
        yield access
        if "dereferenceable " in access.notes:
            yield Access(bv.TRUE, access.address, access.size, writes=False)


def _doubts(run: Run) -> Iterator[Doubt]:
    """A memory operand may rule out an input, by facts that only the IR has."""
    accesses = run.accesses.outside
    for access in accesses:
        if "!range" in access.notes or (run.calls and "invariant " in access.notes):
            yield Doubt(access.running, _PROMISE)
    for a, b in combinations(accesses, 2):
        apart = ("%ir." in a.notes and "%ir." in b.notes) or "invariant " in a.notes + b.notes
        if apart and (a.writes or b.writes) and (gap := a.address - b.address).op != "const":
            overlap = bv.ult(gap, b.size) | bv.ult(-gap, a.size)
            yield Doubt(a.running & b.running & overlap, _PROMISE)


def _on_return(run: Run, end: Path, environment: Environment) -> Iterator[Expectation]:
    yield from _handed_over(run.returned, end, environment)
    defs = [(each, r) for each in run.function.instructions() for r in each.defs()]
    if run.function.types and not run.calls:
        # A test of GlobalISel keeps a value alive by a copy that nothing reads.
        copies = [r.name for each, r in defs if each.opcode == "COPY" and not r.virtual]
        yield from (_while_written(name, end) for name in copies if name not in run.returned)
    if not environment.open_ended:
        kept = [stack_restored(environment)]
        kept += [] if any(r.virtual for _, r in defs) else saved_registers(environment)
        yield from (each for each in kept if each.look(end, each.value) is each.value)


def _while_written(name: str, end: Path) -> Expectation:
    """A pass is free to delete the copy."""
    whole, low, width = end.target.place(name)
    value = end.bits(name, low, width)

    def look(moment: Moment, _: Term) -> Term:
        deleted = isinstance(moment, Path) and whole not in moment.written
        return value if deleted else moment.bits(name, low, width)

    return Expectation(name, value, look)


def _passes_on_stack(instruction: Instruction) -> bool:
    if instruction.opcode.startswith("ADJCALLSTACK"):
        return instruction.operands[0] != 0
    pushes = instruction.opcode.startswith("PUSH") and "frame-setup" not in instruction.flags
    return pushes or "into stack" in instruction.memory


def _handed_over(
    names: Iterable[str], path: Path, environment: Environment
) -> Iterator[Expectation]:
    target = environment.target
    control = (target.stack_pointer, target.convention.link_register)
    for name in names:
        if name in target.registers and name not in control:
            width = target.place(name).width
            yield register_holds(name, name, width, path.bits(name, 0, width))
    address, obj = environment.probe, flat_object()
    yield Expectation(
        "the byte",
        path.byte(address, obj),
        lambda moment, _: moment.byte(address, obj),
        address=address,
    )
    yield Expectation(
        _CALLERS_BYTE,
        path.stack_bytes(address, 1),
        lambda moment, _: moment.stack_bytes(address, 1),
        bv.ult(address - environment.arguments_start, environment.stack_arguments),
        address,
    )
