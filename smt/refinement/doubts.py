"""Differences between two functions that the encoding cannot follow.

Each of these may be a correct change that looks like a wrong one. A proof still stands. A
counterexample that involves one is not trusted.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from backend.errors import UnsupportedError
from backend.ir.model import Signature
from backend.ir.types import pointer_leaves
from smt import terms as bv
from smt.ir.behaviour import Access, Behaviour, Call, Doubt
from smt.ir.promises import CAPTURES, promises_of
from smt.ir.site import Site
from smt.memory import origin
from smt.memory.history import Plane, writes_in
from smt.terms import Term
from smt.values import leaves
from smt.world import MAX_LEAVES, World


def doubts_between(world: World, source: Behaviour, target: Behaviour) -> Iterator[Doubt]:
    yield from _about_calls(source, target)
    yield from _about_locals(source, target)
    yield from _about_private_globals(world, source)
    yield from _about_integer_loads(world, source, target)
    old, new = _looseness(source), _looseness(target)
    if new[bv.TRUE] < old[bv.TRUE] and new[bv.FALSE] > old[bv.FALSE]:
        yield Doubt(bv.TRUE, "an inttoptr whose offset from a pointer became a constant")
    if _writes(source) > _writes(target):
        yield from _about_undef_over_poison(source)
    for load in source.accesses:
        if load.is_invariant:
            yield Doubt(load.guard, "the metadata !invariant.load")
    if len(world.spaces) > 1:
        yield Doubt(bv.TRUE, "pointers in several address spaces")
    if source.destinations != target.destinations:
        yield Doubt(bv.TRUE, "a change to the destinations of an indirectbr")


def _about_calls(source: Behaviour, target: Behaviour) -> Iterator[Doubt]:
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
    old, new = _defined_callees(source), _defined_callees(target)
    if any(old[name] != new[name] for name in old.keys() & new.keys()):
        yield Doubt(bv.TRUE, "a callee whose attributes were inferred from its body")
    if source.quiet_calls and len(target.calls) > len(source.calls):
        yield Doubt(bv.TRUE, "a call that lost an attribute")


def _about_locals(source: Behaviour, target: Behaviour) -> Iterator[Doubt]:
    """The two sides' stack objects were paired by a guess, and escape by a cautious rule."""
    reason = "a change to the stack objects that can be seen from outside"
    if target.exposed and [*target.exposed] != [*source.exposed][: len(target.exposed)]:
        yield Doubt(bv.TRUE, reason)
    old, new = _visible(source), _visible(target)
    if len(old) != len(new):
        old, new = ([[*dict.fromkeys(chain(*each))]] for each in (old, new))
    if set(source.locals) != set(target.locals) or old != new:
        calls = [*source.calls, *target.calls]
        yield Doubt(bv.any_of(c.guard for c in calls if any(r.obj for r in c.regions)), reason)


def _about_private_globals(world: World, source: Behaviour) -> Iterator[Doubt]:
    """Passes see the whole module, so they know who can reach a global that is private to it."""
    reason = "a global that the rest of its module may never let out"
    for symbol, known in world.globals.values():
        if not known.readonly and symbol.keywords & {"internal", "private"}:
            hidden = (each for each in source.accesses if each.obj.op != "const")
            yield Doubt(bv.any_of(a.guard & bv.eq(a.obj, known.number) for a in hidden), reason)
            for call in source.calls:
                callee = call.instruction.operands[-1]
                defined = isinstance(callee, Signature) and "define" in callee.keywords
                if defined or "call back" in call.promises:
                    yield Doubt(call.guard, reason)


def _about_integer_loads(world: World, source: Behaviour, target: Behaviour) -> Iterator[Doubt]:
    """LLVM moves memory as integers, though these spread poison and lose provenance."""
    for load in _integer_loads(source):
        addresses = [load.pointer.bits + offset for offset in range(load.size.data)]
        origins = (world.memory.read(Plane.ORIGIN, at, load.obj) for at in addresses)
        punned = load.guard & bv.any_of(bv.ne(each, 0) for each in origins)
        yield Doubt(punned, "a caller's pointer that is loaded as an integer")
    if _copies(source) > _copies(target):
        for load in _integer_loads(target):
            flags = (
                bv.ne(load.memory.read(plane, load.pointer.bits + offset, load.obj), 0)
                for offset in range(load.size.data)
                for plane in (Plane.POISON, Plane.ORIGIN)
            )
            reason = "a copy of poison or of a pointer that became a load of an integer"
            yield Doubt(load.guard & bv.any_of(flags), reason)


def _about_undef_over_poison(source: Behaviour) -> Iterator[Doubt]:
    """LLVM drops a write of `undef`, such as a struct's padding, though it may hide poison."""
    for write in writes_in(source.memory, *[call.memory for call in source.calls]):
        if write.may_hold_undef and write.size.op == "const":
            addresses = (write.address + at for at in range(min(write.size.data, MAX_LEAVES)))
            hidden = bv.any_of(
                undef & write.previous.read(Plane.POISON, address, write.obj)
                for address in addresses
                if (undef := write.read(Plane.UNDEF, address, write.obj)) is not bv.FALSE
            )
            yield Doubt(write.guard & hidden, "a dropped write of undef over poison")


def _integer_loads(behaviour: Behaviour) -> Iterator[Access]:
    for each in behaviour.accesses:
        if each.instruction.opcode == "load" and not any(pointer_leaves(each.instruction.type)):
            yield each


def _looseness(behaviour: Behaviour) -> Counter[Term]:
    """How many results of `inttoptr` are loose, and how many are not."""
    made = [value for _, each, value in behaviour.trace if each.opcode == "inttoptr"]
    return Counter(origin.is_loose(leaf.origin) for leaf in leaves(made) if leaf.origin)


def _writes(behaviour: Behaviour) -> int:
    return sum(each.writes for each in behaviour.accesses)


def _copies(behaviour: Behaviour) -> int:
    return sum(a.instruction.opcode == "call" and not a.writes for a in behaviour.accesses)


def refuse_unchecked_promises(source: Behaviour, target: Behaviour) -> None:
    """A promise is checked as undefined behaviour. These are not, so they cannot be new."""
    old, new = _conventions(source), _conventions(target)
    if any(not new[name] <= old[name] for name in old.keys() & new.keys()):
        raise UnsupportedError("a change to how a call passes its values")
    signatures = (target.function.signature, source.function.signature)
    for promise in promises_of(signatures[0]) - promises_of(signatures[1]):
        deed, _, index = promise.rpartition(" argument ")
        if deed in CAPTURES:
            ways = (deed, "read back") if any(not a.writes for a in target.accesses) else (deed,)
            origins = (origin.argument_of(each) for way, each in target.leaks if way in ways)
            unchecked = any(bv.eq(each, int(index) + 1) is not bv.FALSE for each in origins)
        elif promise.endswith("inaccessible"):
            unchecked = any("volatile" in each.instruction.flags for each in target.calls)
        elif deed in ("alias", "free") or promise == "call back":
            unchecked = bool(target.calls or target.quiet_calls)
        else:
            unchecked = promise in ("alias result", "misbehave") or deed == "unwind with"
        if unchecked:
            raise UnsupportedError(f"a new attribute that promises not to {promise}")


def _may_move(call: Call) -> bool:
    """Whether a pass may rightly remove, merge, reorder or redirect it."""
    is_call = call.instruction.opcode == "call" and call.name != "llvm.trap"
    return is_call and (not call.name or not call.promises.isdisjoint(("diverge", "write other")))


def _visible(behaviour: Behaviour) -> list[list[Term]]:
    """The objects that may be local, that each call can see."""
    return [[region.obj for region in call.regions if region.obj] for call in behaviour.calls]


def _sites(behaviour: Behaviour) -> Iterator[Site]:
    made = (*[each.instruction for each in behaviour.calls], *behaviour.quiet_calls)
    return (Site(each) for each in made if each.opcode == "call")


def _defined_callees(behaviour: Behaviour) -> dict[str, object]:
    return {
        callee.name: (
            callee.attributes,
            callee.result_attributes,
            [a.attributes for a in callee.arguments],
        )
        for site in _sites(behaviour)
        if (callee := site.declared) and "define" in callee.keywords
    }


def _conventions(behaviour: Behaviour) -> dict[object, set[object]]:
    found: dict[object, set[object]] = {}
    for site in _sites(behaviour):
        key = site.name, site.instruction.type, *[operand.type for operand in site.operands]
        found.setdefault(key, set()).add(site.convention())
    return found
