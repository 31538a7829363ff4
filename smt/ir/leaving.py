"""`ret`, and the promises that fall due there."""

from __future__ import annotations

from backend.errors import UnsupportedError
from smt import terms as bv
from smt.ir.attributes import constrained
from smt.ir.pointers import must_not_leak, promised_not_to
from smt.ir.run import Run
from smt.memory import origin
from smt.memory.history import Plane, merged
from smt.memory.writes import Store
from smt.values import Scalar, Value, leaves


def leave(run: Run, value: Value) -> Value:
    """The result as the caller gets it."""
    signature = run.function.signature
    if run.state.unwritten:
        raise UnsupportedError("the attribute initializes, on bytes that may stay unwritten")
    run.state.live = dict.fromkeys(run.state.live, bv.FALSE)
    value = constrained(run, value, signature.result_attributes)
    run.require(bv.const("return" not in run.promises, 1))
    for leaf in leaves(value):
        for deed in ("return", "reveal") if run.promises else ():
            run.require(leaf.poison | ~promised_not_to(run, deed, leaf))
        run.seen.exposed |= dict.fromkeys(run.locals_behind(leaf))
    for address, obj in run.kept:
        left = Scalar(address, origin=run.state.memory.read(Plane.ORIGIN, address, obj))
        gone = origin.is_local(obj) | run.state.memory.read(Plane.POISON, address, obj)
        run.require(gone | ~must_not_leak(run, left))
    for argument in signature.arguments:
        if "returned" in argument.attributes:
            pairs = zip(leaves(value), leaves(run.state.values[argument]), strict=True)
            run.require(bv.all_of(a.poison | b.poison | bv.eq(a.bits, b.bits) for a, b in pairs))
    if any("dead_on_return" in argument.attributes for argument in signature.arguments):
        _forget_dead_writes(run)
    return value


def _forget_dead_writes(run: Run) -> None:
    poison, state = Scalar(bv.const(0, 8), bv.TRUE), run.state
    for each in run.seen.accesses:
        dead = each.guard & promised_not_to(run, "leave", each.pointer)
        if each.writes and dead is not bv.FALSE:
            after = Store(state.memory, dead, each.pointer.bits, each.obj, poison, repeat=each.size)
            state.memory = merged(dead, after, state.memory)
