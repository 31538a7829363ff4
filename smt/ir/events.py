"""Events: what the world can notice while a function runs, and how it answers.

The answer to an event is an unknown function of its ordinal alone. That is sound because the
proof also shows that both sides ask the same things in the same order.
"""

from __future__ import annotations

from collections.abc import Sequence

from backend.ir.model import Instruction
from backend.ir.types import Type
from smt import terms as bv
from smt.ir.behaviour import Call, Region
from smt.ir.run import Run
from smt.memory import origin
from smt.terms import Term
from smt.values import Scalar, Value
from smt.world import value_of


def answer(run: Run, name: str, type_: Type, *question: Term) -> Value:
    """An unknown value that depends only on the question."""
    reachable = run.reachable()

    def leaf(number: int, width: int, is_pointer: bool) -> Scalar:
        label = f"{name} {number}:{width}"
        value = Scalar(bv.apply(label, width, *question), bv.apply(f"{label} poison", 1, *question))
        if is_pointer:
            obj = bv.apply(f"{label} object", origin.OBJECT_WIDTH, *question)
            value.origin = reachable(obj)
        return value

    return value_of(type_, run.layout, leaf)


def event(
    run: Run,
    instruction: Instruction,
    arguments: list[Value],
    type_: Type,
    promises: frozenset[str],
    *,
    name: str,
    callee: Scalar | None = None,
    regions: Sequence[Region] = (),
    changes: Sequence[Region] = (),
) -> Value:
    """Record an event, and give its result. Execution goes on only if it returns."""
    state, world = run.state, run.world
    call = Call(
        guard=run.running,
        ordinal=state.calls,
        name=name,
        callee=callee or Scalar(bv.const(0, run.objects.width)),
        arguments=arguments,
        result=answer(run, "result", type_, state.calls),
        memory=state.memory,
        regions=list(regions),
        changes=list(changes),
        live=state.live,
        promises=promises,
        instruction=instruction,
    )
    run.seen.calls.append(call)
    halts = bv.eq(state.calls, world.returning_calls)
    binding = promises | (run.promises & {"unwind", "diverge"})
    for deed, done in (("unwind", halts & world.unwinds), ("diverge", halts & ~world.unwinds)):
        if deed in binding:
            run.require(~done)
    state.calls, state.passed = state.calls + 1, state.passed | {state.calls}
    if "return" in promises:
        run.require(bv.FALSE)
        run.guard = bv.FALSE
    return call.result


def volatile_event(run: Run, access: Instruction, type_: Type, arguments: list[Value]) -> Value:
    """A volatile load comes back. A volatile store need not."""
    deeds = ("unwind", "diverge") if access.opcode == "load" else ("unwind",)
    return event(run, access, arguments, type_, frozenset(deeds), name=f"volatile {access.opcode}")
