"""`alloca`, and the lifetimes of its objects."""

from __future__ import annotations

from backend.errors import UnsupportedError
from backend.ir import model
from backend.ir.intrinsics import family
from backend.ir.model import Function, Instruction, Signature
from smt import terms as bv
from smt.ir.attributes import is_aligned
from smt.ir.intrinsics import family_of
from smt.ir.run import Run, semantics
from smt.memory import origin, typed
from smt.memory.objects import Known
from smt.terms import Term
from smt.values import Scalar, Value, scalar

SPARE_ADDRESS_BITS = 8
"""An object too large to leave this many bits of the address free overflows the stack."""


@semantics("alloca")
def allocate(run: Run, alloca: Instruction, count: Value | None = None) -> Value:
    assert alloca.element
    if alloca.flags:
        raise UnsupportedError(f"alloca {min(alloca.flags)}")
    width = run.objects.width
    size = bv.const(run.layout.alloc_size(alloca.element), width)
    if count is not None:
        number = bv.zext(run.settled(scalar(count)).bits, width)
        fits = bv.ult(
            number, (1 << run.objects.index_width - SPARE_ADDRESS_BITS) // (size.data or 1)
        )
        run.require(fits)
        size = bv.ite(fits, number * size, bv.like(size, 0))
    scoped = alloca in run.scoped
    known = _counterpart(run, alloca, size, scoped)
    run.seen.locals.append(known.number.data)
    run.state.live = run.state.live | {known.number.data: bv.const(not scoped, 1)}
    return Scalar(known.base, bv.FALSE, origin.of_object(known.number))


def _counterpart(run: Run, alloca: Instruction, size: Term, scoped: bool) -> Known:
    """The other side's object of the same name and size, or else a new one.

    The source may place its objects anywhere, so it may place them where the target does.
    """
    assert alloca.element
    align = alloca.align or run.layout.alignment(alloca.element)
    kind = ("" if alloca.name.isdigit() else alloca.name, size)
    run.allocations[kind] += 1
    key = (*kind, run.allocations[kind])
    known = run.world.locals.get(key)
    if known is None or known.align > align:
        known = run.objects.add(f"%{alloca.name}", size, align, overlap=scoped)
        run.world.locals.setdefault(key, known)
    run.seen.assumed.append(is_aligned(known.base, align))
    return known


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
        place = typed.Place(known.base, obj)
        run.state.memory = typed.store_undef(run.state.memory, run.running, place, known.size)
    return []


def scoped_allocas(function: Function) -> set[model.Value]:
    """Those that are dead until a marker starts their lifetime."""
    found = set()
    for instruction in function.instructions():
        callee = instruction.operands[-1] if instruction.opcode == "call" else None
        if isinstance(callee, Signature) and family(callee.name) == "lifetime.start":
            pointer = instruction.operands[-2]
            while isinstance(pointer, Instruction) and pointer.opcode in (
                "bitcast",
                "getelementptr",
            ):
                pointer = pointer.operands[0]
            found.add(pointer)
    return found
