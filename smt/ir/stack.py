"""`alloca`, and the lifetimes of its objects."""

from __future__ import annotations

from collections.abc import Hashable

from backend.errors import UnsupportedError
from backend.ir import model
from backend.ir.intrinsics import family
from backend.ir.model import Attributes, Function, Instruction, Signature
from smt import terms as bv
from smt.ir.attributes import is_aligned
from smt.ir.intrinsics import family_of
from smt.ir.memory import contents
from smt.ir.run import Run, semantics
from smt.ir.site import Site
from smt.memory import origin, typed
from smt.memory.typed import Place
from smt.memory.writes import Copy, Source
from smt.terms import Term
from smt.values import Scalar, Value, scalar
from smt.world import scalar_width

SPARE_ADDRESS_BITS = 8
"""An object too large to leave this many bits of the address free overflows the stack."""


@semantics("alloca")
def allocate(run: Run, alloca: Instruction, count: Value | None = None) -> Value:
    assert alloca.element
    if alloca.flags:
        raise UnsupportedError(f"alloca {min(alloca.flags)}")
    width = scalar_width(alloca.type, run.layout)
    size = bv.const(run.layout.alloc_size(alloca.element), width)
    if count is not None:
        number = bv.zext(run.settled(scalar(count)).bits, width)
        fits = bv.ult(
            number, (1 << run.objects.index_width - SPARE_ADDRESS_BITS) // (size.data or 1)
        )
        run.require(fits)
        size = bv.ite(fits, number * size, bv.like(size, 0))
    scoped = alloca in run.scoped
    align = alloca.align or run.layout.alignment(alloca.element)
    # Passes renumber unnamed objects, and keep those whose address is handed on.
    kind = alloca in run.handed_on if alloca.name.isdigit() else alloca.name
    return _place(run, f"%{alloca.name}", kind, size, align, scoped)


def by_value(run: Run, name: str, attributes: Attributes, source: Place) -> Scalar:
    """A pointer to the copy that `byval` makes on the stack."""
    if run.flat:
        raise UnsupportedError("the attribute byval")
    size, align = copied_size(run, attributes), int(str(attributes.get("align", 1)))
    pointer = _place(run, name, ("byval", name), size, align, False)
    assert pointer.origin
    obj, state = origin.object_of(pointer.origin), run.state
    original = Source(contents(run, source.obj), source.address, source.obj)
    state.memory = Copy(state.memory, run.running, pointer.bits, obj, size, original)
    return pointer


def copied_size(run: Run, attributes: Attributes) -> Term:
    type_ = attributes["byval"]
    if isinstance(type_, str):
        raise UnsupportedError("byval without a type")
    return bv.const(run.layout.alloc_size(type_), run.objects.width)


def _place(run: Run, label: str, kind: Hashable, size: Term, align: int, scoped: bool) -> Scalar:
    """Point to the other side's object of the same kind and size, or else to a new one.

    The source may place its objects anywhere, so it may place them where the target does.
    """
    run.allocations[kind, size] += 1
    key = (kind, size, run.allocations[kind, size])
    known = run.world.locals.get(key)
    if known is None or known.align > align or known.may_overlap < scoped:
        known = run.objects.add(label, size, align, overlap=scoped)
        run.world.locals.setdefault(key, known)
    run.seen.assumed.append(is_aligned(known.base, align))
    run.seen.locals.append(known.number.data)
    run.state.live = run.state.live | {known.number.data: bv.const(not scoped, 1)}
    return Scalar(known.base, bv.FALSE, origin.of_object(known.number))


@semantics("llvm.lifetime.start", "llvm.lifetime.end")
def mark_lifetime(run: Run, call: Instruction, *operands: Value) -> Value:
    *sizes, pointer = map(scalar, operands)
    if pointer.poison is bv.TRUE:
        return []
    assert pointer.origin
    obj = origin.object_of(pointer.origin)
    known = run.objects.known.get(obj.data) if obj.op == "const" else None
    if not known or obj.data not in run.state.live or pointer.bits is not known.base:
        raise UnsupportedError("a lifetime marker on anything but an alloca")
    if any(bv.ult(bv.sext(size.bits, known.size.width), known.size) is bv.TRUE for size in sizes):
        raise UnsupportedError("a lifetime marker on part of an alloca")
    starts = family_of(call) == "lifetime.start"
    run.state.live = run.state.live | {obj.data: bv.const(starts, 1)}
    if starts:
        place = Place(known.base, obj)
        run.state.memory = typed.store_undef(run.state.memory, run.running, place, known.size)
    return []


def scoped_allocas(function: Function) -> set[model.Value]:
    """Those that are dead until a marker starts their lifetime."""
    found = set()
    for instruction in function.instructions():
        callee = instruction.operands[-1] if instruction.opcode == "call" else None
        if isinstance(callee, Signature) and family(callee.name) == "lifetime.start":
            found.add(_root(instruction.operands[-2]))
    return found


def handed_on(function: Function) -> set[model.Value]:
    """The pointers that are passed to a function, or that become one of several."""
    return {
        _root(operand)
        for each in function.instructions()
        if each.opcode in ("select", "phi")
        or (each.opcode == "call" and not Site(each).is_intrinsic)
        for operand in each.operands
    }


def _root(pointer: model.Value) -> model.Value:
    while isinstance(pointer, Instruction) and pointer.opcode in ("bitcast", "getelementptr"):
        pointer = pointer.operands[0]
    return pointer
