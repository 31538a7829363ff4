"""Machine code as the source, for a pass that runs on a .mir file. It has no signature: what it
hands to a callee or a caller is in the registers that the call or the return reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from backend.errors import UnsupportedError
from backend.mir.model import Instruction
from smt import terms as bv
from smt.choices import Choice
from smt.machine.environment import Environment
from smt.machine.execution import Run
from smt.machine.frame import flat_object
from smt.machine.path import Path
from smt.machine.proof.specification import (
    Event,
    Expectation,
    Specification,
    register_holds,
    saved_registers,
)
from smt.terms.core import subterms


def choices_of(run: Run) -> list[Choice]:
    """Junk that two snapshots read in the same order is likely the same junk."""
    return [
        Choice(each, str(index), None)
        for index, each in enumerate(run.registers.unknowns.variables)
    ]


def specify_earlier(run: Run, environment: Environment) -> Specification:
    """The run is a strict one: where the source breaks a promise such as `nsw`, anything goes."""
    if not run.end and not run.calls:
        raise UnsupportedError("a machine function that never returns")
    if run.calls and any(map(_passes_on_stack, run.function.instructions())):
        raise UnsupportedError("stack arguments in a call from a .mir source")
    defined = ~bv.any_of([*[fault.condition for fault in run.faults], *run.broken_promises])
    on_return = [*_handed_over(run.returned, run.end, environment)] if run.end else []
    if run.end and not any(r.virtual for each in run.function.instructions() for r in each.defs()):
        saved = saved_registers(environment)
        on_return += [each for each in saved if each.look(run.end, each.value) is each.value]
    events = []
    for call in run.calls:
        passed = _handed_over(
            [use.name for use in call.instruction.uses()], call.before, environment
        )
        events.append(Event(call.running, call.ordinal, call.name, call.callee, [*passed]))
    handed = [*on_return, *[each for event in events for each in event.expectations]]
    has_locals = run.calls or any(name.startswith("%stack") for name in run.function.frame)
    if has_locals and environment.stack_unknown in subterms([each.value for each in handed]):
        raise UnsupportedError("a stack address that leaves a .mir source")
    return Specification(
        defined & ~run.cut,
        defined,
        run.cut,
        run.returns,
        on_return,
        events,
        run.accesses.outside,
        choices_of(run),
    )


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
