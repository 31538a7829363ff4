"""Differences between two functions that the encoding cannot follow.

Each of these may be a correct change that looks like a wrong one. A proof still stands. A
counterexample that involves one is not trusted.
"""

from __future__ import annotations

from collections.abc import Iterator

from backend.errors import UnsupportedError
from backend.ir.types import pointer_leaves
from smt import terms as bv
from smt.ir.behaviour import Behaviour, Call, Doubt
from smt.ir.promises import promises_of
from smt.memory import origin
from smt.memory.history import Plane
from smt.world import World


def doubts_between(world: World, source: Behaviour, target: Behaviour) -> Iterator[Doubt]:
    calls = [*source.calls, *target.calls]
    movable = [call.name for call in source.calls if _may_move(call)]
    swappable = len(set(movable)) < len(movable)
    if swappable or [call.name for call in source.calls] != [call.name for call in target.calls]:
        for call in filter(_may_move, calls):
            yield Doubt(call.guard, "a changed call that is indirect or has limited effects")
    kept = {call.name: call.promises for call in source.calls}
    for call in target.calls:
        if not call.promises >= kept.get(call.name, frozenset()):
            yield Doubt(call.guard, "a call that lost an attribute")
    if source.quiet_calls and len(target.calls) > len(source.calls):
        yield Doubt(bv.TRUE, "a call that lost an attribute")
    if set(source.locals) != set(target.locals) or _visible(source) != _visible(target):
        local = [call.guard for call in calls if any(region.obj for region in call.regions)]
        yield Doubt(bv.any_of(local), "a change to the stack objects that callees can see")
    for load in source.accesses:
        if load.instruction.opcode == "load" and not any(pointer_leaves(load.instruction.type)):
            addresses = [load.pointer.bits + offset for offset in range(load.size.data)]
            origins = (world.memory.read(Plane.ORIGIN, at, load.obj) for at in addresses)
            punned = load.guard & bv.any_of(bv.ne(each, 0) for each in origins)
            yield Doubt(punned, "a caller's pointer that is loaded as an integer")
    if source.destinations != target.destinations:
        yield Doubt(bv.TRUE, "a change to the destinations of an indirectbr")


def refuse_unchecked_promises(source: Behaviour, target: Behaviour) -> None:
    """A promise is checked as undefined behaviour. These are not, so they cannot be new."""
    signatures = (target.function.signature, source.function.signature)
    for promise in promises_of(signatures[0]) - promises_of(signatures[1]):
        deed, _, index = promise.rpartition(" argument ")
        if deed in ("compare", "test", "keep", "keep writable"):
            origins = (origin.argument_of(each) for each in target.compared)
            unchecked = any(bv.eq(each, int(index) + 1) is not bv.FALSE for each in origins)
            unchecked |= deed != "keep" and bool(target.calls or target.quiet_calls)
        elif deed in ("alias", "free") or promise == "call back":
            unchecked = bool(target.calls or target.quiet_calls)
        else:
            unchecked = promise in ("alias result", "misbehave")
        if unchecked:
            raise UnsupportedError(f"a new attribute that promises not to {promise}")


def _may_move(call: Call) -> bool:
    """Whether a pass may rightly remove, merge, reorder or redirect it."""
    is_call = call.instruction.opcode == "call" and call.name != "llvm.trap"
    return is_call and (not call.name or not call.promises.isdisjoint(("diverge", "write other")))


def _visible(behaviour: Behaviour) -> set[object]:
    return {region.obj for call in behaviour.calls for region in call.regions if region.obj}
